//! `kg-memory filter`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::flags::{MemoryFlags, TransferFlags};
use super::source::LogFlags;
use super::terminal::{Notes, emit, note};
use crate::Result;
use crate::agent::{Followed, Follower};
use crate::env::Environment;
use crate::env::log::{Questions, TextStep};
use crate::formats::{DECISION_COLUMNS, csv_text, decision_cells, read_episodes, stream_log};
use crate::job::notes::{Used, note_other_step, note_refused_pins};
use crate::job::{Player, Reading};
use crate::memory::{Change, Decision};

/// A stream may never end, so it is held against the policy once it has brought this many facts.
const FACTS_TO_JUDGE_BY: usize = 1000;

/// Print each fact of a log with its decision, as CSV (or, with --json, one object a line)
///
/// The decisions are those of eval and explain, with the seed 0. Each episode of a log starts from an empty memory.
#[derive(Args)]
#[command(after_help = "Examples:
  kg-memory filter --log events.csv --capacity 512 --answers --evictions
  tail -f -n +1 events.csv | kg-memory filter --log - --policy events.policy")]
pub(super) struct Filter {
    /// The log. With -, standard input, where each step is printed as soon as a later one begins
    #[arg(long, value_name = "FILE", required_unless_present = "input")]
    log: Option<PathBuf>,
    /// The same as --log
    #[arg(value_name = "FILE", conflicts_with = "log")]
    input: Option<PathBuf>,
    #[command(flatten)]
    transfer: TransferFlags,
    /// Also print each question, with its answer as the tail. A question needs no known truth
    #[arg(long)]
    answers: bool,
    /// Also print each entry that is evicted, replaced or expires, and each retraction
    #[arg(long)]
    evictions: bool,
    #[command(flatten)]
    memory: MemoryFlags,
    #[command(flatten)]
    logs: LogFlags,
}

/// A line of output.
enum Event<'a> {
    Decided([&'a str; 3], Decision),
    Answered([&'a str; 2], Option<&'a str>),
    /// With how it left, and its value if a policy chose it.
    Removed([&'a str; 3], &'static str, Option<f32>),
}

impl Event<'_> {
    fn cells(&self, step: u64, time: &str) -> Vec<String> {
        let (fact, word, value) = match *self {
            Self::Decided(fact, decision) => return decision_cells(step, time, fact, decision),
            Self::Answered([head, relation], answer) => ([head, relation, answer.unwrap_or_default()], "answer", None),
            Self::Removed(fact, how, value) => (fact, how, value),
        };
        let value = value.map(|value| value.to_string()).unwrap_or_default();
        [&step.to_string(), time, fact[0], fact[1], fact[2], word, &value, ""].map(String::from).to_vec()
    }

    fn json(&self, step: u64, time: &str, episode: Option<&str>) -> String {
        let mut line = match *self {
            Self::Decided([head, relation, tail], Decision { keep, values }) => {
                json!({"step": step, "time": time, "head": head, "relation": relation, "tail": tail, "keep": keep, "values": values})
            }
            Self::Answered([head, relation], tail) => {
                json!({"step": step, "time": time, "head": head, "relation": relation, "tail": tail, "event": "answer"})
            }
            Self::Removed([head, relation, tail], how, value) => {
                json!({"step": step, "time": time, "head": head, "relation": relation, "tail": tail, "event": how, "value": value})
            }
        };
        if let Some(episode) = episode {
            line["episode"] = json!(episode);
        }
        format!("{line}\n")
    }
}

impl Filter {
    pub fn run(self, json: bool) -> Result<()> {
        let Player { transfer, config, .. } = self.transfer.load(&self.memory, true)?;
        let Reading { options, declarations } = self.logs.reading();
        let usage = declarations.usage(&transfer)?;
        let start = || transfer.curator().map(|curator| Follower::new(config, curator, usage.clone()));
        let (mut follower, mut episode, mut is_first) = (start()?, None, true);
        note_other_step(&transfer, &options.step_size(), &Notes);

        let (mut used, mut facts, mut refused) = (Used::default(), 0, false);
        let mut play = |step: &TextStep, questions: Questions| {
            step.facts.iter().for_each(|[_, relation, _]| used.add(relation));
            step.questions.iter().for_each(|question| used.add(&question.relation));
            if facts < FACTS_TO_JUDGE_BY && facts + step.facts.len() >= FACTS_TO_JUDGE_BY {
                used.note_foreign(&transfer, &Notes);
            }
            facts += step.facts.len();
            if step.episode != episode {
                (follower, episode) = (start()?, step.episode.clone());
            }
            if std::mem::take(&mut is_first) && !json {
                emit(&csv_text([DECISION_COLUMNS.into_iter().chain(episode.is_some().then_some("episode"))]))?;
            }
            let followed = follower.play(step, questions);
            if !refused && followed.memory.changes().iter().any(|change| matches!(change, Change::Refused(_))) {
                refused = true;
                note_refused_pins(config.capacity, &Notes);
            }
            emit(&self.lines(&followed, step, json))
        };
        let path = self.log.as_deref().or(self.input.as_deref()).unwrap_or(Path::new("-"));
        if path == Path::new("-") {
            stream_log(std::io::stdin().lock(), "standard input", &options, note, play)?;
        } else {
            for log in read_episodes(path, &options, note)? {
                log.steps().iter().try_for_each(|step| play(&step.spell(log.names()), log.questions()))?;
            }
        }
        if facts < FACTS_TO_JUDGE_BY {
            used.note_foreign(&transfer, &Notes);
        }
        used.note_unused(&usage.relations, &Notes);
        Ok(())
    }

    fn lines(&self, &Followed { names, facts, memory, asked }: &Followed<'_>, step: &TextStep, json: bool) -> String {
        let retracted = step.retractions.iter().filter(|_| self.evictions);
        let retracted = retracted.map(|fact| Event::Removed(fact.each_ref().map(String::as_str), "retract", None));
        let decided =
            facts.iter().zip(memory.decisions()).map(|(&fact, &decision)| Event::Decided(names.spell(fact), decision));
        let removed = memory.changes().iter().filter(|_| self.evictions).filter_map(|change| match *change {
            Change::Evicted(entry, value) => Some(Event::Removed(names.spell(entry.fact), "evict", value)),
            Change::Expired(entry) => Some(Event::Removed(names.spell(entry.fact), "expire", None)),
            Change::Replaced(entry) => Some(Event::Removed(names.spell(entry.fact), "replace", None)),
            _ => None,
        });
        let answered = asked.iter().filter(|_| self.answers).map(|&(question, answer)| {
            let [head, relation, _] = names.spell(question.pattern());
            Event::Answered([head, relation], answer.map(|answer| names.text(answer)))
        });
        let events = retracted.chain(decided).chain(removed).chain(answered);
        let (time, episode, step) = (&step.label, step.episode.as_deref(), memory.now() - 1);
        if json {
            return events.map(|event| event.json(step, time, episode)).collect();
        }
        csv_text(events.map(|event| event.cells(step, time).into_iter().chain(episode.map(String::from))))
    }
}
