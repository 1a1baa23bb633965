//! `kg-memory filter`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::flags::{MemoryFlags, TransferFlags};
use super::source::LogFlags;
use super::terminal::{emit, note};
use crate::env::Environment;
use crate::env::log::{LogQuestion, TextStep};
use crate::formats::{DECISION_COLUMNS, csv_text, decision_cells, stream_log};
use crate::memory::Decision;
use crate::{Decided, Memory, Query, Result};

/// Print each fact of a log with its decision, as CSV (or, with --json, one object a line)
///
/// The memory is asked only the questions that the log lists with a kind column.
#[derive(Args)]
#[command(after_help = "Examples:
  kg-memory filter --log events.csv --transfer novel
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
    #[command(flatten)]
    memory: MemoryFlags,
    #[command(flatten)]
    logs: LogFlags,
}

impl Filter {
    pub fn run(self, json: bool) -> Result<()> {
        let (transfer, config) = self.transfer.load(&self.memory)?;
        let mut memory = Memory::with_config(config, transfer)?;
        let path = self.log.or(self.input).unwrap_or_default();
        if path == Path::new("-") {
            let each = |step: &TextStep, _| emit(&decide(&mut memory, step, json));
            return stream_log(std::io::stdin().lock(), "standard input", &self.logs.options(), note, each);
        }
        let log = self.logs.read(&path)?;
        log.steps().iter().try_for_each(|step| emit(&decide(&mut memory, &step.spell(log.names()), json)))
    }
}

/// Plays one step, and returns its lines.
fn decide(memory: &mut Memory, TextStep { label, facts, questions, .. }: &TextStep, json: bool) -> String {
    if !questions.is_empty() {
        // As in an episode, a question that the step's own facts answer touches no entry.
        let in_view: HashSet<_> = facts.iter().map(|[head, relation, _]| (head, relation)).collect();
        for LogQuestion { head, relation, .. } in questions {
            if !in_view.contains(&(head, relation)) {
                memory.ask(Query::Tail(head, relation));
            }
        }
    }
    let (step, outcome) =
        (memory.steps(), memory.observe(facts.iter().map(|[head, relation, tail]| (head, relation, tail))));
    if json {
        let line = |Decided { fact, keep, values }: &Decided| {
            let (head, relation, tail) = fact.parts();
            format!(
                "{}\n",
                json!({"step": step, "time": label, "head": head, "relation": relation, "tail": tail, "keep": keep, "values": values})
            )
        };
        return outcome.decisions.iter().map(line).collect();
    }
    let header = (step == 0).then(|| DECISION_COLUMNS.map(String::from).to_vec());
    let rows = outcome.decisions.iter().map(|&Decided { ref fact, keep, values }| {
        decision_cells(step, label, fact.parts().into(), Decision { keep, values })
    });
    csv_text(header.into_iter().chain(rows))
}
