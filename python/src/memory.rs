//! `kg_memory.Memory`.

use std::path::PathBuf;

use kg_memory::MemoryConfig;
use kg_memory::job::memory_settings;
use kg_memory::policy::Transfer;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList, PyString};
use pyo3::{PyTraverseError, PyVisit};

use crate::arguments::{self, Limit, count, memory_keys, names, query, refuse_unknown, spread_fact, text};
use crate::errors::{OrRaise, guarded};
use crate::lock::Lock;
use crate::policy::memory_keywords;
use crate::records::{Step, entries, predictions};
use crate::rule::{Chosen, Function, is_deciding};

type Any<'py> = Bound<'py, PyAny>;

/// A step of this many facts takes long enough to be worth letting other threads run.
const MANY_FACTS: usize = 1000;

/// A bounded memory of facts, each a (head, relation, tail) of strings.
///
/// `capacity` is the most entries that it holds. In a relation that is declared `single`, a new tail
/// replaces the old; in one that is `many`, all tails are true; and facts of one that is `pinned` are never
/// dropped. Each takes a name, a list of names, or "all".
///
/// `policy` decides what stays. The default, "adaptive", learns that from the questions asked. It may also
/// be a `Policy`, one of the rules "always", "novel", "random" and "locations", or a function
/// `rule(fact, view)` that says whether to keep a fact.
///
/// `window` is how many of the newest facts cannot be dropped or evicted. By default only "adaptive" has any: the
/// latest step's facts or a fiftieth of the capacity, and at most a quarter of it. 0 turns that off. The other
/// settings are `answer`, `evict` and `repeats`.
///
/// Threads may share a memory: each call is atomic.
///
/// >>> memory = Memory(100, single=["is_in"])
/// >>> _ = memory.observe([("ann", "is_in", "kitchen"), ("ann", "is_in", "garden")])
/// >>> memory.ask("ann", "is_in")
/// 'garden'
#[pyclass(frozen, weakref, module = "kg_memory")]
pub struct Memory {
    inner: Lock<kg_memory::Memory>,
    rule: Option<Function>,
}

impl Memory {
    fn of(memory: kg_memory::Memory, rule: Option<Function>) -> Self {
        Self { inner: Lock::new(memory, rule.is_some()), rule }
    }
}

#[pymethods]
impl Memory {
    #[new]
    #[pyo3(signature = (capacity, *, single=None, many=None, pinned=None, policy=None, **settings))]
    fn new(
        capacity: &Any<'_>,
        single: Option<&Any<'_>>,
        many: Option<&Any<'_>>,
        pinned: Option<&Any<'_>>,
        policy: Option<&Any<'_>>,
        settings: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        refuse_unknown(settings, &["single", "many", "pinned", "policy"], &memory_keys())?;
        let (capacity, settings) = (count("capacity", capacity)?, arguments::settings(settings)?);
        let builder = kg_memory::Memory::builder(capacity)
            .single(names("single", single)?)
            .many(names("many", many)?)
            .pinned(names("pinned", pinned)?);
        let (builder, kind, rule) = match policy.map(Chosen::new).transpose()? {
            None => (builder, Transfer::Adaptive, None),
            Some(Chosen::Transfer(transfer)) => (builder.policy(transfer.clone()), transfer, None),
            Some(Chosen::Function(rule)) => (builder.curator(rule.clone()), kg_memory::Rule::Always.into(), Some(rule)),
        };
        let config = memory_settings(&kind, MemoryConfig::newest_wins(capacity), &settings).or_raise()?;
        Ok(Self::of(builder.config(config).build().or_raise()?, rule))
    }

    /// Takes one step: decides on each fact, stores those kept, and evicts down to the capacity.
    ///
    /// `source` is the text that the facts came from, which their entries then show. If a fact is malformed
    /// or the rule raises, nothing has changed.
    #[pyo3(signature = (facts, source=None))]
    fn observe(&self, py: Python<'_>, facts: &Any<'_>, source: Option<&Any<'_>>) -> PyResult<Step> {
        let facts = arguments::facts(facts)?;
        let source = source.map(|source| text("source", source)).transpose()?;
        let observe = |memory: &mut kg_memory::Memory| {
            let facts = facts.iter().map(|[head, relation, tail]| (head, relation, tail));
            match source {
                Some(source) => memory.observe_with_source(facts, source),
                None => memory.observe(facts),
            }
        };
        if facts.len() < MANY_FACTS { self.inner.with(py, observe) } else { self.inner.detached(py, observe) }
            .map(Step::from)
    }

    /// The best stored answer, or None. Give two of head, relation and tail; the third is asked for.
    ///
    /// It counts as use even if there is no answer, and that is what the adaptive policy learns from.
    #[pyo3(signature = (head=None, relation=None, tail=None))]
    fn ask<'py>(
        &self,
        py: Python<'py>,
        head: Option<&Any<'_>>,
        relation: Option<&Any<'_>>,
        tail: Option<&Any<'_>>,
    ) -> PyResult<Option<Bound<'py, PyString>>> {
        let query = query(head, relation, tail)?;
        self.inner.with(py, |memory| memory.ask(query).map(|answer| PyString::new(py, answer)))
    }

    /// The current entries that answer, best first, up to `limit`. They count as use.
    #[pyo3(signature = (head=None, relation=None, limit=None, *, tail=None))]
    fn answers<'py>(
        &self,
        py: Python<'py>,
        head: Option<&Any<'_>>,
        relation: Option<&Any<'_>>,
        limit: Option<Limit>,
        tail: Option<&Any<'_>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let (query, limit) = (query(head, relation, tail)?, Limit::or_none(limit));
        entries(py, &self.inner.with(py, |memory| memory.answers(query, limit))?)
    }

    /// The entries with this name as head or tail, up to `limit`: the pinned first, then the most valuable.
    /// They count as use.
    #[pyo3(signature = (name, limit=None))]
    fn about<'py>(&self, py: Python<'py>, name: &Any<'_>, limit: Option<Limit>) -> PyResult<Bound<'py, PyList>> {
        let (name, limit) = (text("name", name)?, Limit::or_none(limit));
        entries(py, &self.inner.with(py, |memory| memory.about(name, limit))?)
    }

    /// Up to `limit` likely answers, stored or not, the likeliest first. Each has its probability and the
    /// entries behind it. Give two of head, relation and tail.
    #[pyo3(signature = (head=None, relation=None, limit=Some(Limit(10)), *, tail=None))]
    #[pyo3(text_signature = "($self, head=None, relation=None, limit=10, *, tail=None)")]
    fn predict<'py>(
        &self,
        py: Python<'py>,
        head: Option<&Any<'_>>,
        relation: Option<&Any<'_>>,
        limit: Option<Limit>,
        tail: Option<&Any<'_>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let query = query(head, relation, tail)?;
        predictions(py, &self.inner.with(py, |memory| memory.predict(query, Limit::or_none(limit)))?)
    }

    /// Tells the memory that `truth` was the right answer, so that it predicts better and keeps what helps
    /// it to. For a head, write `feedback(relation=r, tail=t, truth=h)`.
    ///
    /// It stores nothing. Call it before you observe the fact, since it learns from what it would predict now.
    #[pyo3(signature = (head=None, relation=None, truth=None, *, tail=None))]
    fn feedback(
        &self,
        py: Python<'_>,
        head: Option<&Any<'_>>,
        relation: Option<&Any<'_>>,
        truth: Option<&Any<'_>>,
        tail: Option<&Any<'_>>,
    ) -> PyResult<()> {
        let truth = truth.ok_or_else(|| PyTypeError::new_err("give the right answer as `truth`"))?;
        let truth = text("truth", truth)?;
        let query = query(head, relation, tail)?;
        self.inner.with(py, |memory| memory.feedback(query, truth))
    }

    /// Every entry that matches two of head, relation and tail, newest first. It changes nothing.
    #[pyo3(signature = (head=None, relation=None, tail=None))]
    fn matches<'py>(
        &self,
        py: Python<'py>,
        head: Option<&Any<'_>>,
        relation: Option<&Any<'_>>,
        tail: Option<&Any<'_>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let query = query(head, relation, tail)?;
        entries(py, &self.inner.with(py, |memory| memory.matches(query))?)
    }

    /// Every entry, oldest first. It changes nothing.
    fn entries<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        entries(py, &self.inner.with(py, |memory| memory.entries().collect::<Vec<_>>())?)
    }

    /// Makes a fact safe from eviction, observing it first if need be. Give it whole, or as three arguments.
    ///
    /// Raises ValueError if pins already fill the memory.
    #[pyo3(signature = (head, relation=None, tail=None))]
    fn pin(&self, py: Python<'_>, head: Any<'_>, relation: Option<Any<'_>>, tail: Option<Any<'_>>) -> PyResult<Step> {
        let [head, relation, tail] = spread_fact(head, relation, tail)?;
        self.inner.with(py, |memory| memory.pin(&head, &relation, &tail))?.map(Step::from).or_raise()
    }

    /// Lets a fact be evicted again, and says whether it was pinned.
    #[pyo3(signature = (head, relation=None, tail=None))]
    fn unpin(&self, py: Python<'_>, head: Any<'_>, relation: Option<Any<'_>>, tail: Option<Any<'_>>) -> PyResult<bool> {
        let [head, relation, tail] = spread_fact(head, relation, tail)?;
        self.inner.with(py, |memory| memory.unpin(&head, &relation, &tail))
    }

    /// Removes every entry that holds this fact, pinned or not, and says how many there were.
    #[pyo3(signature = (head, relation=None, tail=None))]
    fn forget(
        &self,
        py: Python<'_>,
        head: Any<'_>,
        relation: Option<Any<'_>>,
        tail: Option<Any<'_>>,
    ) -> PyResult<usize> {
        let [head, relation, tail] = spread_fact(head, relation, tail)?;
        self.inner.with(py, |memory| memory.forget(&head, &relation, &tail))
    }

    /// Removes every entry with this name in any place, and says how many there were.
    ///
    /// It also clears the sources that came with them, and every source in which a word begins with the name.
    fn forget_name(&self, py: Python<'_>, name: &Any<'_>) -> PyResult<usize> {
        let name = text("name", name)?;
        self.inner.detached(py, |memory| memory.forget_name(name))
    }

    /// The entries as RDF 1.2 Turtle.
    fn turtle(&self, py: Python<'_>) -> PyResult<String> {
        self.inner.detached(py, |memory| memory.turtle())
    }

    /// Writes the memory to a file, atomically, with its policy and all that it has learned. A function
    /// cannot be written: pass it to `load`.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.inner.detached(py, |memory| memory.save(path))?.or_raise()
    }

    /// Reads a saved memory, which goes on exactly as it would have. With `rule`, that function decides from now on.
    #[staticmethod]
    #[pyo3(signature = (path, rule=None))]
    fn load(py: Python<'_>, path: PathBuf, rule: Option<&Any<'_>>) -> PyResult<Self> {
        let rule = rule.map(Function::new).transpose()?;
        let load = || match rule.clone() {
            Some(rule) => kg_memory::Memory::load_with(path, rule),
            None => kg_memory::Memory::load(path),
        };
        Ok(Self::of(py.detach(|| guarded(load))?, rule))
    }

    /// The most entries that it holds.
    #[getter]
    fn capacity(&self, py: Python<'_>) -> PyResult<usize> {
        self.inner.with(py, |memory| memory.config().capacity)
    }

    /// The number of steps observed.
    #[getter]
    fn steps(&self, py: Python<'_>) -> PyResult<u64> {
        self.inner.with(py, |memory| memory.steps())
    }

    /// Its settings and declarations, as keywords of `Memory`.
    #[getter]
    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (config, relations) = self.inner.with(py, |memory| (memory.config(), memory.relations()))?;
        memory_keywords(py, config, &relations)
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.inner.with(py, |memory| memory.len())
    }

    fn __contains__(&self, py: Python<'_>, fact: &Any<'_>) -> PyResult<bool> {
        let [head, relation, tail] = arguments::fact(fact)?;
        self.inner.with(py, |memory| memory.contains(&head, &relation, &tail))
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.entries(py)?.try_iter()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        if self.rule.is_some() && is_deciding() {
            return Ok("<Memory>".into());
        }
        let (len, capacity, steps) =
            self.inner.with(py, |memory| (memory.len(), memory.config().capacity, memory.steps()))?;
        Ok(format!("<Memory: {len} of {capacity} entries, after {steps} steps>"))
    }

    #[staticmethod]
    fn _restore(py: Python<'_>, contents: &[u8], rule: Option<&Any<'_>>) -> PyResult<Self> {
        let rule = rule.map(Function::new).transpose()?;
        let restore = || kg_memory::Memory::from_bytes(contents, rule.clone().map(|rule| Box::new(rule) as _));
        Ok(Self::of(py.detach(|| guarded(restore))?, rule))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Any<'py>, Bound<'py, pyo3::types::PyTuple>)> {
        let contents = self.inner.detached(py, |memory| memory.to_bytes())?;
        let rule = self.rule.as_ref().map(|rule| rule.0.bind(py));
        Ok((py.get_type::<Self>().getattr("_restore")?, (contents, rule).into_pyobject(py)?))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(self.rule.as_ref().map(|rule| &*rule.0))
    }
}
