//! Hearing the [events](super::events) that another process recorded.

use super::demand::{Demand, RequestKind};
use super::events::Event;

const EVENT_BYTES: usize = 10;

impl Demand {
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
