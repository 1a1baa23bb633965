//! The weights of a policy that is trained in advance.

use std::sync::Arc;

use super::Adaptive;
use super::format2::expect;
use super::hazard::HazardModel;
use crate::Result;
use crate::nn::SavedTensor;

impl Adaptive {
    /// The policy that starts from these [`Self::weights`].
    pub fn with_weights(weights: &[SavedTensor]) -> Result<Self> {
        Ok(Self::starting_with(Some(Arc::new(HazardModel::from_tensors(weights)?))))
    }

    /// What it has learned that holds beyond any one fact.
    pub fn weights(&self) -> Vec<SavedTensor> {
        self.demand.model.tensors()
    }

    /// Carries those over to the next episode.
    pub fn keep_weights(&mut self) {
        if self.demand.kinds != 0 {
            self.trained = Some(Arc::new(self.demand.model.clone()));
        }
    }
}

/// The weights of a policy of format 2, for a memory of this capacity.
pub(crate) fn migrated_weights(old: &[SavedTensor], capacity: usize) -> Vec<SavedTensor> {
    let mut model = HazardModel::default();
    model.resize(capacity, capacity);
    let rows =
        old.iter().filter(|tensor| tensor.name == "adaptive.relations").flat_map(|tensor| tensor.values.as_chunks().0);
    expect(&mut model, rows.map(|&[high, low, requests, facts]| ((high as u32) << 16 | low as u32, [requests, facts])));
    model.tensors()
}
