//! Training on a split, and scoring on what it holds out.

use super::notes::note_excess_pins;
use super::{AnySplit, Player, Reading, Report, Source, Watch};
use crate::agent::Survey;
use crate::experiment::Protocol;
use crate::learn::{Settings, Trainer};
use crate::setting::value_of;
use crate::{Method, Policy, Result, Rule};

fn one_run(seed: u64) -> Result<Protocol> {
    Protocol::new(vec![seed], 5)
}

impl Source {
    /// Scores a policy that was trained on [this split](Self::split), beside the baselines.
    pub fn compare(&self, test: Option<&Self>, reading: &Reading, policy: Policy, watch: &dyn Watch) -> Result<Report> {
        let Player { transfer, .. } = Player::new(self, Some(policy.clone().into()), &[])?;
        let usage = reading.declarations.usage(transfer.is_adaptive(), policy.relations())?;
        let seed = value_of(policy.settings(), "seed").and_then(|seed| seed.parse().ok()).unwrap_or_default();
        self.split_as(test, reading, &usage, watch)?.report(policy, seed, &self.rules(), watch)
    }
}

impl AnySplit {
    /// The trainer of one run, with a note on whatever does not fit it.
    pub fn trainer(&self, method: Method, settings: &Settings, seed: u64, watch: &dyn Watch) -> Result<Trainer<'_>> {
        match self {
            Self::Worlds(split) => split.task(one_run(seed)?)?.trainer(method, settings, seed),
            Self::Logs(split) => {
                let task = split.task(one_run(seed)?)?;
                note_excess_pins(&task.train[0], settings.memory.capacity, watch);
                task.trainer(method, settings, seed)
            }
        }
    }

    /// Trains to the end.
    pub fn train(&self, method: Method, settings: &Settings, seed: u64, watch: &dyn Watch) -> Result<Policy> {
        let mut trainer = self.trainer(method, settings, seed, watch)?;
        while !trainer.is_done() {
            watch.progress(trainer.updates() as f64 / trainer.budget().updates as f64);
            trainer.step()?;
        }
        Ok(trainer.policy())
    }

    /// The size of the training data.
    pub(crate) fn survey(&self) -> Result<Survey> {
        match self {
            Self::Worlds(split) => Survey::of(split.task(Protocol::default())?.train),
            Self::Logs(split) => Survey::of(split.task(Protocol::default())?.train),
        }
    }

    /// Scores the policy that was trained here with this seed, beside `rules` and a log's baselines.
    pub fn report(&self, policy: Policy, seed: u64, rules: &[Rule], watch: &dyn Watch) -> Result<Report> {
        watch.progress(0.0);
        match self {
            Self::Worlds(split) => Ok(Report::new(&split.task(one_run(seed)?)?, policy, rules, split.held_out())),
            Self::Logs(split) => {
                let task = split.task(one_run(seed)?)?;
                let report = Report::new(&task, policy, rules, split.held_out());
                // The baselines take about two passes for each of those.
                watch.progress(1.0 / 3.0);
                report.compared(&task)
            }
        }
    }
}
