//! Changing the graph. Each change runs in one transaction, so one that fails leaves nothing behind.

use std::time::SystemTime;

use foldhash::HashSet;
use kg_memory::{Details, Error, Memory, MemoryConfig, Query, Result, SharedMemory, Step, Stored, Triple};

use crate::facts::{self, OBSERVATION, TYPE, encode, encode_relation};
use crate::graph::{Entity, Relation};

/// The most bytes in a name, a type or an observation. Escaping makes it several times longer, and it must still fit the
/// memory's own limit.
const LONGEST_TEXT: usize = 200_000;
/// What a bound in bytes counts for a fact beside its text.
const FACT_BYTES: usize = 200;

/// Refuses a text that is too long to store.
pub fn check_lengths<'a>(texts: impl IntoIterator<Item = &'a String>) -> Result<()> {
    match texts.into_iter().find(|text| text.len() > LONGEST_TEXT) {
        Some(text) => {
            Err(Error::Invalid(format!("a text has {} bytes, and may have {LONGEST_TEXT}; split it", text.len())))
        }
        None => Ok(()),
    }
}

pub fn is_bounded(memory: &Memory) -> bool {
    memory.config().capacity < MemoryConfig::MAX_CAPACITY || memory.max_bytes().is_some()
}

/// What `remember` is told of a fact.
pub struct Terms {
    pub replaces: bool,
    /// `None` leaves its end as it is, and `Some(None)` takes that away.
    pub until: Option<Option<SystemTime>>,
    /// `None` leaves it as it is, or as the value that it replaces was.
    pub pinned: Option<bool>,
}

/// The facts that a change took out of the graph without being asked to.
#[derive(Default)]
pub struct Cost {
    pub replaced: Vec<Triple>,
    /// Those of the change itself may be among them.
    pub evicted: Vec<Triple>,
    /// Evicted entries that were no longer true.
    pub history: Vec<Triple>,
}

/// A change under way.
pub struct Writer<'a> {
    pub memory: &'a mut Memory,
    cost: Cost,
}

impl Writer<'_> {
    /// Makes a change, as one transaction.
    pub fn run<T>(shared: &SharedMemory, work: impl FnOnce(&mut Writer<'_>) -> Result<T>) -> Result<(T, Cost)> {
        shared.write(|memory| {
            let mut writer = Writer { memory, cost: Cost::default() };
            Ok((work(&mut writer)?, writer.cost))
        })
    }

    /// Creates an entity and gives it as it is stored, unless there is one of that name.
    pub fn create_entity(&mut self, mut entity: Entity) -> Result<Option<Entity>> {
        let head = encode(&entity.name);
        match facts::type_entry(&head, self.memory) {
            Some(placeholder) if *placeholder.fact.tail == facts::placeholder_type() => self.erase(&[placeholder]),
            Some(_) => return Ok(None),
            None => {}
        }
        entity.observations = self.describe(&head, &encode(&entity.entity_type), entity.observations)?;
        Ok(Some(entity))
    }

    /// Adds observations to an entity, and gives those that are new.
    pub fn add_observations(&mut self, name: &str, observations: Vec<String>) -> Result<Vec<String>> {
        let head = encode(name);
        let entity_type = self.stored_type(&head);
        self.describe(&head, &entity_type, observations)
    }

    fn stored_type(&self, head: &str) -> String {
        facts::type_entry(head, self.memory).map_or_else(facts::placeholder_type, |entry| entry.fact.tail.to_string())
    }

    /// Stores those of the observations that are new, and then the type. Being the newest, that outlasts them under a bound.
    fn describe(&mut self, head: &str, entity_type: &str, mut observations: Vec<String>) -> Result<Vec<String>> {
        let mut seen = HashSet::default();
        observations
            .retain(|text| !facts::holds(head, OBSERVATION, &encode(text), self.memory) && seen.insert(text.clone()));
        if !observations.is_empty() || !facts::holds(head, TYPE, entity_type, self.memory) {
            let tails: Vec<_> = observations.iter().map(|text| encode(text)).collect();
            let described = tails.iter().map(|tail| (head, OBSERVATION, &**tail));
            let facts: Vec<_> = described.chain([(head, TYPE, entity_type)]).collect();
            // Recall finds more if each is a step of its own. But under a bound, only the latest step is sure to stay.
            for step in facts.chunks(if is_bounded(self.memory) { facts.len() } else { 1 }) {
                self.observe(step.iter().copied(), Details::default())?;
            }
        }
        observations.retain(|text| self.memory.contains(head, OBSERVATION, &encode(text)));
        Ok(observations)
    }

    /// Creates a relation, unless it holds already, and says whether it did.
    pub fn create_relation(&mut self, relation: &Relation) -> Result<bool> {
        let is_new = !facts::copies_of(relation, self.memory).iter().any(|entry| entry.current);
        if is_new {
            self.relate(relation, None)?;
        }
        Ok(is_new && facts::copies_of(relation, self.memory).iter().any(|entry| entry.current))
    }

    /// Stores a relation on these terms, and gives its entry. Its subject becomes an entity, so that it can be opened.
    pub fn remember(&mut self, relation: &Relation, terms: &Terms) -> Result<Stored> {
        let (head, kind, tail) =
            (encode(&relation.from), encode_relation(&relation.relation_type), encode(&relation.to));
        if !facts::is_entity(&head, self.memory) {
            self.describe(&head, &facts::placeholder_type(), Vec::new())?;
        }
        let mut outdated = if terms.replaces { self.memory.matches(Query::Tail(&head, &kind)) } else { Vec::new() };
        outdated.retain(|entry| entry.current && *entry.fact.tail != *tail);
        let pinned = terms.pinned.or(outdated.iter().any(|entry| entry.pinned).then_some(true));
        for entry in outdated {
            // It is said again as it was, but with an end, so `history` still has it.
            self.observe([entry.fact.parts()], ended(&entry, SystemTime::now()))?;
            self.cost.replaced.push(entry.fact);
        }

        let stored = |memory: &Memory| facts::copies_of(relation, memory).into_iter().find(|entry| entry.current);
        self.relate(relation, terms.until.unwrap_or_else(|| stored(self.memory)?.until))?;
        let no_room = || Error::Invalid("pinned facts fill the memory, so nothing was stored; delete some".into());
        stored(self.memory).ok_or_else(no_room)?;
        match pinned {
            Some(true) => _ = self.memory.pin(&head, &kind, &tail)?,
            Some(false) => _ = self.memory.unpin(&head, &kind, &tail),
            None => {}
        }
        stored(self.memory).ok_or_else(no_room)
    }

    fn relate(&mut self, relation: &Relation, until: Option<SystemTime>) -> Result<()> {
        let kind = encode_relation(&relation.relation_type);
        // A fact that has ended would lose its dates by being said again.
        for entry in facts::copies_of(relation, self.memory) {
            if !entry.current && *entry.fact.relation == *kind {
                self.archive(&entry)?;
            }
        }
        self.observe([(&*encode(&relation.from), &*kind, &*encode(&relation.to))], Details::default().until(until))
    }

    /// Keeps a record of a relation that no longer holds, for `history`.
    fn archive(&mut self, entry: &Stored) -> Result<()> {
        let (head, _, tail) = entry.fact.parts();
        let relation = facts::archived_relation(entry);
        let mut step = self.memory.observe_with([(head, &*relation, tail)], ended(entry, SystemTime::now()))?;
        // A record that finds no room was never a part of the graph.
        step.decisions.clear();
        self.count_evictions(step);
        Ok(())
    }

    fn observe<'f>(
        &mut self,
        facts: impl IntoIterator<Item = (&'f str, &'f str, &'f str)>,
        details: Details<'_>,
    ) -> Result<()> {
        let step = self.memory.observe_with(facts, details)?;
        if let Some(fact) = step.refused.first() {
            let bytes = FACT_BYTES + fact.head.len() + fact.relation.len() + fact.tail.len();
            let reason = match self.memory.max_bytes().filter(|&most| bytes > most) {
                Some(most) => format!("a fact takes {bytes} bytes, and the whole memory may hold {most}"),
                None => format!("pins fill the memory, and {:?} must be pinned too", facts::decode(&fact.relation)),
            };
            return Err(Error::Invalid(format!("nothing was stored: {reason}")));
        }
        self.account(step)
    }

    /// Adds a step's cost, and keeps a record of what a `single` relation has replaced.
    pub fn account(&mut self, mut step: Step) -> Result<()> {
        let replaced = std::mem::take(&mut step.replaced);
        self.count_evictions(step);
        for entry in replaced {
            if self.memory.get(entry.id).is_none() {
                self.archive(&entry)?;
            }
            if entry.until.is_none_or(|until| until > SystemTime::now()) {
                self.cost.replaced.push(entry.fact);
            }
        }
        Ok(())
    }

    fn count_evictions(&mut self, step: Step) {
        self.cost.evicted.extend(step.dropped().map(|decided| decided.fact.clone()));
        for Stored { fact, current, .. } in step.evicted.into_iter().map(|evicted| evicted.entry) {
            if current { &mut self.cost.evicted } else { &mut self.cost.history }.push(fact);
        }
    }

    /// Erases an entity with its observations, and every relation that has its name at either end.
    pub fn delete_entity(&mut self, name: &str) {
        let entries = facts::entries_of(&encode(name), self.memory);
        self.erase(&entries);
    }

    pub fn delete_observation(&mut self, name: &str, text: &str) {
        let (head, tail) = (encode(name), encode(text));
        if self.memory.contains(&head, OBSERVATION, &tail) {
            self.memory.forget(&head, OBSERVATION, &tail);
        }
    }

    /// Erases a relation, and its history.
    pub fn delete_relation(&mut self, relation: &Relation) {
        self.erase(&facts::copies_of(relation, self.memory));
    }

    fn erase(&mut self, entries: &[Stored]) {
        for (head, relation, tail) in entries.iter().map(|entry| entry.fact.parts()) {
            self.memory.forget(head, relation, tail);
        }
    }
}

/// An entry's own dates, with an end no later than `now`.
fn ended(entry: &Stored, now: SystemTime) -> Details<'static> {
    let at = entry.at.unwrap_or(now);
    Details::default().at(at).until(entry.until.map_or(now, |until| until.min(now)).max(at))
}
