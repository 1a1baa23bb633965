//! Caches with one tail for each head and relation.

use std::collections::{HashMap, VecDeque};

use kg_memory::{Memory, Query};

use crate::workloads::Step;

pub trait Cache {
    fn store(&mut self, facts: &[[String; 3]]);

    /// Finishes any eviction that was put off, so that the capacity holds.
    fn settle(&mut self) {}

    /// Whether it gives the truth. `key` is room to build a key in, which spares the peers an allocation.
    fn answers(&mut self, head: &str, relation: &str, truth: &str, key: &mut String) -> bool;
}

fn joined(head: &str, relation: &str) -> String {
    [head, "\t", relation].concat()
}

fn join_in<'a>(key: &'a mut String, head: &str, relation: &str) -> &'a str {
    key.clear();
    key.extend([head, "\t", relation]);
    key
}

impl Cache for Memory {
    fn store(&mut self, facts: &[[String; 3]]) {
        std::hint::black_box(self.observe(facts.iter().map(|[head, relation, tail]| (head, relation, tail))));
    }

    fn answers(&mut self, head: &str, relation: &str, truth: &str, _: &mut String) -> bool {
        self.ask(Query::Tail(head, relation)) == Some(truth)
    }
}

impl Cache for lru::LruCache<String, String> {
    fn store(&mut self, facts: &[[String; 3]]) {
        facts.iter().for_each(|[head, relation, tail]| _ = self.put(joined(head, relation), tail.clone()));
    }

    fn answers(&mut self, head: &str, relation: &str, truth: &str, key: &mut String) -> bool {
        self.get(join_in(key, head, relation)).is_some_and(|tail| tail == truth)
    }
}

impl Cache for quick_cache::unsync::Cache<String, String> {
    fn store(&mut self, facts: &[[String; 3]]) {
        facts.iter().for_each(|[head, relation, tail]| self.insert(joined(head, relation), tail.clone()));
    }

    fn answers(&mut self, head: &str, relation: &str, truth: &str, key: &mut String) -> bool {
        self.get(join_in(key, head, relation)).is_some_and(|tail| tail == truth)
    }
}

impl Cache for moka::sync::Cache<String, String> {
    fn store(&mut self, facts: &[[String; 3]]) {
        facts.iter().for_each(|[head, relation, tail]| self.insert(joined(head, relation), tail.clone()));
    }

    fn settle(&mut self) {
        self.run_pending_tasks();
    }

    fn answers(&mut self, head: &str, relation: &str, truth: &str, key: &mut String) -> bool {
        self.get(join_in(key, head, relation)).is_some_and(|tail| tail == truth)
    }
}

/// Evicts the key that has answered least often, and of those the one used longest ago.
pub struct Lfu {
    capacity: usize,
    clock: u64,
    /// Each key's tail, answers and last use.
    entries: HashMap<String, (String, u64, u64)>,
}

impl Lfu {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, clock: 0, entries: HashMap::new() }
    }
}

impl Cache for Lfu {
    fn store(&mut self, facts: &[[String; 3]]) {
        for [head, relation, tail] in facts {
            self.clock += 1;
            let entry = self.entries.entry(joined(head, relation)).or_default();
            (entry.0, entry.2) = (tail.clone(), self.clock);
        }
        while self.entries.len() > self.capacity {
            let least = self.entries.iter().min_by_key(|(_, entry)| (entry.1, entry.2)).unwrap().0.clone();
            self.entries.remove(&least);
        }
    }

    fn answers(&mut self, head: &str, relation: &str, truth: &str, key: &mut String) -> bool {
        let Some(entry) = self.entries.get_mut(join_in(key, head, relation)) else { return false };
        self.clock += 1;
        (entry.1, entry.2) = (entry.1 + 1, self.clock);
        entry.0 == truth
    }
}

/// Evicts the key with the least count of questions, misses included, which halves in 64 capacities'
/// worth of facts. It keeps an exact count for every key that was ever asked, so its size has no bound.
pub struct MostAsked {
    capacity: usize,
    clock: u64,
    /// Each key's tail, and when it was stored.
    entries: HashMap<String, (String, u64)>,
    /// A later question weighs more, which ranks as if the earlier ones had faded.
    counts: HashMap<String, f64>,
}

impl MostAsked {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, clock: 0, entries: HashMap::new(), counts: HashMap::new() }
    }
}

impl Cache for MostAsked {
    fn store(&mut self, facts: &[[String; 3]]) {
        for [head, relation, tail] in facts {
            self.clock += 1;
            self.entries.insert(joined(head, relation), (tail.clone(), self.clock));
        }
        while self.entries.len() > self.capacity {
            let count = |key| self.counts.get(key).map_or(0, |count: &f64| count.to_bits());
            let least = self.entries.iter().min_by_key(|&(key, entry)| (count(key), entry.1)).unwrap().0.clone();
            self.entries.remove(&least);
        }
    }

    fn answers(&mut self, head: &str, relation: &str, truth: &str, key: &mut String) -> bool {
        let weight = libm::exp2(self.clock as f64 / (64 * self.capacity) as f64);
        *self.counts.entry(joined(head, relation)).or_default() += weight;
        self.entries.get(join_in(key, head, relation)).is_some_and(|(tail, _)| tail == truth)
    }
}

/// S3-FIFO (Yang et al., 2023). A new key waits in a queue of a tenth of the capacity, and moves to
/// the main queue if it is asked for there, or if it was evicted from there not long ago.
#[derive(Default)]
pub struct S3Fifo {
    capacity: usize,
    /// Each key's tail, and its uses up to 3.
    entries: HashMap<String, (String, u8)>,
    small: VecDeque<String>,
    main: VecDeque<String>,
    ghosts: VecDeque<String>,
}

impl S3Fifo {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, ..Self::default() }
    }

    /// Evicts a key, or gives one another round.
    fn turn(&mut self) {
        let from_small = self.small.len() >= self.capacity.div_ceil(10) || self.main.is_empty();
        let key = if from_small { &mut self.small } else { &mut self.main }.pop_front().unwrap();
        let uses = &mut self.entries.get_mut(&key).unwrap().1;
        if *uses > 0 {
            *uses = if from_small { 0 } else { *uses - 1 };
            return self.main.push_back(key);
        }
        self.entries.remove(&key);
        self.ghosts.extend(from_small.then_some(key));
        self.ghosts.drain(..self.ghosts.len().saturating_sub(self.capacity));
    }
}

impl Cache for S3Fifo {
    fn store(&mut self, facts: &[[String; 3]]) {
        for (key, tail) in facts.iter().map(|[head, relation, tail]| (joined(head, relation), tail.clone())) {
            if let Some(entry) = self.entries.get_mut(&key) {
                entry.0 = tail;
                continue;
            }
            while self.entries.len() >= self.capacity {
                self.turn();
            }
            let ghost = self.ghosts.iter().position(|ghost| *ghost == key).and_then(|at| self.ghosts.remove(at));
            if ghost.is_some() { &mut self.main } else { &mut self.small }.push_back(key.clone());
            self.entries.insert(key, (tail, 0));
        }
    }

    fn answers(&mut self, head: &str, relation: &str, truth: &str, key: &mut String) -> bool {
        let Some(entry) = self.entries.get_mut(join_in(key, head, relation)) else { return false };
        entry.1 = (entry.1 + 1).min(3);
        entry.0 == truth
    }
}

/// Belady's rule: evicts the key whose tail will next give a right answer latest, or never.
pub struct Clairvoyant {
    capacity: usize,
    step: usize,
    tails: HashMap<String, String>,
    /// For each key, in order: the step, and the truth if it is asked for or `None` if it is observed.
    events: HashMap<String, Vec<(usize, Option<String>)>>,
}

impl Clairvoyant {
    pub fn new(capacity: usize, steps: &[Step]) -> Self {
        let mut events = HashMap::<_, Vec<_>>::new();
        for (at, [facts, questions]) in steps.iter().enumerate() {
            for ([head, relation, tail], asked) in
                facts.iter().map(|f| (f, false)).chain(questions.iter().map(|q| (q, true)))
            {
                events.entry(joined(head, relation)).or_default().push((at, asked.then(|| tail.clone())));
            }
        }
        Self { capacity, step: 0, tails: HashMap::new(), events }
    }

    fn next_use(&self, key: &str) -> usize {
        let events = &self.events[key];
        let coming = &events[events.partition_point(|(at, truth)| (*at, truth.is_some()) <= (self.step, false))..];
        let mut asked = coming.iter().map_while(|(at, truth)| Some((*at, truth.as_ref()?)));
        asked.find(|(_, truth)| **truth == self.tails[key]).map_or(usize::MAX, |(at, _)| at)
    }
}

impl Cache for Clairvoyant {
    fn store(&mut self, facts: &[[String; 3]]) {
        self.tails.extend(facts.iter().map(|[head, relation, tail]| (joined(head, relation), tail.clone())));
        if self.tails.len() > self.capacity {
            let mut keys: Vec<_> = self.tails.keys().map(|key| (self.next_use(key), key.clone())).collect();
            keys.select_nth_unstable(self.capacity);
            keys[self.capacity..].iter().for_each(|(_, key)| _ = self.tails.remove(key));
        }
        self.step += 1;
    }

    fn answers(&mut self, head: &str, relation: &str, truth: &str, key: &mut String) -> bool {
        self.tails.get(join_in(key, head, relation)).is_some_and(|tail| tail == truth)
    }
}
