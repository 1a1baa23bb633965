//! A handle to one memory of a database.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use super::Database;
use super::process::Owner;
use crate::memory::{Clock, Relations};
use crate::{Details, Memory, Prediction, Query, Result, Step, Stored};

/// One memory of a [`Database`]. It has [`Memory`]'s calls, and each of them can fail.
///
/// Every call sees all that any process has written. One that changes facts is a transaction, and is on the disk when
/// it returns. A handle is cheap to clone, holds no entries itself, and may be shared between threads.
#[derive(Clone)]
pub struct SharedMemory {
    pub(super) shared: Arc<Owner>,
    pub(super) name: Arc<str>,
    pub(super) clock: Clock,
}

/// Declares calls that do just what [`Memory`]'s of the same name do, through `read` or `write`. After `=>` comes `Ok`,
/// unless that call returns a `Result` itself.
macro_rules! calls {
    ($through:ident: $(fn $name:ident$(<$generic:ident>)?($($argument:ident: $type:ty),*) -> $result:ty => $($finish:path)?;)*) => {$(
        #[doc = concat!("As [`Memory::", stringify!($name), "`].")]
        pub fn $name$(<$generic: AsRef<str>>)?(&self, $($argument: $type),*) -> Result<$result> {
            self.$through(|memory| $($finish)?(memory.$name($($argument),*)))
        }
    )*};
}

impl SharedMemory {
    /// Its name in the database.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The database that it is in.
    pub fn database(&self) -> Database {
        Database(self.shared.clone())
    }

    /// As [`Memory::set_clock`], for the calls through this handle.
    pub fn set_clock(&mut self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) {
        self.clock = Clock::of(clock);
    }

    /// Makes any calls that change no fact, on this process's copy. They see the memory as of one moment, and what
    /// they teach is written later. `work` must not use the database.
    ///
    /// If it does change a fact, that is undone, and this is an error.
    pub fn read<T>(&self, work: impl FnOnce(&mut Memory) -> Result<T>) -> Result<T> {
        self.shared.read(&self.name, &self.clock, work)?
    }

    /// Makes any calls, as one transaction. If `work` or the disk fails, nothing has changed. `work` must not use the
    /// database; to change several memories together, see [`Database::begin`].
    pub fn write<T>(&self, work: impl FnOnce(&mut Memory) -> Result<T>) -> Result<T> {
        self.shared.write(&self.name, &self.clock, || Ok(None), work)
    }

    calls! { write:
        fn observe_with<S>(facts: impl IntoIterator<Item = (S, S, S)>, details: Details<'_>) -> Step => ;
        fn pin(head: &str, relation: &str, tail: &str) -> Step => ;
        fn unpin(head: &str, relation: &str, tail: &str) -> bool => Ok;
        fn forget(head: &str, relation: &str, tail: &str) -> usize => Ok;
        fn forget_name(name: &str) -> usize => Ok;
        fn resize(capacity: usize) -> Step => ;
        fn set_bounds(capacity: usize, max_bytes: Option<usize>) -> Step => ;
        fn declare(relations: &Relations) -> Step => Ok;
    }

    calls! { read:
        fn recall(text: &str, limit: usize, max_chars: Option<usize>) -> Vec<Stored> => ;
        fn touch<S>(facts: impl IntoIterator<Item = (S, S, S)>) -> usize => Ok;
        fn answers(query: Query<'_>, limit: usize) -> Vec<Stored> => Ok;
        fn about(name: &str, limit: usize) -> Vec<Stored> => Ok;
        fn predict(query: Query<'_>, limit: usize) -> Vec<Prediction> => Ok;
        fn feedback(query: Query<'_>, truth: &str) -> () => Ok;
        fn history(head: &str, relation: &str) -> Vec<Stored> => Ok;
        fn matches(query: Query<'_>) -> Vec<Stored> => Ok;
        fn get(id: u64) -> Option<Stored> => Ok;
        fn contains(head: &str, relation: &str, tail: &str) -> bool => Ok;
        fn len() -> usize => Ok;
        fn is_empty() -> bool => Ok;
        fn nbytes() -> usize => Ok;
        fn turtle() -> String => Ok;
    }

    /// As [`Memory::observe`], but a name that is too long is an error.
    pub fn observe<S: AsRef<str>>(&self, facts: impl IntoIterator<Item = (S, S, S)>) -> Result<Step> {
        self.observe_with(facts, Details::default())
    }

    /// As [`Memory::ask`].
    pub fn ask(&self, query: Query<'_>) -> Result<Option<String>> {
        self.read(|memory| Ok(memory.ask(query).map(String::from)))
    }

    /// As [`Memory::entries`].
    pub fn entries(&self) -> Result<Vec<Stored>> {
        self.read(|memory| Ok(memory.entries().collect()))
    }
}

impl fmt::Debug for SharedMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedMemory").field("path", &self.shared.path).field("name", &self.name).finish()
    }
}
