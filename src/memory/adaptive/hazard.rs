//! A survival model of the time until a key is next asked for.
//!
//! A **spell** runs from one event of a key to its next, and its **age** is the ticks since it began. The **hazard**
//! is the rate at which spells of some age end in a request. It is constant within each of 16 buckets of age:
//!
//! ```text
//! hazard[b] = 2^z[b] / end[b]        z = the sum of one row of weights for each feature
//! ```
//!
//! With no weights, each bucket after the first ends about a quarter of the spells that reach it. That is hopeful on
//! purpose: an age that no spell has reached looks worth waiting for, so a loop's first pass is kept until its second.

use std::hint::select_unpredictable;

use super::table::{KeyState, ONE_REQUEST, Ticks};
use crate::error::ensure;
use crate::memory::nn::lanes::Lanes;
use crate::memory::nn::level::kernel;
use crate::memory::nn::matrix::{Block, LANES};
use crate::nn::{Real, SavedTensor};
use crate::{Error, Result};

/// The first bucket ends at a tick for this many entries, as little is evicted younger. Each of the others is half
/// an octave wide, which tells a loop that fits from one that does not, so the last ends at about 45 ticks an entry.
const ENTRIES_PER_TICK: usize = 4;
/// AdaGrad's step, in octaves of hazard.
const LEARNING_RATE: f64 = 0.3;
/// The least of AdaGrad's sums, so that a sliver of exposure does not take a whole step.
const DAMPING: f64 = 1.0;
/// What those sums lose at each step, so that a row can always follow a change of workload.
const FORGETTING: f64 = 0.003;
/// The share of a bucket's gradient that each of its neighbours also takes, as hazards are smooth in age.
const SMOOTHING: f64 = 0.35;
/// The greatest `z`. A spell is by then all but sure to end in the bucket, and no product overflows.
const MAX_LOG_HAZARD: f64 = 5.0;
/// One spell counts as this many expected requests at most in a bucket, so that an outlier cannot stall AdaGrad.
const MAX_EXPECTED: f64 = 4.0;
/// The most keys that one call of [`gittins`] takes.
pub(super) const BATCH: usize = 8;

/// A feature that is a span of time has a row for each bucket, and one for "never".
const SPAN_ROWS: usize = LANES + 1;
/// The count of requests has a row for each octave, from none to 64 and more.
const COUNT_ROWS: usize = 8;
/// Relations are hashed into this many rows, in two ways, so that two of them seldom share both.
const RELATION_ROWS: usize = 32;
// The first row of each feature.
const GAP: usize = 0;
const PREVIOUS_GAP: usize = GAP + SPAN_ROWS;
const SINCE_REQUEST: usize = PREVIOUS_GAP + SPAN_ROWS;
const COUNT: usize = SINCE_REQUEST + SPAN_ROWS;
const RELATION: usize = COUNT + COUNT_ROWS;
const RELATION_UNASKED: usize = RELATION + RELATION_ROWS;
const RELATION_ASKED: usize = RELATION_UNASKED + RELATION_ROWS;
/// The row of keys whose last event was a request, in place of one of [`SINCE_REQUEST`].
const REQUESTED: usize = RELATION_ASKED + RELATION_ROWS;
/// The row of keys with no gap yet, in place of [`PERIOD`].
const NO_PERIOD: usize = REQUESTED + 1;
/// Two rows that are read from an offset, so that a weight stands for a ratio of the age to the last gap. What one
/// periodic key teaches then holds for every period.
const PERIOD: usize = NO_PERIOD + 1;
pub(crate) const WEIGHTS: usize = (PERIOD + 2) * LANES;

/// The names in a file of the weights, of AdaGrad's sums and of the scale.
const TENSORS: [&str; 3] = ["adaptive.hazard", "adaptive.squares", "adaptive.scale"];
const MISFIT: &str = "its adaptive policy has the wrong weights";

/// Where each of a spell's rows starts among the weights.
pub(super) type FeatureRows = [usize; 7];

/// Part of a spell: the ages that it passed through, and whether a request ended it there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exposure<T> {
    pub from: T,
    pub to: T,
    pub requested: bool,
}

/// All that a policy learns beyond any one key. A policy trained in advance is one of these.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct HazardModel<T = f32> {
    /// The half octave at which the first bucket ends.
    scale: u8,
    /// Where each bucket ends, in ticks.
    pub(super) ends: [T; LANES],
    /// For each span of time: its bucket, or one more than the last for "never".
    span_rows: [u8; 256],
    pub(super) weights: Vec<T>,
    /// AdaGrad's sum of squared gradients for each weight.
    squares: Vec<T>,
}

impl<T: Real> Default for HazardModel<T> {
    fn default() -> Self {
        let scale = Self::scale_for(0);
        let zeros = vec![T::default(); WEIGHTS];
        Self { scale, ends: bucket_ends(scale), span_rows: span_rows(scale), weights: zeros.clone(), squares: zeros }
    }
}

fn bucket_ends<T: Real>(scale: u8) -> [T; LANES] {
    std::array::from_fn(|bucket| T::of(Ticks::from_half_octave(scale + bucket as u8).ticks().into()))
}

fn span_rows(scale: u8) -> [u8; 256] {
    std::array::from_fn(|span| match Ticks(span as u8) {
        Ticks::NEVER => LANES as u8,
        span => (span.half_octave() + 1).saturating_sub(scale).min(LANES as u8 - 1),
    })
}

impl<T: Real> HazardModel<T> {
    fn scale_for(entries: usize) -> u8 {
        let greatest = Ticks::of(Ticks::MAX_TICKS).half_octave() - LANES as u8;
        Ticks::of((entries / ENTRIES_PER_TICK).clamp(1, Ticks::MAX_TICKS as usize) as u32).half_octave().min(greatest)
    }

    /// Moves the buckets up as entries arrive, and down if the capacity shrinks. Each weight stays with its age.
    pub(super) fn resize(&mut self, entries: usize, capacity: usize) {
        let scale = self.scale.max(Self::scale_for(entries)).min(Self::scale_for(capacity));
        if scale == self.scale {
            return;
        }
        let shift = isize::from(scale) - isize::from(self.scale);
        for values in [&mut self.weights, &mut self.squares] {
            let (rows, _) = values[..PERIOD * LANES].as_chunks_mut::<LANES>();
            rows.iter_mut().for_each(|row| shift_down(row, shift));
            for feature in [GAP, PREVIOUS_GAP, SINCE_REQUEST] {
                shift_down(&mut rows[feature..feature + LANES], shift);
            }
        }
        self.scale = scale;
        self.ends = bucket_ends(scale);
        self.span_rows = span_rows(scale);
    }

    /// The rows that describe a key's current spell.
    #[inline(always)]
    pub(super) fn features(&self, record: &KeyState) -> FeatureRows {
        // Which case holds is hard to predict, so none of them branches.
        let bucket = |span: Ticks| usize::from(self.span_rows[usize::from(span.0)]);
        let gap = bucket(record.gap);
        let has_gap = record.gap != Ticks::NEVER;
        let count_octave = (u32::from(record.count) / (ONE_REQUEST as u32 / 2) + 1).ilog2() as usize;
        let since_request = SINCE_REQUEST + bucket(record.since_request);
        // A relation has one row for keys never asked for, one for those asked for once, and one for the rest.
        let by_requests = select_unpredictable(record.was_requested(), RELATION_ASKED, RELATION_UNASKED);
        [
            (GAP + gap) * LANES,
            (PREVIOUS_GAP + bucket(record.previous_gap)) * LANES,
            select_unpredictable(record.since_request == Ticks::ZERO, REQUESTED, since_request) * LANES,
            (COUNT + count_octave.min(COUNT_ROWS - 1)) * LANES,
            (RELATION + usize::from(record.relation) % RELATION_ROWS) * LANES,
            (by_requests + (second_hash(record.relation) ^ usize::from(has_gap))) * LANES,
            select_unpredictable(has_gap, (PERIOD + 1) * LANES - gap, NO_PERIOD * LANES),
        ]
    }

    /// `hazard[b] end[b]`.
    #[inline(always)]
    fn scaled_hazards<L: Lanes<T>>(&self, l: L, features: &FeatureRows) -> L::V {
        let mut z = l.of(0.0);
        for &start in features {
            z = z + load(l, &self.weights, start);
        }
        l.exp2(l.min(z, l.of(MAX_LOG_HAZARD)))
    }

    /// Where each bucket starts, and where it ends.
    #[inline(always)]
    fn edges<L: Lanes<T>>(&self, l: L) -> [L::V; 2] {
        let ends = l.load(&Block(self.ends));
        [l.slide::<15>(l.of(0.0), ends), ends]
    }

    /// The gradient of the piecewise-exponential likelihood, with `t[b]` the ticks spent in a bucket and `y[b]` 1 where
    /// a request fell:
    ///
    /// ```text
    /// loss = Σ hazard[b] t[b] − y[b] ln hazard[b]        ∂loss / ∂ln hazard[b] = hazard[b] t[b] − y[b]
    /// ```
    #[inline(always)]
    pub(super) fn gradient<L: Lanes<T>>(&self, l: L, features: &FeatureRows, exposure: Exposure<T>) -> L::V {
        let [starts, ends] = self.edges(l);
        let to = l.splat(exposure.to);
        let ticks = l.max(l.min(ends, to) - l.max(starts, l.splat(exposure.from)), l.of(0.0));
        let requests = l.of(f64::from(u8::from(exposure.requested)));
        let observed = l.where_greater(to, starts, requests) - l.where_greater(to, ends, requests);
        l.min(self.scaled_hazards(l, features) * ticks / ends, l.of(MAX_EXPECTED)) - observed
    }
}

impl HazardModel {
    /// The model as files hold it.
    pub fn tensors(&self) -> Vec<SavedTensor> {
        let rows = |name: &str, values: &[f32]| SavedTensor {
            name: name.into(),
            shape: [WEIGHTS / LANES, LANES],
            values: values.into(),
        };
        let scale = SavedTensor::vector(TENSORS[2], vec![self.scale.into()]);
        vec![rows(TENSORS[0], &self.weights), rows(TENSORS[1], &self.squares), scale]
    }

    pub fn from_tensors(tensors: &[SavedTensor]) -> Result<Self> {
        let [weights, squares, scale] = tensors else { return Err(Error::Invalid(MISFIT.into())) };
        let is_whole =
            |tensor: &SavedTensor| tensor.values.len() == WEIGHTS && tensor.values.iter().all(|x| x.is_finite());
        ensure!(
            tensors.iter().map(|tensor| &tensor.name).eq(TENSORS) && is_whole(weights) && is_whole(squares),
            "{MISFIT}"
        );
        let scale = (scale.values.iter().sum::<f32>() as u8).min(Self::scale_for(usize::MAX));
        Ok(Self {
            scale,
            ends: bucket_ends(scale),
            span_rows: span_rows(scale),
            weights: weights.values.clone(),
            squares: squares.values.clone(),
        })
    }

    /// Expects the new facts of each hashed relation to be asked for this often, and others seldom, until it learns better.
    pub fn expect(&mut self, requests_per_fact: impl Iterator<Item = (u8, f32)>) {
        // A count is only a hint, so it moves the hazard by a few octaves at most.
        let (least, most) = (-4.0, 1.0);
        let rows = &mut self.weights.as_chunks_mut::<LANES>().0[RELATION_UNASKED..][..RELATION_ROWS];
        rows.fill([least; LANES]);
        for (relation, rate) in requests_per_fact {
            let row = &mut rows[second_hash(relation)];
            *row = [libm::log2f(rate).min(most).max(row[0]); LANES];
        }
    }
}

/// The high bits of a relation's hash, where its first row is chosen by the low ones.
fn second_hash(relation: u8) -> usize {
    (usize::from(relation) * RELATION_ROWS) >> u8::BITS
}

/// Moves each item `shift` places towards the front, with defaults where nothing arrives.
fn shift_down<I: Copy + Default>(items: &mut [I], shift: isize) {
    let before = items.to_vec();
    for (at, item) in items.iter_mut().enumerate() {
        *item = before.get(at.wrapping_add_signed(shift)).copied().unwrap_or_default();
    }
}

#[inline(always)]
fn load<T: Real, L: Lanes<T>>(l: L, values: &[T], start: usize) -> L::V {
    l.load(&Block(values[start..start + LANES].try_into().expect("the range is one row")))
}

kernel! {
    /// One step of AdaGrad on the likelihood of part of a spell.
    pub(super) fn learn(l, model: &mut HazardModel<T>, record: &KeyState, exposure: Exposure<T>) {
        let features = model.features(record);
        let zero = l.of(0.0);
        let own = model.gradient(l, &features, exposure);
        let gradient = own + (l.slide::<15>(zero, own) + l.slide::<1>(own, zero)) * l.of(SMOOTHING);
        for start in features {
            let faded = l.max(load(l, &model.squares, start) * l.of(1.0 - FORGETTING), l.of(DAMPING));
            let squares = faded + gradient * gradient;
            let weights = load(l, &model.weights, start) - gradient * l.of(LEARNING_RATE) / l.sqrt(squares);
            model.squares[start..][..LANES].copy_from_slice(&l.block(squares).0);
            model.weights[start..][..LANES].copy_from_slice(&l.block(weights).0);
        }
    }
}

kernel! {
    /// The Gittins index of each key's spell: the most requests for each tick held that it can earn, if it is given
    /// up at the best moment (as in LHD, Beckmann et al., 2018).
    ///
    /// Let `x = hazard[b] t[b]` for the ticks left of a bucket, and `eˣ ≈ 1 + x + x²/2`. A spell outlasts bucket `b`
    /// with chance `1 / inverse[b]`, and until then is held for `held[b] / inverse[b]` ticks on average:
    ///
    /// ```text
    /// inverse[b] = inverse[b − 1] eˣ        held[b] = held[b − 1] eˣ + t[b] (eˣ − 1) / x
    /// index = max over b of (inverse[b] − 1) / held[b]
    /// ```
    pub(super) fn gittins(l, model: &HazardModel<T>, records: &[KeyState], now: u32, indices: &mut [T; BATCH]) {
        let zero = l.of(0.0);
        let one = l.of(1.0);
        let [starts, ends] = model.edges(l);
        let per_end = one / ends;
        let last_start = model.ends[LANES - 2];
        let mut hazards = [zero; BATCH];
        for (hazards, record) in hazards.iter_mut().zip(records) {
            *hazards = model.scaled_hazards(l, &model.features(record)) * per_end;
        }
        for ((record, &hazards), index) in records.iter().zip(&hazards).zip(indices) {
            let age = T::of(record.age(now).into());
            let ticks = l.max(ends - l.max(starts, l.min(l.splat(age), l.splat(last_start))), zero);
            let x = hazards * ticks;
            let growth = x * l.of(0.5) + one;
            // Four doubling steps solve both recurrences in all the lanes.
            let scan = [x * growth + one, ticks * growth];
            let scan = scan_step::<15, T, _>(l, scan);
            let scan = scan_step::<14, T, _>(l, scan);
            let scan = scan_step::<12, T, _>(l, scan);
            let [inverse, held] = scan_step::<8, T, _>(l, scan);
            // Nothing is held for less than a tick.
            *index = l.greatest((inverse - one) / (held + inverse));
            if age > last_start {
                // Beyond the buckets the index falls as 1 / age, as the hazard does where nothing has been learned.
                *index = *index * last_start / age;
            }
        }
    }
}

/// Joins each lane's run of buckets to the run that ends `16 − N` lanes before it.
#[inline(always)]
fn scan_step<const N: usize, T: Real, L: Lanes<T>>(l: L, [inverse, held]: [L::V; 2]) -> [L::V; 2] {
    [inverse * l.slide::<N>(l.of(1.0), inverse), inverse * l.slide::<N>(l.of(0.0), held) + held]
}
