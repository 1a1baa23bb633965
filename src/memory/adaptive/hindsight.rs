//! Samples that wait for their label: how often the fact was asked for afterwards, stored or not.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::demand::{Demand, Description, FEATURES, HORIZON, Subject};
use super::sketch::{SLOW, fade};
use crate::hash::mix;

/// Samples are taken at a rate that keeps this many waiting, and one more for each six places.
const LEAST_WAITING: usize = 64;
const MOST_PER_FACT: f32 = 4.0;
/// The most samples in one step of descent.
pub(super) const BATCH: usize = 8;

/// Files hold these, so the fields are frozen, and a further feature needs a part of its own.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Sample {
    subject: Subject,
    levels: [u8; 7],
    terms: [f32; 3],
    slow: f32,
    time: u32,
}

/// Says when to take samples.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pace {
    /// The samples that are due, with a fraction carried over.
    pub due: f32,
}

impl Pace {
    /// How many samples to take in a step of this many facts. It makes room for them among those `waiting`.
    #[inline]
    pub fn wanted<T>(&mut self, facts: usize, capacity: usize, waiting: &mut VecDeque<T>) -> usize {
        let most = LEAST_WAITING + capacity / 6;
        self.due += facts as f32 * (most as f32 / (HORIZON * capacity.max(1) as f32)).min(MOST_PER_FACT);
        let due = self.due as usize;
        self.due -= due as f32;
        let wanted = due.min(most.saturating_sub(waiting.len()));
        if waiting.len() + wanted > waiting.capacity() {
            // Doubling would overshoot the bound on the policy's size.
            waiting.reserve_exact(wanted.max(waiting.len()).min(most - waiting.len()));
        }
        wanted
    }

    /// `count` indices spread evenly below `len`, from a start that `seed` picks.
    #[inline]
    pub fn spread(count: usize, len: usize, seed: u64) -> impl Iterator<Item = usize> {
        let start = mix(seed) as u32 as usize;
        (0..count).filter_map(move |i| (start + i * len / count).checked_rem(len))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Hindsight {
    pub waiting: VecDeque<Sample>,
    pub pace: Pace,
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
