//! The replay: a ring of transitions over one array of words that holds each state once.

use std::borrow::Cow;

use rand::Rng;
use serde::{Deserialize, Serialize};

/// One step of experience.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transition<'a> {
    pub state: &'a [u32],
    pub actions: &'a [u32],
    pub reward: f32,
    pub next: &'a [u32],
    pub done: bool,
}

/// The state, the actions and the next state lie end to end from `start`, which counts from the
/// first word ever stored. The next transition begins at that next state. Checkpoints hold these,
/// so the fields are frozen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Packed {
    start: usize,
    lengths: [u32; 3],
    reward: f32,
    done: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Replay {
    capacity: usize,
    slots: Vec<Packed>,
    /// The slot to overwrite next, once the ring is full.
    oldest: usize,
    words: Vec<u32>,
    /// Words dropped from the front so far.
    dropped: usize,
    /// The latest step, which waits for its next state.
    pending: Option<Packed>,
}

/// A replay as checkpoints hold it.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedReplay<'a> {
    capacity: usize,
    slots: Cow<'a, [Packed]>,
    oldest: usize,
    words: Cow<'a, [u32]>,
    dropped: usize,
    pending: Option<Packed>,
}

impl Replay {
    pub fn saved(&self) -> SavedReplay<'_> {
        let Self { capacity, ref slots, oldest, ref words, dropped, pending } = *self;
        SavedReplay { capacity, slots: slots.into(), oldest, words: words.into(), dropped, pending }
    }

    pub fn restored(SavedReplay { capacity, slots, oldest, words, dropped, pending }: SavedReplay<'_>) -> Self {
        Self { capacity, slots: slots.into(), oldest, words: words.into(), dropped, pending }
    }

    pub fn new(capacity: usize) -> Self {
        Self { capacity, slots: Vec::new(), oldest: 0, words: Vec::new(), dropped: 0, pending: None }
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Takes, in one go, the space that a full replay of states like those so far will need.
    pub fn reserve(&mut self) {
        let words = self.words.len() / self.len().max(1) + 1;
        self.words.reserve((2 * words * self.capacity).saturating_sub(self.words.len()));
        self.slots.reserve(self.capacity - self.len());
    }

    /// Records a step. Its state completes the step before it in the same episode.
    pub fn push(&mut self, state: &[u32], actions: &[u32], reward: f32) {
        let start = self.append(state, false);
        self.words.extend_from_slice(actions);
        self.pending =
            Some(Packed { start, lengths: [state.len() as u32, actions.len() as u32, 0], reward, done: false });
    }

    /// Completes an episode's last step with the final observation. Nothing follows a `terminal` one.
    pub fn finish(&mut self, last: &[u32], terminal: bool) {
        self.append(last, terminal);
    }

    fn append(&mut self, state: &[u32], done: bool) -> usize {
        if let Some(Packed { start, lengths: [first, actions, _], reward, .. }) = self.pending.take() {
            let slot = Packed { start, lengths: [first, actions, state.len() as u32], reward, done };
            if self.slots.len() < self.capacity {
                self.slots.push(slot);
            } else {
                self.slots[self.oldest] = slot;
                self.oldest = (self.oldest + 1) % self.capacity;
                let unused = self.slots[self.oldest].start - self.dropped;
                if unused > self.words.len() / 8 {
                    self.words.drain(..unused);
                    self.dropped += unused;
                }
            }
        }
        self.words.extend_from_slice(state);
        self.dropped + self.words.len() - state.len()
    }

    #[inline]
    pub fn get(&self, index: u32) -> Transition<'_> {
        let Packed { start, lengths, reward, done } = self.slots[index as usize];
        let (state, rest) = self.words[start - self.dropped..].split_at(lengths[0] as usize);
        let (actions, rest) = rest.split_at(lengths[1] as usize);
        Transition { state, actions, reward, next: &rest[..lengths[2] as usize], done }
    }

    /// Fills `picks` with `count` distinct indices, by Floyd's algorithm.
    pub fn sample(&self, count: usize, rng: &mut impl Rng, picks: &mut Vec<u32>) {
        picks.clear();
        for top in (self.len() - count) as u32..self.len() as u32 {
            let drawn = rng.random_range(0..=top);
            picks.push(if picks.contains(&drawn) { top } else { drawn });
        }
        // Reading every pick now lets their cache misses overlap, instead of coming one by one.
        let ends =
            picks.iter().map(|&index| self.get(index)).map(|t| t.state[0] ^ t.next[0] ^ t.next[t.next.len() - 1]);
        std::hint::black_box(ends.fold(0, |all, word| all ^ word));
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn a_full_ring_holds_the_latest_transitions_and_never_joins_two_episodes() {
        let mut replay = Replay::new(7);
        for step in 0..1000 {
            replay.push(&vec![step; 1 + step as usize % 3], &[step + 1], step as f32);
            if step % 5 == 4 {
                replay.finish(&[u32::MAX], true);
            }
        }
        let mut picks = Vec::new();
        replay.sample(7, &mut rand_pcg::Pcg64Mcg::seed_from_u64(0), &mut picks);
        let mut steps: Vec<u32> = picks.iter().map(|&index| replay.get(index).state[0]).collect();
        steps.sort();
        assert_eq!(steps, [993, 994, 995, 996, 997, 998, 999]);
        for Transition { state, actions, reward, next, done } in picks.iter().map(|&index| replay.get(index)) {
            let step = state[0];
            assert_eq!((actions, reward, done), (&[step + 1][..], step as f32, step % 5 == 4));
            assert_eq!(next[0], if done { u32::MAX } else { step + 1 });
        }
        assert!(replay.words.len() < 40);
    }
}
