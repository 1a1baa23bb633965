//! Every answer and every history, in a memory with room for all.

use std::collections::HashMap;

use kg_memory::{Memory, Query};
use proptest::prelude::*;

use super::{Call, Kind, Said, Text, Twins, calls, kind};
use crate::common::time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Present,
    Earlier,
    Expired,
}

#[derive(Clone, Copy, Debug)]
struct Tail {
    name: &'static str,
    at: i64,
    /// When it was first said, in a history.
    since: i64,
    until: Option<i64>,
    state: State,
}

/// For each head and relation, its tails in order of date.
#[derive(Default)]
struct Timeline {
    tails: HashMap<(&'static str, &'static str), Vec<Tail>>,
}

/// Outside `many` relations, whatever is older than a tail of the past is of the past too.
fn spread_past(tails: &mut [Tail]) {
    let past = tails.iter().rposition(|tail| tail.state != State::Present).unwrap_or(0);
    tails[..past].iter_mut().filter(|tail| tail.state == State::Present).for_each(|tail| tail.state = State::Earlier);
}

impl Timeline {
    fn observe(&mut self, (head, relation, name): Text, kind: Kind, said: Said, now: i64) {
        let tails = self.tails.entry((head, relation)).or_default();
        let copies = (0..tails.len()).filter(|&place| tails[place].name == name);
        let copy = copies.max_by_key(|&place| (tails[place].state == State::Present, place));
        let latest =
            if kind == Kind::Many { copy.map(|place| &tails[place]) } else { tails.last() }.map(|tail| tail.at);
        let at = said.at.unwrap_or(now.max(latest.unwrap_or(now)));
        let mut new = Tail { name, at, since: at, until: said.until, state: State::Present };
        if latest.is_some_and(|latest| at < latest) {
            let is_known = match kind {
                Kind::History => tails.iter().any(|tail| tail.name == name && (tail.since..=tail.at).contains(&at)),
                _ => kind == Kind::Single || copy.is_some_and(|place| at <= tails[place].at),
            };
            if is_known {
                return;
            }
            new.state = State::Earlier;
        }
        match (kind, tails.last()) {
            (Kind::Single, _) => tails.clear(),
            (Kind::History, Some(last)) if new.state == State::Present && last.state == State::Present => {
                if last.name == name {
                    new.since = tails.pop().unwrap().since;
                } else {
                    tails.last_mut().unwrap().state = State::Earlier;
                }
            }
            (Kind::History, _) => {}
            _ => _ = copy.map(|place| tails.remove(place)),
        }
        tails.insert(tails.partition_point(|tail| tail.at <= at), new);
        if kind != Kind::Many {
            spread_past(tails);
        }
    }

    fn forget(&mut self, twins: &Twins, is_doomed: impl Fn(Text) -> bool) {
        for (&(head, relation), tails) in &mut self.tails {
            let before = tails.len();
            tails.retain(|tail| !is_doomed((head, relation, tail.name)));
            let restores = tails.len() < before && twins.kind(relation) != Kind::Many;
            if let Some(last) = tails.last_mut().filter(|last| restores && last.state == State::Earlier) {
                last.state = State::Present;
            }
        }
    }

    /// Makes a relation single, with or without a history.
    fn keep_latest(&mut self, relation: &str, kind: Kind) {
        for (_, tails) in self.tails.iter_mut().filter(|((_, other), _)| *other == relation) {
            let latest = tails.iter().rposition(|tail| tail.state == State::Present);
            if kind == Kind::Single {
                let kept = latest.or(tails.iter().rposition(|tail| tail.state == State::Expired));
                *tails = kept.map(|place| tails[place]).into_iter().collect();
            } else {
                let older = tails[..latest.unwrap_or(0)].iter_mut().filter(|tail| tail.state == State::Present);
                older.for_each(|tail| tail.state = State::Earlier);
            }
        }
    }

    fn expire(&mut self, twins: &Twins) {
        for ((_, relation), tails) in &mut self.tails {
            let due = tails.iter_mut().filter(|tail| tail.until.is_some_and(|until| until <= twins.clock.now()));
            due.for_each(|tail| tail.state = State::Expired);
            if twins.kind(relation) != Kind::Many {
                spread_past(tails);
            }
        }
    }

    fn check(&self, twins: &mut Twins) {
        for (&(head, relation), tails) in &self.tails {
            let is_many = twins.kind(relation) == Kind::Many;
            let row = |(place, tail): (usize, &Tail)| {
                let next = tails.get(place + 1).filter(|_| !is_many);
                let until = tail
                    .until
                    .into_iter()
                    .chain(next.map(|next| if next.since < tail.at { next.at } else { next.since }))
                    .min();
                (tail.name, tail.state == State::Present && next.is_none(), Some(time(tail.at)), until.map(time))
            };
            let mut expected: Vec<_> = tails.iter().enumerate().rev().map(row).collect();
            expected.dedup_by(|older, newer| older.0 == newer.0 && older.3 == newer.2);
            let history = twins.memory.history(head, relation);
            let found: Vec<_> =
                history.iter().map(|entry| (&*entry.fact.tail, entry.current, entry.at, entry.until)).collect();
            assert_eq!(found, expected, "({head}, {relation})");

            let current: Vec<_> = expected.iter().filter(|row| row.1).map(|row| row.0).collect();
            for memory in [&mut twins.memory, &mut twins.twin] {
                let answer = memory.ask(Query::Tail(head, relation));
                assert!(answer.map_or(current.is_empty(), |answer| current.contains(&answer)));
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::common::seeded(1000))]

    #[test]
    fn answers_and_histories_follow_dates_expiry_forgetting_and_declarations(kinds in [kind(), kind(), kind()], calls in calls()) {
        let mut twins = Twins::new(|| Memory::builder(1000), kinds);
        let mut timeline = Timeline::default();
        let is_unbounded = |call: &Call| !matches!(call, Call::Resize(..) | Call::Pin(_) | Call::DeclarePinned(_));
        for mut call in calls.into_iter().filter(is_unbounded) {
            let now = twins.clock.now();
            if let Call::Observe(facts, Said { at, until, .. }) = &mut call {
                *at = at.map(|offset| now + offset);
                *until = until.map(|lasts| at.unwrap_or(now) + lasts);
                // With fewer heads, more tails meet.
                facts.iter_mut().filter(|fact| fact.0 == "wall").for_each(|fact| fact.0 = "den");
            }
            twins.call(&call);
            match call {
                Call::Observe(facts, said) => {
                    facts.into_iter().for_each(|fact| timeline.observe(fact, twins.kind(fact.1), said, now));
                }
                Call::Forget(fact) => timeline.forget(&twins, |other| other == fact),
                Call::ForgetName(name) => timeline.forget(&twins, |(h, r, t)| [h, r, t].contains(&name)),
                Call::Declare(relation, kind @ (Kind::Single | Kind::History)) => timeline.keep_latest(relation, kind),
                _ => {}
            }
            timeline.expire(&twins);
            timeline.check(&mut twins);
        }
    }
}
