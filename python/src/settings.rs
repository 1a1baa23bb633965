//! The keywords that make a memory.

use kg_memory::job::memory_settings;
use kg_memory::memory::Relations;
use kg_memory::policy::Transfer;
use kg_memory::{Memory, MemoryBuilder, MemoryConfig, Rule};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{self, count, memory_keys, names, refuse_unknown};
use crate::errors::OrRaise;
use crate::rule::{Chosen, Function};
use crate::time::Clock;

/// The keywords that are not settings of the store.
const KEYWORDS: [&str; 7] = ["single", "many", "pinned", "history", "max_bytes", "policy", "clock"];

/// A relation's name, a list of them, or nothing.
pub type Names<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

pub fn relations(
    single: Names<'_, '_>,
    many: Names<'_, '_>,
    pinned: Names<'_, '_>,
    history: Names<'_, '_>,
) -> PyResult<Relations> {
    let relations = Relations::new(&names("single", single)?, &names("many", many)?, &names("pinned", pinned)?);
    relations.or_raise()?.with_history(&names("history", history)?).or_raise()
}

/// A builder, with the Python functions that it was given.
pub struct Settings {
    pub builder: MemoryBuilder,
    pub rule: Option<Function>,
    pub clock: Option<Clock>,
}

impl Settings {
    pub fn read(capacity: usize, keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let mut builder = Memory::builder(capacity);
        let Some(keywords) = keywords else { return Ok(Self { builder, rule: None, clock: None }) };
        refuse_unknown(Some(keywords), &KEYWORDS, &memory_keys())?;
        let rest = keywords.copy()?;
        let take = |key| rest.call_method1("pop", (key, None::<bool>)).ok().filter(|value| !value.is_none());
        let [single, many, pinned, history, max_bytes, policy, clock] = KEYWORDS.map(take);

        builder = builder.relations(&relations(single.as_ref(), many.as_ref(), pinned.as_ref(), history.as_ref())?);
        if let Some(max_bytes) = max_bytes {
            builder = builder.max_bytes(count("max_bytes", &max_bytes)?);
        }
        let clock = clock.as_ref().map(Clock::new).transpose()?;
        if let Some(clock) = &clock {
            builder = builder.clock(clock.reader());
        }
        let (builder, kind, rule) = match policy.as_ref().map(Chosen::new).transpose()? {
            None => (builder, Transfer::Adaptive, None),
            Some(Chosen::Transfer(transfer)) => (builder.policy(transfer.clone()), transfer, None),
            Some(Chosen::Function(rule)) => (builder.curator(rule.clone()), Rule::Always.into(), Some(rule)),
        };
        let config = memory_settings(&kind, MemoryConfig::newest_wins(capacity), &arguments::settings(Some(&rest))?);
        Ok(Self { builder: builder.config(config.or_raise()?), rule, clock })
    }
}
