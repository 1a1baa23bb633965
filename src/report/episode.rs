//! The files that explain one episode: a page to step through, the decisions, and the final memory.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Value, json};

use super::{behaviour, html};
use crate::Result;
use crate::agent::{Guess, Survey, player};
use crate::env::log::Log;
use crate::env::room::{MOVES, World};
use crate::env::{Environment, Move};
use crate::error::ensure;
use crate::explain::{Behaviour, Recording, StepRecord};
use crate::fact::{Fact, Name};
use crate::formats::{DECISION_COLUMNS, csv_text, decision_cells};
use crate::memory::{Change, MemoryConfig, turtle};
use crate::policy::Transfer;

/// The most facts and questions, together, that a page will hold.
const MAX_EXPLAINED: u64 = 1_000_000;

const SCRIPT: &str = concat!(
    include_str!("web/dom.js"),
    include_str!("web/maps.js"),
    include_str!("web/graph.js"),
    include_str!("web/reasons.js"),
    include_str!("web/episode.js")
);

/// One episode, recorded for a reader.
#[derive(Debug)]
pub struct Explanation {
    /// Every step.
    pub recording: Recording,
    transfer: String,
    seed: u64,
    /// Each step's time in a log. Empty for a world.
    times: Vec<String>,
    /// What the page's map shows. `None` for a log.
    map: Option<Value>,
}

impl Explanation {
    /// The names of the files that [`Self::write`] makes.
    pub const FILES: [&str; 6] =
        ["episode.html", "decisions.csv", "memory.ttl", "kept.svg", "causes.svg", "keep-rate.svg"];

    /// Plays and records the episode of a world with this seed.
    pub fn of_world(world: &World, transfer: &Transfer, config: MemoryConfig, seed: u64) -> Result<Self> {
        let plan = world.plan();
        let whereabouts = |fact| matches!(world.names().spell(fact), ["agent", "at_location", _]).then_some(fact.tail);
        let recording =
            Recording::of_agent(world, player(transfer, config), seed).ok_or_else(|| transfer.no_memory())?;
        let way = |&(Move(way), value): &(Move, f32)| (MOVES[way as usize].map_or("stay", |way| way.name()), value);
        let behind = |guess: &Guess| guess.entries.iter().map(|e| (e.fact.parts(), e.time_added)).collect::<Vec<_>>();
        let moment = |(step, record): (usize, &StepRecord)| {
            json!({
                "agent": record.decisions.iter().find_map(|&(fact, _)| whereabouts(fact)),
                "route": record.route.iter().map(|link| link.tail).collect::<Vec<_>>(),
                "moves": record.moves.iter().map(way).collect::<Vec<_>>(),
                "guess": record.guesses.first().map(behind),
                "places": (0..plan.objects.len()).map(|object| world.room_of(object, step)).collect::<Vec<_>>(),
                "closed": (0..plan.walls.len()).filter(|&wall| plan.walls[wall].is_closed(step)).collect::<Vec<_>>(),
            })
        };
        let moments: Vec<_> = recording.steps.iter().enumerate().map(moment).collect();
        // A room's name is its index, here and on the page.
        let map = json!({
            "grid": plan.grid,
            "rooms": plan.rooms,
            "walls": plan.walls,
            "objects": plan.objects.iter().map(|object| world.names().get(&object.name)).collect::<Vec<_>>(),
            "statics": plan.objects.partition_point(|object| object.preferences.is_none()),
            "moments": moments,
        });
        Ok(Self { recording, transfer: transfer.name(), seed, times: Vec::new(), map: Some(map) })
    }

    /// Plays and records one pass over a log.
    pub fn of_log(log: &Log, transfer: &Transfer, config: MemoryConfig, seed: u64) -> Result<Self> {
        let Survey { facts, questions, .. } = Survey::of(std::slice::from_ref(log))?;
        ensure!(
            facts + questions <= MAX_EXPLAINED,
            "the log has {} facts and questions, and a page holds {MAX_EXPLAINED}; explain a part of it, or use `filter`",
            facts + questions
        );
        let recording = Recording::new(log, config, transfer.curator()?, seed);
        let times = log.steps().iter().map(|step| step.label.clone()).collect();
        Ok(Self { recording, transfer: transfer.name(), seed, times, map: None })
    }

    /// Writes `episode.html`, `decisions.csv`, `memory.ttl` and the charts. `source` names the
    /// world or the log in the page's title.
    pub fn write(&self, source: &str, folder: &Path) -> Result<()> {
        let (recording, config) = (&self.recording, self.recording.memory.config());
        let behaviour =
            if self.map.is_some() { Behaviour::in_rooms(recording) } else { Behaviour::by_relation(recording) };
        let kept = match self.map {
            Some(_) => behaviour::rooms_table(&[("This episode".into(), behaviour.clone())]),
            None => behaviour::relations_table(&behaviour),
        };
        let mut files = behaviour::charts(recording, &behaviour);
        let page = html::fill(
            include_str!("web/episode.html"),
            &[
                ("style", html::STYLE),
                (
                    "title",
                    &html::escape(&format!(
                        "{} on {source}, seed {}, capacity {}",
                        self.transfer, self.seed, config.capacity
                    )),
                ),
                ("causes", &behaviour::causes_table([("This episode", recording)].into_iter())),
                ("kept", &kept),
                ("charts", &html::figures(&files)),
                // With no `<` in it, no name can end the script element.
                ("data", &self.data().replace('<', "\\u003c")),
                ("script", SCRIPT),
            ],
        );
        let rows = (0..).zip(&recording.steps).flat_map(|(t, step)| {
            let time = self.times.get(t as usize).cloned().unwrap_or_else(|| t.to_string());
            step.decisions
                .iter()
                .map(move |&(fact, decision)| decision_cells(t, &time, recording.names.spell(fact), decision))
        });
        files.push((
            "decisions.csv".into(),
            csv_text([DECISION_COLUMNS.map(String::from).to_vec()].into_iter().chain(rows)),
        ));
        files.push(("memory.ttl".into(), turtle(&recording.memory, &recording.names)));
        files.push(("episode.html".into(), page));
        super::in_turn(folder, || super::write_files(folder, &files))
    }

    /// The page's data. Each entry is listed once with its life span, so the size grows with the
    /// log and not with steps × capacity. `web/episode.js` names the fields.
    fn data(&self) -> String {
        type Life = ([Name; 3], u64, Option<usize>, u64, Vec<usize>);
        let Recording { names, steps, memory, .. } = &self.recording;
        let (mut lives, mut places): (Vec<Life>, HashMap<u64, usize>) = Default::default();
        let mut listed = Vec::new();
        for (t, step) in steps.iter().enumerate() {
            step.retracted.iter().for_each(|entry| lives[places[&entry.serial]].2 = Some(t));
            let mut evicted = Vec::new();
            for change in &step.changes {
                match *change {
                    Change::Added(entry) => {
                        places.insert(entry.serial, lives.len());
                        lives.push((entry.fact.parts(), entry.time_added, None, entry.num_recalled, Vec::new()));
                    }
                    Change::Refused(_) => {}
                    Change::Refreshed(entry) | Change::Replaced(entry) => lives[places[&entry.serial]].2 = Some(t),
                    Change::Evicted(entry, value) => {
                        lives[places[&entry.serial]].2 = Some(t);
                        evicted.push((places[&entry.serial], value));
                    }
                }
            }
            step.touches.iter().for_each(|entry| lives[places[&entry.serial]].4.push(t));
            let facts: Vec<_> = step
                .decisions
                .iter()
                .map(|(fact, d)| (fact.parts(), d.keep, d.values.map(|v| [v.keep, v.drop])))
                .collect();
            let asked = step.questions.iter().map(|q| (Fact::parts(q.question.answered(q.truth)), q.answer, q.cause));
            listed.push((facts, asked.collect::<Vec<_>>(), evicted));
        }
        serde_json::to_string(&(names, memory.config(), &self.times, &self.map, listed, lives))
            .expect("plain data is valid JSON")
    }
}
