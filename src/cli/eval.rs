//! `kg-memory eval`.

use clap::Args;
use serde_json::json;

use super::flags::{MemoryFlags, ProtocolFlags, TransferFlags};
use super::source::{LogFlags, Source, SourceFlags};
use super::terminal::{Progress, say};
use crate::Result;
use crate::agent::player;
use crate::env::log::ADD_QUESTIONS;
use crate::error::ensure;
use crate::experiment::ceiling;

/// Score a rule or a policy, in right answers per episode
#[derive(Args)]
#[command(after_help = "Examples:
  kg-memory eval --world large-02-q --transfer novel
  kg-memory eval --world generated:1000..1100 --policy rooms.policy --json
  kg-memory eval --log events.csv --capacity 512 --step 1d --single lives_in,works_at")]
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
        let protocol = self.protocol.protocol()?;
        let (transfer, config) = self.transfer.load(&self.memory, self.source.is_log())?;
        let source = self.source.load_for(&self.logs, &transfer, config)?;
        let progress = Progress::new("scoring");
        let (agent, watch) = (|| player(&transfer, config), |done| progress.set(done));
        let score = match &source {
            Source::Worlds(worlds) => protocol.score_watched(worlds, agent, watch),
            Source::Log(log) => protocol.score_watched(log, agent, watch),
        };
        drop(progress);
        ensure!(score.questions > 0.0, "{} asks no questions that can be scored; {ADD_QUESTIONS}", self.source.name());
        if !json {
            return say(score);
        }
        let mut result = json!(score);
        if let Source::Log([log]) = &source {
            result["ceiling"] = json!(ceiling(log));
        }
        say(result)
    }
}
