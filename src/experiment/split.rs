//! What to train on, and what to hold out.

use std::collections::HashSet;
use std::ops::Range;

use super::{FRESH, Protocol, Task};
use crate::Result;
use crate::error::ensure;
use crate::learning::agent::Survey;
use crate::learning::env::Environment;
use crate::learning::env::log::{Log, no_questions};

/// On a log the seed only breaks ties, so a few passes are enough.
const FRESH_PASSES: u64 = 5;

/// A source to train on, and data that training never sees. Each source comes with its name.
#[derive(Debug)]
pub struct Split<E> {
    train: Vec<E>,
    /// `None` to test on fresh episodes of the training environments.
    test: Option<Vec<E>>,
    fresh: Range<u64>,
    held_out: String,
}

impl<E: Environment> Split<E> {
    /// Holds out episodes with seeds that training does not use: of `test`, or else of `train` itself.
    pub fn of_episodes((name, train): (&str, Vec<E>), test: Option<(&str, Vec<E>)>) -> Self {
        let (test_name, test) = test.unzip();
        let mut held_out = format!("fresh episodes of {}", test_name.unwrap_or(name));
        let trained: HashSet<u64> = train.iter().map(E::digest).filter(|&digest| digest != 0).collect();
        let shared = test.iter().flatten().filter(|env| trained.contains(&env.digest())).count();
        if shared > 0 {
            held_out += &format!(", but {shared} of its worlds were trained on");
        }
        let episodes = (FRESH.end - FRESH.start).div_ceil(test.as_ref().unwrap_or(&train).len().max(1) as u64);
        Self { train, test, fresh: FRESH.start..FRESH.start + episodes, held_out }
    }

    /// The task of training on the one and scoring on the other. It is refused if either asks nothing.
    pub fn task(&self, protocol: Protocol) -> Result<Task<'_, E>> {
        let test = self.test.as_ref().unwrap_or(&self.train);
        let asks = |envs: &[E]| Survey::of(&envs[..envs.len().min(1)]).map(|survey| survey.questions > 0);
        if !asks(&self.train)? {
            return Err(no_questions(
                "the training data asks no questions, so there is nothing to learn from or to score",
            ));
        }
        ensure!(asks(test)?, "there are no questions in {}; give other data to test on", self.held_out);
        Ok(Task { train: &self.train, test, protocol, fresh: self.fresh.clone() })
    }

    /// The held-out data, in words. They say so if some of it was trained on.
    pub fn held_out(&self) -> &str {
        &self.held_out
    }

    /// Whether the held-out data is a source of its own, and not just other episodes.
    pub fn has_test_source(&self) -> bool {
        self.test.is_some()
    }
}

impl Split<Log> {
    /// Holds out `test`, or else the log's last fifth. What follows the training steps in time is
    /// scored after those have been played. A test log that mostly repeats `log` is refused.
    pub fn of_log((name, log): (&str, Log), test: Option<(&str, Log)>) -> Result<Self> {
        let shared = test.as_ref().map_or(0, |(_, test)| test.steps_shared_with(&log));
        let ((train, test), mut held_out) = match test {
            Some((name, test)) if test.follows(&log) && test.questions() == log.questions() => {
                let test = test.after(&log)?;
                ((log, test), format!("{name}, after the training log"))
            }
            Some((name, test)) => ((log, test), name.to_owned()),
            None => (log.hold_out()?, format!("the last fifth of {name}")),
        };
        let steps = test.steps().len();
        ensure!(
            2 * shared <= steps,
            "{shared} of the test log's {steps} steps are in the training log; give no test log to hold out its last fifth"
        );
        if shared > 0 {
            held_out += &format!(", but {shared} of its {steps} steps were trained on");
        }
        Ok(Self {
            train: vec![train],
            test: Some(vec![test]),
            fresh: FRESH.start..FRESH.start + FRESH_PASSES,
            held_out,
        })
    }
}
