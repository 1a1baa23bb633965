//! `kg-memory train`.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clap::Args;
use serde_json::{Map, json};

use super::flags::{MemoryFlags, settings, settings_help};
use super::source::{AnySplit, LogFlags, SourceFlags, Split};
use super::terminal::{Progress, describe, note, say};
use crate::agent::player;
use crate::env::{Environment, Survey};
use crate::error::ensure;
use crate::experiment::{Played, Protocol, Score, Task};
use crate::learn::{Settings, Trainer};
use crate::memory::Rule;
use crate::policy::{Method, Policy, Transfer};
use crate::report::settings_json;
use crate::{Error, Result, disk};

const CHECKPOINT_EVERY: Duration = Duration::from_secs(2);
/// A large checkpoint comes less often, so that writing takes at most one part in this many.
const WORK_PER_WRITE: u32 = 30;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Train a policy, and score it on held-out data beside the rules
#[derive(Args)]
#[command(after_help = format!("{}

Examples:
  kg-memory train --log events.csv --capacity 512 --out events.policy
  kg-memory train --world large-02 --test large-02-q --method gcn-local-stm --out gcn.policy
  kg-memory train --world generated:10000..10500 --method gradient-joint --out rooms.policy --resume", settings_help()))]
pub(super) struct Train {
    #[command(flatten)]
    source: SourceFlags,
    /// The world or log to test on [default: fresh episodes of the worlds, or the log's last fifth]
    #[arg(long, value_name = "SOURCE")]
    test: Option<String>,
    /// gradient, gradient-joint, lstm, transformer, or an encoder and a mode such as gcn-local-stm
    #[arg(long, value_name = "ROW", default_value_t)]
    method: Method,
    /// Fixes the whole run
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// The policy file to write. While training, FILE.checkpoint is kept beside it
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The budget, in DQN steps; the gradient methods scale theirs with it [default: 20000]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Change a setting (see below); may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Go on from the checkpoint, if there is one
    #[arg(long)]
    resume: bool,
    /// Replace a finished policy, or a checkpoint that is not resumed
    #[arg(long, alias = "overwrite")]
    force: bool,
    #[command(flatten)]
    memory: MemoryFlags,
    #[command(flatten)]
    logs: LogFlags,
}

impl Train {
    pub fn run(self, json: bool) -> Result<()> {
        let settings = settings(self.steps, &self.memory.as_sets().chain(self.set.clone()).collect::<Vec<_>>())?;
        let (out, checkpoint) = (self.out.display(), self.checkpoint());
        ensure!(
            !self.out.is_dir() && !out.to_string().ends_with('/'),
            "{out} is a folder; --out names the policy file"
        );
        self.source.check_outputs(self.test.as_deref().map(Path::new), [self.out.clone(), checkpoint.clone()])?;
        let _claim = disk::Claim::new(&self.out)?;
        ensure!(self.force || !self.out.exists(), "{out} exists; pass --force to replace it, or choose another --out");
        ensure!(
            self.force || self.resume || !checkpoint.exists(),
            "{} holds an unfinished run; pass --resume to go on with it, or --force to start afresh",
            checkpoint.display()
        );
        match self.source.split(&self.logs, self.test.as_deref())? {
            AnySplit::Worlds(split) => self.train(&split, &settings, json),
            AnySplit::Logs(split) => self.train(&split, &settings, json),
        }
    }

    fn checkpoint(&self) -> PathBuf {
        let mut path = self.out.clone().into_os_string();
        path.push(".checkpoint");
        path.into()
    }

    fn train<E: Environment>(&self, split: &Split<E>, settings: &Settings, json: bool) -> Result<()> {
        let (task, checkpoint) = (split.task(Protocol::new(vec![self.seed], 5)?)?, self.checkpoint());
        let mut trainer = task.trainer(self.method, settings, self.seed)?;
        if self.resume && checkpoint.exists() {
            trainer.resume(&checkpoint)?;
            note(format_args!("Resuming at update {}.", trainer.updates()));
        } else if self.resume {
            note("There is no checkpoint, so training starts afresh.");
        }
        // Failing to catch Ctrl-C loses only the work since the last checkpoint.
        let _ = ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
        });
        let survey = Survey::of(task.train);
        note(format_args!(
            "Training {} on {} steps with {:.1} facts per step and {} questions. Budget: {}.",
            self.method,
            survey.steps,
            survey.facts_per_step(),
            survey.questions,
            trainer.budget()
        ));

        work(&mut trainer, &checkpoint)?;
        let policy = trainer.policy();
        policy.save(&self.out)?;
        if checkpoint.exists() {
            std::fs::remove_file(&checkpoint).map_err(Error::io(&checkpoint))?;
        }
        // From here on there is nothing to save, so Ctrl-C may end the process at once.
        INTERRUPTED.store(true, Ordering::Relaxed);
        self.report(&task, &policy, &split.held_out, json)
    }

    fn report<E: Environment>(&self, task: &Task<'_, E>, policy: &Policy, held_out: &str, json: bool) -> Result<()> {
        let score = |envs, seeds, transfer: &Transfer| {
            Score::of_one_agent(&[Played::new(envs, seeds, || player(transfer, policy.memory()))])
        };
        let rows = [policy.clone().into()].into_iter().chain(Rule::ALL.iter().map(|&rule| Transfer::from(rule)));
        let scores: Vec<_> =
            rows.map(|transfer| (transfer.name(), score(task.test, task.fresh.clone(), &transfer))).collect();
        let seen = score(task.train, task.protocol.episodes_of(self.seed), &policy.clone().into());
        if json {
            return say(json!({
                "policy": self.out.to_string_lossy(),
                "parameters": policy.parameters(),
                "settings": settings_json(policy.settings()),
                "held_out_data": held_out,
                "held_out": scores[0].1,
                "rules": scores[1..].iter().map(|(name, score)| (name.clone(), json!(score))).collect::<Map<_, _>>(),
                "on_training_data": seen,
            }));
        }
        // One run has no spread.
        let line =
            |name: &str, score: &Score| say(format_args!("  {name:<18} {}", describe(score).replace(" ± 0.000", "")));
        say(format_args!("Wrote {} ({} parameters).\nHeld out: {held_out}", self.out.display(), policy.parameters()))?;
        scores.iter().try_for_each(|(name, score)| line(name, score))?;
        say("On training data, which flatters the policy")?;
        line(&scores[0].0, &seen)
    }
}

/// Trains to the end, with a checkpoint now and then. On Ctrl-C it writes one and exits.
fn work<E: Environment>(trainer: &mut Trainer<'_, E>, checkpoint: &Path) -> Result<()> {
    let (progress, mut due) = (Progress::new("training"), Instant::now() + CHECKPOINT_EVERY);
    while !trainer.is_done() {
        trainer.step()?;
        progress.set(trainer.updates() as f64 / trainer.budget().updates as f64);
        let (now, interrupted) = (Instant::now(), INTERRUPTED.load(Ordering::Relaxed));
        if interrupted || now >= due {
            trainer.save(checkpoint)?;
            due = Instant::now() + CHECKPOINT_EVERY.max(WORK_PER_WRITE * now.elapsed());
        }
        if interrupted {
            drop(progress);
            note(format_args!("Stopped at update {}. Run the same command with --resume to go on.", trainer.updates()));
            return Err(Error::Interrupted);
        }
    }
    Ok(())
}
