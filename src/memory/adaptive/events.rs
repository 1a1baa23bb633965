//! The events that the policy hears of, as bytes, so that its copies in other processes can hear of them too.
//!
//! Databases hold them, so their layout is frozen: what happened, the kind of request, and its two names' hashes.

use super::demand::{Demand, RequestKind};

#[derive(Clone, Copy)]
pub(super) enum Event {
    Request = 0,
    /// A request for several entries.
    ListRequest = 1,
    Observation = 2,
    Release = 3,
}

impl Demand {
    #[inline]
    pub fn record(&mut self, event: Event, kind: RequestKind, first: u32, second: u32) {
        if let Some(events) = &mut self.events {
            events.extend(
                [event as u8, kind as u8].into_iter().chain([first, second].into_iter().flat_map(u32::to_le_bytes)),
            );
        }
    }
}
