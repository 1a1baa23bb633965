//! The migration of a memory's parts from format 2.

use crate::Result;
use crate::codec::Parts;
use crate::fact::digest_of;
use crate::memory::SavedStore;
use crate::memory::adaptive::{ADAPTIVE, format2::learned};
use crate::setting::{Record, value_of};

pub(super) fn migrate(mut parts: Parts) -> Result<Parts> {
    // A memory no longer spends draws to keep in step with a benchmark.
    parts.discard("benchmark-ties");
    if let Some(mut policy) = parts.peek::<Parts>("policy")?
        && value_of(&policy.take::<Record>("settings")?, "method") == Some(ADAPTIVE)
    {
        // Such a policy only says where learning began, and `learned` has all that came of it.
        parts.discard("policy");
        parts.put("rule", &ADAPTIVE);
    }
    if parts.peek::<String>("rule")?.as_deref() == Some(ADAPTIVE)
        && let Some(store) = parts.peek::<SavedStore>("entries")?
    {
        let names: Vec<String> = parts.peek("names")?.unwrap_or_default();
        let digest = |index: u32| names.get(index as usize).map_or(0, |name| digest_of(name) as u32);
        let entries = store.entries.iter().map(|entry| {
            let [head, relation, _] = entry.names.map(digest);
            ([head, relation], store.next_serial.saturating_sub(entry.serial).try_into().unwrap_or(u32::MAX))
        });
        let learned = learned(parts.take("learned")?, &entries.collect::<Vec<_>>())?;
        parts.put("learned", &learned);
    }
    Ok(parts)
}
