//! The migration of a memory's parts from format 2.

use crate::Result;
use crate::codec::Parts;
use crate::memory::adaptive::ADAPTIVE;
use crate::setting::{Record, value_of};

pub(super) fn migrate(mut parts: Parts) -> Result<Parts> {
    // A memory no longer spends draws to keep in step with a benchmark.
    parts.take_optional::<bool>("benchmark-ties")?;
    if let Some(policy) = parts.take_optional::<Parts>("policy")? {
        // An adaptive policy only says where learning began, and `learned` has all that came of it.
        match value_of(&policy.clone().take::<Record>("settings")?, "method") {
            Some(ADAPTIVE) => parts.put("rule", &ADAPTIVE),
            _ => parts.put("policy", &policy),
        }
    }
    Ok(parts)
}
