//! What the built-in learners have in common: Adam's settings, the discount, and weights in checkpoints.

use crate::Result;
use crate::codec::Parts;
use crate::nn::{Layout, Params, SavedTensor};
use crate::setting::SettingsReader;

#[derive(Clone, Copy, Debug)]
pub(super) struct Descent {
    pub rate: f64,
    pub discount: f64,
    pub clip: f64,
}

impl Descent {
    pub fn read(settings: &mut SettingsReader<'_>, rate: f64, discount: f64) -> Result<Self> {
        Ok(Self {
            rate: settings.positive("learning-rate", rate, "Adam's rate")?,
            discount: settings.within("discount", discount, 0.0..=1.0, "discount for each step")?,
            clip: settings.positive("clip", 10.0, "limit on the gradient's norm")?,
        })
    }
}

/// Falls from 1 to 0 as `progress` goes from `start` to `end`.
pub(super) fn linear_decay(progress: f64, start: f64, end: f64) -> f64 {
    ((end - progress) / (end - start)).clamp(0.0, 1.0)
}

pub(super) fn take_params(parts: &mut Parts, name: &str, layout: &Layout) -> Result<Params<f32>> {
    layout.import(&parts.take::<Vec<SavedTensor>>(name)?)
}
