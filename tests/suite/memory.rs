//! The indexed memory against a plain list that follows the rules by scanning.

use kg_memory::fact::{Fact, Name, Names, Part, Question};
use kg_memory::memory::{
    Curator, Decision, EntryId, Eviction, LongTerm, MemoryConfig, Observation, Ranking, Repeats, Stream, View,
};
use kg_memory::{Memory, Query, Rule};
use proptest::prelude::*;

#[derive(Debug, PartialEq)]
struct Entry {
    fact: Fact,
    time_added: u64,
    last_accessed: u64,
    num_recalled: u64,
    serial: u64,
}

struct Plain {
    config: MemoryConfig,
    entries: Vec<Entry>,
    now: u64,
    serial: u64,
    stream: Stream,
}

impl Plain {
    fn recall(&mut self, question: Question) -> Option<u64> {
        let key = |entry: &Entry| match self.config.answer {
            Ranking::Mra => entry.time_added,
            Ranking::Mru => entry.last_accessed,
            _ => entry.num_recalled,
        };
        let mut matches: Vec<_> = self.entries.iter_mut().filter(|entry| question.matches(entry.fact)).collect();
        let top = matches.iter().map(|entry| key(entry)).max()?;
        matches.retain(|entry| key(entry) == top);
        let winner = matches.into_iter().max_by_key(|entry| entry.time_added)?;
        (winner.last_accessed, winner.num_recalled) = (self.now, winner.num_recalled + 1);
        Some(winner.serial)
    }

    fn commit(&mut self, facts: &[Fact]) {
        for &fact in facts {
            let stored =
                self.entries.iter().position(|entry| entry.fact == fact && self.config.repeats == Repeats::Refresh);
            let num_recalled = stored.map_or(0, |place| self.entries.remove(place).num_recalled);
            self.entries.push(Entry {
                fact,
                time_added: self.now,
                last_accessed: self.now,
                num_recalled,
                serial: self.serial,
            });
            self.serial += 1;
        }
        while self.entries.len() > self.config.capacity {
            let key = |e: &Entry| match self.config.evict {
                Eviction::Fifo => [0, 0, e.time_added],
                Eviction::Lru => [e.last_accessed, e.num_recalled, e.time_added],
                Eviction::Lfu => [e.num_recalled, e.last_accessed, e.time_added],
                _ => [e.serial, 0, 0],
            };
            let least = self.entries.iter().map(key).min().unwrap();
            let tied: Vec<usize> = (0..self.entries.len()).filter(|&i| key(&self.entries[i]) == least).collect();
            self.entries.remove(tied[if tied.len() > 1 { self.stream.choice(tied.len()) } else { 0 }]);
        }
        self.now += 1;
    }
}

#[derive(Clone, Debug)]
enum Operation {
    Commit(Vec<[usize; 3]>),
    Recall([usize; 3], Part),
    Forget([usize; 3]),
}

fn operation() -> impl Strategy<Value = Operation> {
    let fact = || [0..3usize, 0..2usize, 0..3usize];
    prop_oneof![
        4 => prop::collection::vec(fact(), 0..7).prop_map(Operation::Commit),
        9 => (fact(), prop::sample::select(&[Part::Head, Part::Relation, Part::Tail])).prop_map(|(f, part)| Operation::Recall(f, part)),
        1 => fact().prop_map(Operation::Forget),
    ]
}

proptest! {
    #![proptest_config(crate::common::seeded(1500))]

    #[test]
    fn capacity_holds_and_every_entry_and_draw_follows_the_rules_after_any_operations(
        capacity in prop::sample::select(&[0usize, 1, 2, 5, 9, 20]),
        answer in prop::sample::select(Ranking::ALL),
        evict in prop::sample::select(Eviction::ALL),
        repeats in prop::sample::select(Repeats::ALL),
        operations in prop::collection::vec(operation(), 0..80),
    ) {
        let mut names = Names::default();
        let known: [Name; 3] = ["a", "b", "c"].map(|text| names.intern(text));
        let fact = |[head, relation, tail]: [usize; 3]| Fact::new(known[head], known[relation], known[tail]);
        let config = MemoryConfig { capacity, answer, evict, repeats, ..MemoryConfig::default() };
        let (mut memory, mut stream) = (LongTerm::new(config), Stream::split_mix(1));
        let mut plain = Plain { config, entries: Vec::new(), now: 0, serial: 0, stream: Stream::split_mix(1) };
        for operation in operations {
            match operation {
                Operation::Commit(facts) => {
                    let facts: Vec<Fact> = facts.into_iter().map(fact).collect();
                    memory.commit(Observation::new(&facts, &names), &mut Rule::Always, &mut stream);
                    plain.commit(&facts);
                }
                Operation::Recall(parts, missing) => {
                    let question = fact(parts).question(missing);
                    let entry = memory.recall(question, Observation::new(&[], &names), &mut Rule::Always, &mut stream);
                    prop_assert_eq!(entry.map(|entry| entry.serial), plain.recall(question));
                }
                Operation::Forget(parts) => {
                    let before = plain.entries.len();
                    plain.entries.retain(|entry| entry.fact != fact(parts));
                    prop_assert_eq!(memory.forget(fact(parts)), before - plain.entries.len());
                }
            }
            prop_assert!(memory.len() <= capacity);
            let entries = memory.iter().map(|(_, &kg_memory::memory::Entry { fact, time_added, last_accessed, num_recalled, serial, .. })| {
                Entry { fact, time_added, last_accessed, num_recalled, serial }
            });
            prop_assert_eq!(&entries.collect::<Vec<_>>(), &plain.entries);
        }
        prop_assert_eq!(stream.random(), plain.stream.random());
    }
}

/// Names, as victims and as answers, every id that it has ever seen, the oldest first.
#[derive(Default)]
struct Hoarder(Vec<EntryId>);

impl Curator for Hoarder {
    fn transfer(&mut self, view: &View<'_>, _: &mut Stream, decisions: &mut Vec<Decision>) {
        self.0.extend(view.memory.iter().map(|(id, _)| id));
        decisions.extend(view.facts.iter().map(|_| Decision::from(true)));
    }

    fn rank(&mut self, _: &View<'_>, _: Question, candidates: &mut Vec<(EntryId, f32)>) {
        candidates.extend(self.0.iter().map(|&id| (id, 1.0)));
    }

    fn evict(&mut self, _: &View<'_>, _: usize, victims: &mut Vec<(EntryId, f32)>) {
        victims.extend(self.0.iter().map(|&id| (id, 1.0)));
    }
}

#[test]
fn stale_repeated_and_unfitting_ids_from_a_curator_are_passed_over() {
    let mut memory = Memory::with_curator(MemoryConfig::newest_wins(3), Hoarder::default()).unwrap();
    let names: Vec<String> = (0..40).map(|i| i.to_string()).collect();
    for (i, name) in names.iter().enumerate() {
        memory.observe([(&**name, "is", &**name)]);
        let recent = &names[i.saturating_sub(2)..=i];
        assert!(memory.entries().map(|entry| entry.fact.head.to_string()).eq(recent.iter().cloned()));
        assert!(recent.iter().all(|name| memory.ask(Query::Tail(name, "is")) == Some(name)));
    }
}

#[test]
fn an_id_outlasts_a_refresh_and_a_burst_but_not_its_entry() {
    let (mut names, mut stream) = (Names::default(), Stream::split_mix(0));
    let burst: Vec<Fact> = (0..9000).map(|i| names.fact(&i.to_string(), "r", "t")).collect();
    let (last, mut memory) = (burst[8999], LongTerm::new(MemoryConfig::newest_wins(2)));
    memory.transfer(Observation::new(&burst, &names), burst.iter().map(|_| true.into()));
    let id = memory.copies(last).newest().unwrap().id;
    memory.end_step([], &mut stream);
    memory.commit(Observation::new(&[last], &names), &mut Rule::Always, &mut stream);
    assert_eq!(memory.get(id).map(|entry| (entry.fact, entry.time_added)), Some((last, 1)));

    memory.forget(last);
    memory.commit(Observation::new(&[last], &names), &mut Rule::Always, &mut stream);
    assert!(memory.get(id).is_none() && memory.touch(id).is_none());
}
