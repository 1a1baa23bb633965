//! The events that the policy hears of, as bytes, so that its copies in other processes can hear of them too.
//!
//! Databases hold them, so their layout is frozen: what happened, the kind of request, and its two names' hashes.

use super::demand::{Demand, RequestKind};

const EVENT_BYTES: usize = 10;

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

    /// Hears of each event, without recording it again.
    pub fn learn(&mut self, events: &[u8]) {
        use RequestKind::{About, AskHead, AskRelation, AskTail, ListTails, Recall};
        let own = self.events.take();
        for &[event, kind, a, b, c, d, e, f, g, h] in events.as_chunks::<EVENT_BYTES>().0 {
            let [first, second] = [[a, b, c, d], [e, f, g, h]].map(u32::from_le_bytes);
            let events = [Event::Request, Event::ListRequest, Event::Observation, Event::Release];
            let kind = [AskTail, ListTails, AskHead, AskRelation, About, Recall]
                .into_iter()
                .find(|&known| known as u8 == kind);
            match events.get(usize::from(event)).zip(kind) {
                Some((Event::Request, kind)) => self.request(kind, first, second, 1),
                Some((Event::ListRequest, kind)) => self.request(kind, first, second, 2),
                Some((Event::Observation, kind)) => self.observe(kind, first, second),
                Some((Event::Release, kind)) => self.release(kind, first, second),
                None => {}
            }
        }
        self.events = own;
    }
}
