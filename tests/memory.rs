//! The indexed memory against a plain list that follows the rules by scanning.

mod common;

use kg_memory::fact::{Fact, Name, Names, Part, Question};
use kg_memory::memory::{Entry, Eviction, LongTerm, MemoryConfig, Observation, Ranking, Repeats, Rule, Stream};
use proptest::prelude::*;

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
            Ranking::Mfu => entry.num_recalled,
        };
        let mut matches: Vec<_> = self.entries.iter_mut().filter(|entry| question.matches(entry.fact)).collect();
        let top = matches.iter().map(|entry| key(entry)).max()?;
        matches.retain(|entry| key(entry) == top);
        if self.config.answer == Ranking::Mra || matches.len() > 1 {
            self.stream.choice(1);
        }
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
                Eviction::Oldest => [e.serial, 0, 0],
            };
            let least = self.entries.iter().map(key).min().unwrap();
            let tied: Vec<usize> = (0..self.entries.len()).filter(|&i| key(&self.entries[i]) == least).collect();
            let draws = self.config.evict == Eviction::Fifo
                || self.entries.iter().filter(|e| key(e)[..2] == least[..2]).count() > 1;
            self.entries.remove(tied[if draws { self.stream.choice(tied.len()) } else { 0 }]);
        }
        self.now += 1;
    }
}

#[derive(Clone, Debug)]
enum Operation {
    Commit(Vec<[usize; 3]>),
    Recall([usize; 3], Part),
    Forget([usize; 3]),
    SaveAndLoad,
}

fn operation() -> impl Strategy<Value = Operation> {
    let fact = || [0..3usize, 0..2usize, 0..3usize];
    prop_oneof![
        4 => prop::collection::vec(fact(), 0..7).prop_map(Operation::Commit),
        9 => (fact(), prop::sample::select(&[Part::Head, Part::Relation, Part::Tail])).prop_map(|(f, part)| Operation::Recall(f, part)),
        1 => fact().prop_map(Operation::Forget),
        1 => Just(Operation::SaveAndLoad),
    ]
}

proptest! {
    #![proptest_config(common::seeded(1500))]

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
        let (mut memory, mut stream) = (LongTerm::new(config), Stream::new(1));
        let mut plain = Plain { config, entries: Vec::new(), now: 0, serial: 0, stream: Stream::new(1) };
        for operation in operations {
            match operation {
                Operation::Commit(facts) => {
                    let facts: Vec<Fact> = facts.into_iter().map(fact).collect();
                    memory.commit(Observation::new(&facts, &names), &mut Rule::Always, &mut stream);
                    plain.commit(&facts);
                }
                Operation::Recall(parts, missing) => {
                    let question = fact(parts).question(missing);
                    let id = memory.recall(question, Observation::new(&[], &names), &mut Rule::Always, &mut stream);
                    prop_assert_eq!(id.map(|id| memory.entry(id).serial), plain.recall(question));
                }
                Operation::Forget(parts) => {
                    let before = plain.entries.len();
                    plain.entries.retain(|entry| entry.fact != fact(parts));
                    prop_assert_eq!(memory.forget(fact(parts)), before - plain.entries.len());
                }
                Operation::SaveAndLoad => (memory, stream) = serde_json::from_value(serde_json::json!((memory, stream))).unwrap(),
            }
            prop_assert!(memory.len() <= capacity);
            prop_assert_eq!(&memory.iter().map(|(_, entry)| *entry).collect::<Vec<_>>(), &plain.entries);
        }
        prop_assert_eq!(stream.random(), plain.stream.random());
    }
}

/// From CPython 3.11: `random.Random(seed).random()`.
#[test]
fn the_stream_equals_pythons_for_seeds_of_one_word_and_of_two() {
    assert_eq!(Stream::new(0).random(), 0.8444218515250481);
    assert_eq!(Stream::new(1 << 40).random(), 0.1036394562812375);
}
