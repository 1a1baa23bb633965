//! `kg-memory eval`.

use clap::Args;

use super::flags::{MemoryFlags, ProtocolFlags, TransferFlags};
use super::source::{LogFlags, Source, SourceFlags};
use super::terminal::{Progress, describe, say};
use crate::Result;
use crate::agent::player;
use crate::env::Environment;
use crate::env::log::ADD_QUESTIONS;
use crate::error::ensure;
use crate::experiment::{Protocol, Score};
use crate::memory::MemoryConfig;
use crate::policy::Transfer;

/// Score a rule or a policy, in right answers per episode
#[derive(Args)]
#[command(after_help = "Examples:
  kg-memory eval --world large-02-q --transfer novel
  kg-memory eval --world generated:1000..1100 --policy rooms.policy --json
  kg-memory eval --log events.csv --transfer always --capacity 512 --step 1d")]
pub(super) struct Eval {
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    transfer: TransferFlags,
    #[command(flatten)]
    protocol: ProtocolFlags,
    #[command(flatten)]
    memory: MemoryFlags,
    #[command(flatten)]
    logs: LogFlags,
}

impl Eval {
    pub fn run(self, json: bool) -> Result<()> {
        let (protocol, (transfer, config)) = (self.protocol.protocol()?, self.transfer.load(&self.memory)?);
        let source = self.source.load(&self.logs)?;
        source.note_if_foreign(&transfer);
        let score = match source {
            Source::Worlds(worlds) => score(&worlds, &protocol, &transfer, config)?,
            Source::Log(log) => score(&log, &protocol, &transfer, config)?,
        };
        ensure!(score.questions > 0.0, "{} asks no questions; {ADD_QUESTIONS}", self.source.name());
        if json { say(serde_json::json!(score)) } else { say(describe(&score)) }
    }
}

fn score<E: Environment>(envs: &[E], protocol: &Protocol, transfer: &Transfer, config: MemoryConfig) -> Result<Score> {
    if let Transfer::Policy(policy) = transfer {
        ensure!(
            policy.method().has_memory() || envs[0].choices().is_some(),
            "a {} policy plays in worlds only",
            policy.method()
        );
    }
    let progress = Progress::new("scoring");
    Ok(protocol.score_watched(envs, || player(transfer, config), |done| progress.set(done)))
}
