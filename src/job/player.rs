//! Who plays, and with what memory.

use std::fmt;
use std::sync::Arc;

use super::Source;
use crate::agent::{Agent, Symbolic, player};
use crate::error::{ensure, unknown};
use crate::formats::LogOptions;
use crate::learn::normal_key;
use crate::memory::{Curator, MemoryConfig};
use crate::message::Piece::Setting;
use crate::message::message;
use crate::policy::Transfer;
use crate::setting::SettingsReader;
use crate::{Error, Policy, Result, Rule};

type Curators = Arc<dyn Fn() -> Box<dyn Curator + Send> + Send + Sync>;

/// `base`, changed by settings in text such as `("evict", "lru")`. `transfer` is to run in that memory.
pub fn memory_settings(transfer: &Transfer, base: MemoryConfig, settings: &[(String, String)]) -> Result<MemoryConfig> {
    let given: Vec<_> = settings.iter().map(|(key, value)| (normal_key(key), value.clone())).collect();
    let mut reader = SettingsReader::new(&given);
    let config = base.read(&mut reader)?;
    let known: Vec<_> = reader.read.iter().map(|setting| setting.key).collect();
    if let Some((key, _)) = given.iter().find(|(key, _)| !known.contains(&key.as_str())) {
        return Err(unknown("setting of the memory", key, &known));
    }
    if transfer.is_adaptive() && config.evict != transfer.memory().evict {
        let (evict, rule) = (Setting("evict", config.evict.to_string()), Setting("transfer", "always".into()));
        return Err(Error::Setting(message!["adaptive chooses what to evict by itself; for ", evict, ", add ", rule]));
    }
    Ok(config)
}

/// A memory's settings in the text that [`memory_settings`] takes.
pub fn memory_record(config: MemoryConfig) -> Vec<(String, String)> {
    config.declared().record()
}

/// The step that a policy's training log was read with, if one was chosen.
pub fn trained_step(policy: &Policy) -> Option<&str> {
    policy.blueprint().step_size.as_deref().filter(|&size| size != LogOptions::default().step_size())
}

/// A rule or a policy, with the settings of its memory.
#[derive(Clone)]
pub struct Player {
    /// For a rule of the user's own, a rule that stands in for it wherever only the kind matters.
    pub(crate) transfer: Transfer,
    pub(crate) config: MemoryConfig,
    own: Option<(String, Curators)>,
}

impl Player {
    /// Refuses what cannot play on `source`. The default for a log is the adaptive policy. `settings`
    /// change the memory that the rule or policy is meant for.
    pub fn new(source: &Source, transfer: Option<Transfer>, settings: &[(String, String)]) -> Result<Self> {
        Self::on(source.is_log(), transfer, settings)
    }

    pub(crate) fn on(log: bool, transfer: Option<Transfer>, settings: &[(String, String)]) -> Result<Self> {
        let chosen = transfer.or(log.then_some(Transfer::Adaptive));
        let transfer = chosen.ok_or_else(|| Error::Invalid("a world needs a rule or a policy".into()))?;
        if let Transfer::Policy(policy) = &transfer {
            let method = policy.method();
            ensure!(method.has_memory() || !log, "a {method} policy plays in worlds only");
            ensure!(
                method.has_memory() || settings.is_empty(),
                "a {method} policy keeps no memory; leave the memory's settings out"
            );
            if log {
                method.check_moves(None)?;
            }
        }
        Ok(Self { config: memory_settings(&transfer, transfer.memory(), settings)?, transfer, own: None })
    }

    /// A rule of your own, in the memory that the fixed rules have. Its episodes are played in order on
    /// the calling thread, so its curators may share state.
    pub fn own<C: Curator + Send + 'static>(
        name: &str,
        curator: impl Fn() -> C + Send + Sync + 'static,
        settings: &[(String, String)],
    ) -> Result<Self> {
        let curators: Curators = Arc::new(move || Box::new(curator()));
        Ok(Self { own: Some((name.to_owned(), curators)), ..Self::on(false, Some(Rule::Always.into()), settings)? })
    }

    /// Whether it is a rule of your own.
    pub fn is_own(&self) -> bool {
        self.own.is_some()
    }

    pub(super) fn name(&self) -> String {
        self.own.as_ref().map_or_else(|| self.transfer.name(), |(name, _)| name.clone())
    }

    pub(super) fn agent(&self) -> Box<dyn Agent + Send> {
        match &self.own {
            Some((_, curator)) => Box::new(Symbolic::new(self.config, curator())),
            None => player(&self.transfer, self.config),
        }
    }
}

impl fmt::Debug for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Player").field("name", &self.name()).field("config", &self.config).finish()
    }
}
