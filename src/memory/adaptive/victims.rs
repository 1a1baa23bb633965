//! Finding the least valued entries without valuing them all.

use serde::{Deserialize, Serialize};

use super::value::{Appraisal, Appraisals};
use crate::memory::View;

/// The entries that are sampled for each that must go.
const SAMPLES: usize = 5;
/// Fewer do if the last victim needed no sampling, as in a scan or a loop, or if the next is of negligible value.
const FEW_SAMPLES: usize = 1;
/// Under a bound in bytes, this many more are compared. Sizes spread the values widely, and age gives no hint of them.
const MANY_SAMPLES: usize = 32;
/// The least valued that were spared compete again at the next step, as they were valued.
const RUNNERS_UP: usize = 4;
/// A position may be empty, pinned or in the window, so this many are tried for each sample.
const TRIES: usize = 4;
/// 2³² over the golden ratio. Such steps cover the positions evenly, and never stay among neighbours.
const GOLDEN_STEP: u32 = 0x9e37_79b9;

/// Where the search for victims has got to. Files hold this, so the fields are frozen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct VictimSearch {
    /// The last position sampled, as a fraction of 2³² of the positions.
    cursor: u32,
    /// The serial number of the oldest entry at the last step.
    oldest: Option<u64>,
    /// Whether [`FEW_SAMPLES`] will do for the next victim.
    is_easy: bool,
    /// The least valued first.
    runners_up: Vec<RunnerUp>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct RunnerUp {
    value: f32,
    position: u32,
    serial: u64,
    /// Of its head and relation.
    key: u32,
}

impl VictimSearch {
    /// Forgets the runners-up whose value a request has changed: those with this key or, with none, all.
    #[inline]
    pub fn reprieve(&mut self, key: Option<u32>) {
        let is_changed = |runner_up: &RunnerUp| key.is_none_or(|key| key == runner_up.key);
        if self.runners_up.iter().any(is_changed) {
            self.runners_up.retain(|runner_up| !is_changed(runner_up));
        }
    }

    /// Has the next victim sought among as many samples as ever.
    pub fn expect_hard_choice(&mut self) {
        self.is_easy = false;
    }

    /// Adds `wanted` entries that may be evicted, from all over the memory.
    #[inline]
    pub fn sample<'a>(&mut self, view: &View<'a>, wanted: usize, candidates: &mut Appraisals<'a>) {
        let memory = view.memory;
        let evictable = |position| memory.at_position(position).filter(|entry| memory.may_evict(entry));
        if wanted >= memory.positions() {
            return candidates.extend((0..memory.positions() as u32).filter_map(evictable).map(Appraisal::from));
        }
        let enough = candidates.len() + wanted;
        for _ in 0..TRIES * wanted {
            self.cursor = self.cursor.wrapping_add(GOLDEN_STEP);
            if let Some(entry) = evictable(((u64::from(self.cursor) * memory.positions() as u64) >> u32::BITS) as u32) {
                candidates.push(entry.into());
                if candidates.len() == enough {
                    break;
                }
            }
        }
    }

    /// Adds the entries to compare when `excess` must go: a sample, and the oldest.
    #[inline]
    pub fn gather<'a>(&mut self, view: &View<'a>, excess: usize, candidates: &mut Appraisals<'a>) {
        let samples = match view.memory.max_bytes() {
            Some(_) => MANY_SAMPLES + SAMPLES * excess,
            None if self.is_easy && excess == 1 => FEW_SAMPLES,
            None => SAMPLES * excess,
        };
        self.sample(view, samples, candidates);
        // The oldest need not be valued again if it was spared at the last step.
        let serial = view.memory.oldest_in_line().next().map(|entry| entry.serial);
        if std::mem::replace(&mut self.oldest, serial) != serial || excess > 1 {
            // There may be any number of pins among the oldest, so the search for the others is bounded.
            let oldest = view.memory.oldest_in_line().take(TRIES * excess).filter(|entry| !entry.is_reserved());
            oldest.take(excess).for_each(|entry| candidates.push(entry.into()));
        }
    }

    /// Gives the `excess` least valued of the `candidates` and of the last step's runners-up, and then the new
    /// runners-up. The first `suspects` candidates were found without sampling. A value below `negligible` is not
    /// worth searching beyond.
    #[inline]
    pub fn choose<'a>(
        &mut self,
        view: &View<'a>,
        candidates: &[Appraisal<'a>],
        suspects: usize,
        excess: usize,
        negligible: f32,
    ) -> Appraisals<'a> {
        let memory = view.memory;
        let mut least = Appraisals::new();
        for &RunnerUp { value, position, serial, key } in &self.runners_up {
            if let Some(entry) = memory.at_position(position)
                && entry.serial == serial
                && !entry.is_reserved()
                && !candidates.iter().any(|candidate| std::ptr::eq(candidate.entry, entry))
            {
                least.push(Appraisal { entry, value, key });
            }
        }
        // If the runners-up are enough, whatever is worth more than all of them need not be sorted.
        let bar = least.last().filter(|_| least.len() > excess).map_or(f32::INFINITY, |last| last.value);
        for candidate in
            candidates.iter().filter(|candidate| candidate.value <= bar && memory.may_evict(candidate.entry))
        {
            least.push(*candidate);
        }
        // Values are not negative, and so in the order of their bits. An entry found twice has the same value twice.
        least.sort_unstable_by_key(|each| (each.value.to_bits(), each.entry.serial));
        least.dedup_by_key(|each| each.entry.serial);

        self.runners_up.clear();
        for &Appraisal { entry, value, key } in least.iter().skip(excess).take(RUNNERS_UP) {
            self.runners_up.push(RunnerUp { value, position: entry.position, serial: entry.serial, key });
        }
        let is_obvious = |serial| {
            Some(serial) == self.oldest || candidates[..suspects].iter().any(|each| each.entry.serial == serial)
        };
        self.is_easy = least.first().is_some_and(|first| is_obvious(first.entry.serial))
            || self.runners_up.first().is_some_and(|next| next.value < negligible);
        least
    }
}
