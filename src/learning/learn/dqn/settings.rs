//! The settings of DQN. The defaults are the paper's.

use crate::Result;
use crate::keyword::keywords;
use crate::learning::learn::descent::Descent;
use crate::learning::learn::settings::{MAX_STEPS, read_steps};
use crate::setting::SettingsReader;

keywords! {
    /// How the items of a state are paired with those of the next, for the TD target.
    pub(super) enum Matching as "matching" {
        /// In emitted order, which the environment has already shuffled once.
        Emitted = "emitted",
        /// By a new draw at each update.
        Shuffled = "shuffled",
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct DqnSettings {
    pub descent: Descent,
    pub batch: usize,
    pub warm_start: usize,
    pub replay: usize,
    pub target_every: u64,
    epsilon_start: f64,
    epsilon_end: f64,
    epsilon_decay: u64,
    pub matching: Matching,
    pub validate_every: u64,
    pub validation_episodes: u64,
}

impl DqnSettings {
    pub fn read(s: &mut SettingsReader<'_>) -> Result<Self> {
        let steps = read_steps(s)?;
        let descent = Descent::read(s, 1e-4, 0.95)?;
        let batch = s.within("batch", 32, 1..=4096, "transitions in an update")?;
        let most = MAX_STEPS as usize;
        let tenth = (steps as usize / 10).min(s.peek("replay").unwrap_or(most)).max(batch);
        let help = "transitions before the first update: steps / 10, and at least a batch";
        let warm_start = s.within("warm-start", tenth, batch..=most, help)?;
        let help = "transitions held: steps, and at least the warm start";
        let replay = s.within("replay", warm_start.max(steps as usize), warm_start..=most, help)?;
        let target_every =
            s.within("target-every", 50, 1..=MAX_STEPS, "updates between copies to the target network")?;
        let epsilon_start = s.within("epsilon-start", 1.0, 0.0..=1.0, "first exploration rate")?;
        Ok(Self {
            descent,
            batch,
            warm_start,
            replay,
            target_every,
            epsilon_start,
            epsilon_end: s.within("epsilon-end", 0.01, 0.0..=epsilon_start, "last exploration rate")?,
            epsilon_decay: s.get("epsilon-decay", steps / 2, "updates over which it falls: steps / 2")?,
            matching: s.get("matching", Matching::Emitted, "pairing of items across steps: emitted or shuffled")?,
            validate_every: s.get("validate-every", 1, "training episodes between validations, 0 for none")?,
            validation_episodes: s.within("validation-episodes", 5, 1..=1000, "episodes in a validation")?,
        })
    }

    /// The exploration rate after this many updates.
    pub fn epsilon(&self, updates: u64) -> f64 {
        let fallen = (updates as f64 / self.epsilon_decay.max(1) as f64).min(1.0);
        self.epsilon_start + (self.epsilon_end - self.epsilon_start) * fallen
    }
}
