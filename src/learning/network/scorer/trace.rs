//! The random choices of a policy in training, recorded for the gradient.

use rand::Rng;
use rand_pcg::Pcg64Mcg;

use crate::fact::{Fact, Question};
use crate::nn::Bags;

/// A draw whose outcome was this close to certain teaches nothing, and is not recorded.
const SETTLED: f32 = 0.002;
/// The logit of `1 - SETTLED`.
const SETTLED_LOGIT: f32 = 6.212_606;

/// A coin that decided whether a fact is kept, or an entry stays.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Draw {
    pub step: u32,
    pub fact: Fact,
    /// The log-odds of keeping.
    pub logit: f32,
    /// The sigmoid of `logit`.
    pub probability: f32,
    pub kept: bool,
}

impl Draw {
    pub fn new(step: u64, fact: Fact, logit: f32, kept: bool) -> Self {
        Self { step: step as u32, fact, logit, probability: 1.0 / (1.0 + libm::expf(-logit)), kept }
    }

    /// A logit that is not finite is never settled, so that the trainer stops on it.
    fn is_settled(&self) -> bool {
        let of_outcome = if self.kept { self.probability } else { 1.0 - self.probability };
        of_outcome >= 1.0 - SETTLED && self.logit.is_finite()
    }
}

/// One of the moves that were open at a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OpenMove {
    pub step: u32,
    pub probability: f32,
    pub taken: bool,
}

/// `exp(value - top)`, held above 0 so that its logarithm is finite.
pub(crate) fn relative_exp(value: f32, top: f32) -> f32 {
    libm::expf((value - top).max(-30.0))
}

/// Turns values into their probabilities, none of which is 0.
fn softmax(values: &mut [f32]) {
    let top = values.iter().copied().fold(f32::MIN, f32::max);
    values.iter_mut().for_each(|value| *value = relative_exp(*value, top));
    let total: f32 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= total);
}

/// An entry, or a guess, that competed to answer a question.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ranked {
    pub step: u32,
    pub fact: Fact,
    pub value: f32,
    /// On the first candidate of a ranking: the question that it and those after it compete for.
    pub opens: Option<Question>,
}

/// The values that one network gave in an episode, each with the bag that it came from.
#[derive(Clone, Debug)]
pub(crate) struct Trace<T> {
    pub items: Vec<T>,
    pub bags: Bags,
}

impl<T> Default for Trace<T> {
    fn default() -> Self {
        Self { items: Vec::new(), bags: Bags::default() }
    }
}

impl<T> Trace<T> {
    #[inline]
    pub fn push(&mut self, item: T, bag: &[u16]) {
        self.items.push(item);
        self.bags.push(bag);
    }

    fn clear(&mut self) {
        self.items.clear();
        self.bags.clear();
    }
}

/// An entry that might be evicted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contender {
    pub fact: Fact,
    /// Its place among the contenders as they were described.
    pub index: usize,
    pub serial: u64,
    pub value: f32,
    /// The value, with noise in training.
    pub drawn: f32,
}

/// Puts the `excess` lowest first, in order. Of equal values, the older entry is lower.
pub(crate) fn lowest_first(contenders: &mut [Contender], excess: usize) {
    let order = |a: &Contender, b: &Contender| a.drawn.total_cmp(&b.drawn).then(a.serial.cmp(&b.serial));
    if excess < contenders.len() {
        contenders.select_nth_unstable_by(excess, order);
    }
    contenders[..excess].sort_unstable_by(order);
}

/// What a curator needs in training, when it draws its decisions and records them.
#[derive(Clone, Debug)]
pub(crate) struct Sampling {
    rng: Pcg64Mcg,
    pub transfers: Trace<Draw>,
    pub evictions: Trace<Draw>,
    pub rankings: Trace<Ranked>,
    pub moves: Trace<OpenMove>,
    pub guesses: Trace<Ranked>,
    /// Whether rankings are recorded and guesses are made.
    pub supervised: bool,
    probabilities: Vec<f32>,
}

impl Default for Sampling {
    fn default() -> Self {
        let (transfers, evictions, rankings, moves, guesses, probabilities) = Default::default();
        Self { rng: Pcg64Mcg::new(0), transfers, evictions, rankings, moves, guesses, supervised: true, probabilities }
    }
}

impl Sampling {
    /// Forgets the last episode, and draws from `rng` from now on.
    pub fn restart(&mut self, rng: Pcg64Mcg) {
        self.rng = rng;
        self.transfers.clear();
        self.evictions.clear();
        self.rankings.clear();
        self.moves.clear();
        self.guesses.clear();
    }

    /// Draws the index of one of the open moves from the softmax of their values.
    pub fn draw_move(&mut self, step: u64, values: impl Iterator<Item = f32>, bags: &Bags) -> usize {
        let probabilities = &mut self.probabilities;
        probabilities.clear();
        probabilities.extend(values);
        softmax(probabilities);
        let mut left: f32 = self.rng.random();
        let is_reached = |probability: &f32| {
            left -= probability;
            left < 0.0
        };
        let taken = probabilities.iter().position(is_reached).unwrap_or(probabilities.len() - 1);
        if probabilities[taken] < 1.0 - SETTLED {
            for (i, &probability) in probabilities.iter().enumerate() {
                self.moves.push(OpenMove { step: step as u32, probability, taken: i == taken }, bags.get(i));
            }
        }
        taken
    }

    /// Keeps a fact with the probability `σ(value)`.
    #[inline]
    pub fn draw_transfer(&mut self, step: u64, fact: Fact, value: f32, bag: &[u16]) -> bool {
        let mut draw = Draw::new(step, fact, value, true);
        draw.kept = self.rng.random::<f32>() < draw.probability;
        if !draw.is_settled() {
            self.transfers.push(draw, bag);
        }
        draw.kept
    }

    /// Adds logistic noise to each value, and puts the `excess` lowest first.
    ///
    /// Given the others' noise, an entry stays exactly when its own lifts it over the nearest entry
    /// on the other side. So its fate is a coin with the logit `value - that bar`, like a transfer.
    pub fn draw_evictions(&mut self, step: u64, contenders: &mut [Contender], excess: usize, bags: &Bags) {
        for contender in &mut *contenders {
            let uniform: f32 = self.rng.sample(rand::distr::Open01);
            contender.drawn = contender.value + libm::logf(uniform / (1.0 - uniform));
        }
        lowest_first(contenders, excess);
        let (evicted, spared) = contenders.split_at(excess);
        let (Some(last_evicted), Some(first_spared)) = (evicted.last(), spared.first()) else { return };
        for (side, bar, kept) in [(evicted, first_spared.drawn, false), (spared, last_evicted.drawn, true)] {
            // Most are far above the bar, which this tells without an exponential.
            for contender in side.iter().filter(|contender| !kept || contender.value - bar < SETTLED_LOGIT) {
                let draw = Draw::new(step, contender.fact, contender.value - bar, kept);
                if !draw.is_settled() {
                    self.evictions.push(draw, bags.get(contender.index));
                }
            }
        }
    }
}
