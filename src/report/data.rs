//! The data of an episode's page, which `web/data.js` reads.
//!
//! Each fact is spelled once and each entry is listed once with its life span, so the size grows with
//! the log and not with steps × capacity. What repeats is a tuple, to keep a large page small.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;
use serde_json::Value;

use crate::explain::{Cause, Recording, StepRecord};
use crate::fact::{Fact, Name, Names};
use crate::hash::FastMap;
use crate::memory::{Change, Entry, EntryId};

/// A place in [`Data::facts`].
type FactIndex = usize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Data<'a> {
    names: &'a Names,
    capacity: usize,
    commits_first: bool,
    short_term: bool,
    /// The relations in which only the newest tail is true. The paper's memory has none.
    newest_wins: Vec<Name>,
    causes: Vec<(Cause, &'static str)>,
    /// Each step's time in a log. Empty for a world.
    times: &'a [String],
    map: Option<&'a Value>,
    facts: Vec<[Name; 3]>,
    steps: Vec<Step>,
    lives: Vec<Life>,
    #[serde(skip)]
    fact_indexes: FastMap<Fact, FactIndex>,
    /// Each entry's place in `lives`, by its id.
    #[serde(skip)]
    life_indexes: FastMap<EntryId, usize>,
}

/// A step's decisions, questions, unscored questions and removals; the first place in [`Data::lives`] that is in the
/// window after it; and whether pins then fill the memory.
type Step = (Vec<Decided>, Vec<Asked>, Vec<Unscored>, Vec<Removed>, usize, bool);
/// The fact, `keep`, `drop` or `refused`, and the values of keeping and dropping.
type Decided = (FactIndex, &'static str, Option<[f32; 2]>);
/// The right fact, the answer, the cause of a miss, and whether it was answered in a list.
type Asked = (FactIndex, Option<Name>, Option<Cause>, bool);
/// The head, the relation and the answer.
type Unscored = (Name, Name, Option<Name>);
/// A place in [`Data::lives`], and the value that it was evicted with.
type Removed = (usize, Option<f32>);

/// An entry from the step that added it to the one that ended it.
struct Life {
    fact: FactIndex,
    serial: u64,
    added: u64,
    /// The recalls that it took over from the entry that it refreshed.
    recalled: u64,
    pinned: bool,
    touches: Vec<usize>,
    end: Option<(usize, &'static str)>,
    /// The step at which it joined the past, and whether that was because it expired itself.
    past: Option<(usize, bool)>,
}

impl Serialize for Life {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (removed, ending) = self.end.unzip();
        (self.fact, self.added, self.recalled, self.pinned, &self.touches, removed, ending, self.past)
            .serialize(serializer)
    }
}

impl<'a> Data<'a> {
    pub fn new(recording: &'a Recording, times: &'a [String], map: Option<&'a Value>) -> Self {
        let mut data = Self {
            names: &recording.names,
            capacity: recording.memory.config().capacity,
            commits_first: recording.timing.commits_first(),
            short_term: recording.timing.short_term(),
            newest_wins: Vec::new(),
            causes: Cause::ALL.iter().map(|&cause| (cause, cause.meaning())).collect(),
            times,
            map,
            facts: Vec::new(),
            steps: Vec::new(),
            lives: Vec::new(),
            fact_indexes: FastMap::default(),
            life_indexes: FastMap::default(),
        };
        recording.steps.iter().for_each(|step| data.push(step));
        let Recording { memory, names, .. } = recording;
        let relations: BTreeSet<_> = data.facts.iter().map(|&[_, relation, _]| relation).collect();
        data.newest_wins
            .extend(relations.into_iter().filter(|&each| memory.is_guarded() && !memory.declared(names, each).many));
        data
    }

    /// With no `<` in it, no name can end the script element.
    pub fn json(&self) -> String {
        serde_json::to_string(self).expect("plain data is valid JSON").replace('<', "\\u003c")
    }

    fn push(&mut self, step: &StepRecord) {
        let mut removed = Vec::new();
        let mut refused = HashSet::new();
        for change in &step.changes {
            match change {
                Change::Added(entry) => self.begin(entry),
                Change::Refreshed(entry) => {
                    self.end(entry, "refreshed");
                    self.begin(entry);
                }
                Change::Used(entry) => self.lives[self.life_indexes[&entry.id]].touches.push(self.steps.len()),
                Change::Forgotten(entry) => removed.push((self.end(entry, "retracted"), None)),
                Change::Replaced(entry) => removed.push((self.end(entry, "replaced"), None)),
                Change::Evicted(entry, value) => removed.push((self.end(entry, "evicted"), *value)),
                Change::Expired(entry) | Change::Outdated(entry) | Change::Superseded(entry) if entry.is_past() => {
                    let has_expired = matches!(change, Change::Expired(_));
                    self.lives[self.life_indexes[&entry.id]].past.get_or_insert((self.steps.len(), has_expired));
                }
                Change::Refused(fact) => _ = refused.insert(*fact),
                _ => {}
            }
        }
        let decided = step.decisions.iter().map(|&(fact, decision)| {
            let verdict = match decision.keep {
                true => "keep",
                false if refused.contains(&fact) => "refused",
                false => "drop",
            };
            (self.index(fact), verdict, decision.values.map(|values| [values.keep, values.drop]))
        });
        let decided = decided.collect();
        let asked = step
            .questions
            .iter()
            .map(|asked| (self.index(asked.question.answered(asked.truth)), asked.answer, asked.cause, asked.listed));
        let asked = asked.collect();
        let unscored = step.unscored.iter().map(|&(question, answer)| {
            let Fact { head, relation, .. } = question.pattern();
            (head, relation, answer)
        });
        let window = self.lives.partition_point(|life| life.serial < step.window_start);
        self.steps.push((decided, asked, unscored.collect(), removed, window, step.pins_fill));
    }

    fn index(&mut self, fact: Fact) -> FactIndex {
        *self.fact_indexes.entry(fact).or_insert_with(|| {
            self.facts.push(fact.parts());
            self.facts.len() - 1
        })
    }

    fn begin(&mut self, entry: &Entry) {
        let fact = self.index(entry.fact);
        let &Entry { serial, time_added: added, num_recalled: recalled, pinned, .. } = entry;
        self.life_indexes.insert(entry.id, self.lives.len());
        self.lives.push(Life { fact, serial, added, recalled, pinned, touches: Vec::new(), end: None, past: None });
    }

    fn end(&mut self, entry: &Entry, ending: &'static str) -> usize {
        let life = self.life_indexes[&entry.id];
        self.lives[life].end = Some((self.steps.len(), ending));
        life
    }
}
