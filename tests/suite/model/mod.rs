//! Any mix of calls, held to plain models. Beside each memory runs a twin that is saved and loaded on the way.
//!
//! `bounded` checks the guarantees under every rule, policy and bound. `timeline` has room for everything, and so
//! knows every answer and every history exactly. `shared` holds a database's handles to a memory that those have checked.

mod bounded;
#[cfg(feature = "sqlite")]
mod shared;
mod timeline;

use kg_memory::memory::Relations;
use kg_memory::{Details, Memory, MemoryBuilder, Query, Step};
use proptest::prelude::*;
use proptest::sample::select;

use crate::common::{TestClock, time};

type Text = (&'static str, &'static str, &'static str);

const ENTITIES: &[&str] = &["john", "den", "wall", "x"];
const RELATIONS: &[&str] = &["at_location", "north", "z"];
const LONG_SOURCE: &str = include_str!("../../../LICENSE");
const SOURCES: &[&str] = &["a secret", "of john", LONG_SOURCE];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Single,
    History,
    Many,
    Undeclared,
}

/// What an observation has beside its facts. Times are seconds.
#[derive(Clone, Copy, Debug)]
struct Said {
    source: Option<&'static str>,
    at: Option<i64>,
    until: Option<i64>,
    importance: f32,
}

#[derive(Clone, Debug)]
enum Call {
    Observe(Vec<Text>, Said),
    Ask(Text),
    List(Text),
    Recall(Text),
    Predict(Text),
    Feedback(Text),
    Pin(Text),
    Unpin(Text),
    Forget(Text),
    ForgetName(&'static str),
    Declare(&'static str, Kind),
    DeclarePinned(&'static str),
    Resize(usize, Option<usize>),
    /// The clock moves by this many seconds, perhaps back.
    Wait(i64),
    SaveAndLoad,
}

fn kind() -> impl Strategy<Value = Kind> {
    select(&[Kind::Single, Kind::History, Kind::Many, Kind::Undeclared])
}

fn capacity() -> impl Strategy<Value = usize> {
    select(&[0usize, 1, 2, 4, 7, 30])
}

fn max_bytes() -> impl Strategy<Value = Option<usize>> {
    select(&[None, None, None, Some(100), Some(700), Some(1500), Some(3000)])
}

/// The times in these calls are offsets: `at` from now, and `until` from `at`.
fn calls() -> impl Strategy<Value = Vec<Call>> {
    let fact = || (select(ENTITIES), select(RELATIONS), select(ENTITIES));
    let rarely = |range| prop::option::weighted(0.2, range);
    let said = (prop::option::of(select(SOURCES)), rarely(-9..2i64), rarely(0..6), select(&[1.0, 1.0, 0.0, 5.0]));
    let said = said.prop_map(|(source, at, until, importance)| Said { source, at, until, importance });
    let call = prop_oneof![
        28 => (prop::collection::vec(fact(), 0..6), said).prop_map(|(facts, said)| Call::Observe(facts, said)),
        10 => fact().prop_map(Call::Ask),
        3 => fact().prop_map(Call::List),
        3 => fact().prop_map(Call::Recall),
        1 => fact().prop_map(Call::Predict),
        1 => fact().prop_map(Call::Feedback),
        4 => fact().prop_map(Call::Pin),
        3 => fact().prop_map(Call::Unpin),
        8 => fact().prop_map(Call::Forget),
        1 => select(&["john", "north"]).prop_map(Call::ForgetName),
        1 => (select(RELATIONS), kind(), 0..4).prop_map(|(relation, kind, way)| match way {
            0 => Call::DeclarePinned(relation),
            _ => Call::Declare(relation, kind),
        }),
        1 => (capacity(), max_bytes()).prop_map(|(capacity, max_bytes)| Call::Resize(capacity, max_bytes)),
        8 => (-2..5i64).prop_map(Call::Wait),
        2 => Just(Call::SaveAndLoad),
    ];
    prop::collection::vec(call, 0..60)
}

fn declaring(relation: &str, kind: Kind) -> Relations {
    let list = |of_kind| if kind == of_kind { vec![relation] } else { Vec::new() };
    Relations::new(&list(Kind::Single), &list(Kind::Many), &[]).unwrap().with_history(&list(Kind::History)).unwrap()
}

/// Makes a call, and gives all that it returned as text, with the step if it was one.
fn apply(memory: &mut Memory, call: &Call) -> (String, Option<Step>) {
    let queries = |(h, r, t): Text| [Query::Tail(h, r), Query::Head(r, t), Query::Relation(h, t)];
    let step = match *call {
        Call::Observe(ref facts, Said { source, at, until, importance }) => {
            let details = Details::default().source(source).at(at.map(time)).until(until.map(time));
            Some(memory.observe_with(facts.clone(), details.importance(importance)).unwrap())
        }
        Call::Pin((h, r, t)) => memory.pin(h, r, t).ok(),
        Call::Declare(relation, kind) => Some(memory.declare(&declaring(relation, kind))),
        Call::DeclarePinned(relation) => Some(memory.declare(&Relations::new(&[], &[], &[relation]).unwrap())),
        Call::Resize(capacity, max_bytes) => memory.set_bounds(capacity, max_bytes).ok(),
        _ => None,
    };
    let text = match *call {
        Call::Ask(fact) => format!("{:?}", queries(fact).map(|query| memory.ask(query).map(String::from))),
        Call::List(fact) => {
            format!("{:?}", (queries(fact).map(|query| memory.answers(query, 2)), memory.about(fact.0, 3)))
        }
        Call::Recall(fact @ (h, r, _)) => {
            let entries = memory.recall(&format!("{h}'s {r} secret"), 3, None).unwrap();
            assert!(entries.iter().all(|entry| memory.get(entry.id).is_some_and(|entry| entry.current)));
            format!("{entries:?} {}", memory.touch([fact]))
        }
        Call::Predict(fact) => format!("{:?}", queries(fact).map(|query| memory.predict(query, 3))),
        Call::Feedback(fact @ (h, r, t)) => {
            queries(fact).into_iter().zip([t, h, r]).for_each(|(query, truth)| memory.feedback(query, truth));
            String::new()
        }
        Call::Unpin((h, r, t)) => memory.unpin(h, r, t).to_string(),
        Call::Forget((h, r, t)) => memory.forget(h, r, t).to_string(),
        Call::ForgetName(name) => memory.forget_name(name).to_string(),
        // A question, so that the memory looks at the clock.
        Call::Wait(_) => format!("{:?}", memory.ask(Query::Tail("nobody", "knows"))),
        _ => String::new(),
    };
    (text, step)
}

/// A memory and its twin, with the clock and the declarations that they share.
struct Twins {
    memory: Memory,
    twin: Memory,
    clock: TestClock,
    kinds: [Kind; 3],
}

impl Twins {
    fn new(builder: impl Fn() -> MemoryBuilder, kinds: [Kind; 3]) -> Self {
        let clock = TestClock::default();
        let of_kind =
            |wanted| RELATIONS.iter().zip(kinds).filter(move |&(_, kind)| kind == wanted).map(|(name, _)| name);
        let build =
            || builder().single(of_kind(Kind::Single)).history(of_kind(Kind::History)).many(of_kind(Kind::Many));
        let [memory, twin] = [(); 2].map(|()| build().clock(clock.reader()).build().unwrap());
        Self { memory, twin, clock, kinds }
    }

    fn kind(&self, relation: &str) -> Kind {
        self.kinds[RELATIONS.iter().position(|&name| name == relation).unwrap()]
    }

    /// Makes a call on both, and checks that they agree and that what it erases is gone.
    fn call(&mut self, call: &Call) -> Option<Step> {
        match *call {
            Call::Wait(seconds) => self.clock.wait(seconds),
            Call::Declare(relation, kind) if kind != Kind::Undeclared => {
                self.kinds[RELATIONS.iter().position(|&name| name == relation).unwrap()] = kind;
            }
            Call::SaveAndLoad => {
                self.twin = Memory::from_bytes(&self.twin.to_bytes(), None).unwrap();
                self.twin.set_clock(self.clock.reader());
            }
            _ => {}
        }
        let erased = self.texts_erased_by(call);
        let result = apply(&mut self.memory, call);
        assert_eq!(apply(&mut self.twin, call), result);
        assert!(self.memory.entries().eq(self.twin.entries()));
        if !erased.is_empty() {
            self.check_erasure(&erased);
        }
        result.1
    }

    fn texts_erased_by(&self, call: &Call) -> Vec<String> {
        let is_doomed = |fact: (&str, &str, &str)| match *call {
            Call::Forget(doomed) => fact == doomed,
            Call::ForgetName(name) => [fact.0, fact.1, fact.2].contains(&name),
            _ => false,
        };
        let doomed = self.memory.entries().filter(|entry| is_doomed(entry.fact.parts()));
        let sources = doomed.filter_map(|entry| Some(entry.source?.to_string()));
        sources.chain(matches!(call, Call::ForgetName("john")).then(|| "of john".into())).collect()
    }

    fn check_erasure(&mut self, texts: &[String]) {
        let file = self.memory.to_bytes();
        for text in texts {
            assert!(!file.windows(text.len()).any(|bytes| bytes == text.as_bytes()), "{text:?} is in the file");
            // No other text has this word.
            let word = if text == LONG_SOURCE { "merchantability" } else { text.rsplit(' ').next().unwrap() };
            for memory in [&mut self.memory, &mut self.twin] {
                let found = memory.recall(word, 100, None).unwrap();
                assert!(found.iter().all(|entry| entry.source.as_deref() != Some(text)));
                assert!(word == "john" || found.is_empty());
            }
        }
    }
}
