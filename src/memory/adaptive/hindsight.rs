//! Samples that wait for their label: how often the fact was asked for afterwards, stored or not.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::demand::{Demand, Description, FEATURES, Subject};
use super::sketch::{SLOW, fade};
use super::usefulness::{HORIZON, Sampler};

/// Files hold these, so the fields are frozen, and a further feature needs a part of its own.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Sample {
    subject: Subject,
    levels: [u8; 7],
    terms: [f32; 3],
    slow: f32,
    time: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Hindsight {
    pub waiting: VecDeque<Sample>,
    pub pace: Sampler,
}

impl Hindsight {
    #[inline]
    pub fn push(&mut self, subject: Subject, Description { levels, terms, slow }: Description, demand: &Demand) {
        const { assert!(FEATURES.len() == 7) };
        self.waiting.push_back(Sample { subject, levels, terms, slow, time: demand.clock().now });
    }

    /// The next sample whose horizon has passed, with its requests in that time. A stretch in which
    /// nothing at all was asked says nothing of any one fact, and its samples are passed over.
    #[inline]
    pub fn next_labelled(&mut self, demand: &Demand) -> Option<(Description, f32)> {
        loop {
            let Sample { subject, levels, terms, slow, time } = *self.waiting.front()?;
            let waited = demand.clock().turns_since(time);
            if waited < HORIZON {
                return None;
            }
            self.waiting.pop_front();
            if demand.last_request.is_some_and(|last| demand.clock().turns_since(last as u32) <= waited) {
                // The count's rise over what it would have faded to, with the fading of the rise undone.
                let now = demand.of(subject);
                let rise = (now.counts[1] - slow * fade(waited / SLOW)).max(0.0) / fade(0.5 * waited / SLOW);
                let count = if now.idle <= waited { rise * HORIZON / waited } else { 0.0 };
                return Some((Description { levels, terms, slow }, count));
            }
        }
    }
}
