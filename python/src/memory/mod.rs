//! `kg_memory.Memory`.

mod access;

use std::path::PathBuf;

use access::{Contents, Length};
use kg_memory::{Details, Memory as Inner};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList, PyString};
use pyo3::{PyTraverseError, PyVisit};

use crate::arguments::{self, Limit, count, query, refuse_unknown, spread_fact, text, wrong_type};
use crate::database::Database;
use crate::errors::{OrRaise, guarded};
use crate::lock::Lock;
use crate::policy::memory_keywords;
use crate::records::{Step, entries, entry, is_entry, predictions};
use crate::rule::{Function, is_deciding};
use crate::settings::{Names, Settings, relations};
use crate::time::{Clock, time};

type Any<'py> = Bound<'py, PyAny>;

/// A step of this many facts takes long enough to be worth letting other threads run.
const MANY_FACTS: usize = 1000;

/// A bounded memory of facts, each a (head, relation, tail) of strings.
///
/// `capacity` is the most entries that it holds, and `max_bytes` a second bound, on `nbytes`. In a relation that is
/// declared `single`, a new tail replaces the old; one with a `history` also keeps the earlier tails; in one that is
/// `many`, all tails are true; and facts of one that is `pinned` are never dropped. Each takes a name, a list of names,
/// or "all". `clock` is a function that tells the time in place of the system, as a datetime or in seconds.
///
/// `policy` decides what stays. The default, "adaptive", learns that from the questions asked. It may also
/// be a `Policy`, one of the rules "always", "novel", "random" and "locations", or a function
/// `rule(fact, view)` that says whether to keep a fact.
///
/// `window` is how many of the newest facts cannot be dropped or evicted. By default only "adaptive" has any: the
/// latest step's facts or a fiftieth of the capacity, and at most a quarter of it. 0 turns that off. The other
/// settings are `answer`, `evict` and `repeats`.
///
/// Threads may share a memory: each call is atomic. To share one between processes, see `kg_memory.open`.
///
/// >>> memory = Memory(100, single=["is_in"])
/// >>> _ = memory.observe([("ann", "is_in", "kitchen"), ("ann", "is_in", "garden")])
/// >>> memory.ask("ann", "is_in")
/// 'garden'
#[pyclass(frozen, weakref, module = "kg_memory")]
pub struct Memory {
    contents: Contents,
    rule: Option<Function>,
    clock: Option<Clock>,
}

#[pymethods]
impl Memory {
    #[new]
    #[pyo3(signature = (capacity, **settings))]
    #[pyo3(text_signature = "(capacity, *, single=None, many=None, pinned=None, history=None, max_bytes=None, \
                             policy=None, clock=None, **settings)")]
    fn new(capacity: &Any<'_>, settings: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let Settings { builder, rule, clock } = Settings::read(count("capacity", capacity)?, settings)?;
        let contents = Contents::Own(Box::new(Lock::new(builder.build().or_raise()?, rule.is_some())));
        Ok(Self { contents, rule, clock })
    }

    /// Takes one step: decides on each fact, stores those kept, and evicts down to the bounds.
    ///
    /// `source` is the text that the facts came from, which their entries then show. `at` is when they were said, by
    /// default now, and after `until` they answer nothing. Each is a datetime, or seconds since 1970. `importance`
    /// multiplies their value. If an argument is refused or the rule raises, nothing has changed.
    #[pyo3(signature = (facts, source=None, at=None, until=None, importance=1.0))]
    fn observe(
        &self,
        py: Python<'_>,
        facts: &Any<'_>,
        source: Option<&Any<'_>>,
        at: Option<&Any<'_>>,
        until: Option<&Any<'_>>,
        importance: f32,
    ) -> PyResult<Step> {
        let facts = arguments::facts(facts)?;
        let details = Details::default()
            .source(source.map(|source| text("source", source)).transpose()?)
            .at(at.map(|at| time("at", at)).transpose()?)
            .until(until.map(|until| time("until", until)).transpose()?)
            .importance(importance);
        let observe = |memory: &mut Inner| {
            memory.observe_with(facts.iter().map(|[head, relation, tail]| (head, relation, tail)), details)
        };
        self.change(py, if facts.len() < MANY_FACTS { Length::Short } else { Length::Long }, observe).map(Step::from)
    }

    /// The current entries that bear most on a free text, best first. They count as use.
    ///
    /// `max_chars` bounds the sum of `len(str(entry))`. Of entries with the same source, only the first is given it.
    #[pyo3(signature = (text, limit=Some(Limit(10)), max_chars=None))]
    #[pyo3(text_signature = "($self, text, limit=10, max_chars=None)")]
    fn recall<'py>(
        &self,
        py: Python<'py>,
        text: &Any<'_>,
        limit: Option<Limit>,
        max_chars: Option<&Any<'_>>,
    ) -> PyResult<Bound<'py, PyList>> {
        // Half an emoji, as at the end of a message that was cut, is no reason to find nothing.
        let text = text.cast::<PyString>().map_err(|_| wrong_type("text must be a str", text))?.to_string_lossy();
        let max_chars = max_chars.map(|most| count("max_chars", most)).transpose()?;
        entries(py, &self.with(py, |memory| memory.recall(&text, Limit::or_none(limit), max_chars))?.or_raise()?)
    }

    /// Counts entries or facts as used, and says how many of them are stored and current. It is for a caller with a
    /// retriever of its own.
    fn touch(&self, py: Python<'_>, entries: &Any<'_>) -> PyResult<usize> {
        let facts = if is_entry(entries)? { vec![arguments::fact(entries)?] } else { arguments::facts(entries)? };
        self.with(py, |memory| memory.touch(facts.iter().map(|[head, relation, tail]| (head, relation, tail))))
    }

    /// The entry with this id, or None if it is no longer stored. It changes nothing.
    fn get<'py>(&self, py: Python<'py>, id: &Any<'_>) -> PyResult<Option<Any<'py>>> {
        let id = count("id", id)?;
        self.with(py, |memory| memory.get(id))?.map(|stored| entry(py, &stored)).transpose()
    }

    /// All the stored tails of a head and a relation, newest first, true or not. It changes nothing.
    fn history<'py>(&self, py: Python<'py>, head: &Any<'_>, relation: &Any<'_>) -> PyResult<Bound<'py, PyList>> {
        let (head, relation) = (text("head", head)?, text("relation", relation)?);
        entries(py, &self.with(py, |memory| memory.history(head, relation))?)
    }

    /// Changes the bounds, and evicts down to them. One that is not given stays; `max_bytes=None` lifts that one.
    ///
    /// Raises ValueError if the pins alone would pass a bound.
    #[pyo3(signature = (capacity=None, **bound))]
    fn resize(&self, py: Python<'_>, capacity: Option<&Any<'_>>, bound: Option<&Bound<'_, PyDict>>) -> PyResult<Step> {
        refuse_unknown(bound, &["capacity", "max_bytes"], &[])?;
        let capacity = capacity.map(|capacity| count("capacity", capacity)).transpose()?;
        let max_bytes = match bound.and_then(|bound| bound.values().iter().next()) {
            None => None,
            Some(given) if given.is_none() => Some(None),
            Some(given) => Some(Some(count("max_bytes", &given)?)),
        };
        let resize = |memory: &mut Inner| {
            memory.set_bounds(capacity.unwrap_or(memory.config().capacity), max_bytes.unwrap_or(memory.max_bytes()))
        };
        self.change(py, Length::Long, resize).map(Step::from)
    }

    /// Adds to the declarations, and holds the stored facts to them. The step lists the tails that this replaced.
    #[pyo3(signature = (*, single=None, many=None, pinned=None, history=None))]
    fn declare(
        &self,
        py: Python<'_>,
        single: Names<'_, '_>,
        many: Names<'_, '_>,
        pinned: Names<'_, '_>,
        history: Names<'_, '_>,
    ) -> PyResult<Step> {
        let relations = relations(single, many, pinned, history)?;
        self.change(py, Length::Long, |memory| Ok(memory.declare(&relations))).map(Step::from)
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
        if let (Contents::Own(lock), None) = (&self.contents, &self.clock) {
            // With the GIL held, the answer need not be copied twice.
            return lock.with(py, |memory| memory.ask(query).map(|answer| PyString::new(py, answer)));
        }
        Ok(self.with(py, |memory| memory.ask(query).map(String::from))?.map(|answer| PyString::new(py, &answer)))
    }

    /// The entries that answer, best first, up to `limit`. They count as use.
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
        entries(py, &self.with(py, |memory| memory.answers(query, limit))?)
    }

    /// The entries with this name as head or tail, up to `limit`: the pinned first, then the most valuable.
    /// They count as use.
    #[pyo3(signature = (name, limit=None))]
    fn about<'py>(&self, py: Python<'py>, name: &Any<'_>, limit: Option<Limit>) -> PyResult<Bound<'py, PyList>> {
        let (name, limit) = (text("name", name)?, Limit::or_none(limit));
        entries(py, &self.with(py, |memory| memory.about(name, limit))?)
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
        predictions(py, &self.with(py, |memory| memory.predict(query, Limit::or_none(limit)))?)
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
        self.with(py, |memory| memory.feedback(query, truth))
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
        entries(py, &self.with(py, |memory| memory.matches(query))?)
    }

    /// Every entry, oldest first. It changes nothing.
    fn entries<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        entries(py, &self.with(py, |memory| memory.entries().collect::<Vec<_>>())?)
    }

    /// Makes a fact safe from eviction, observing it first if need be. Give it whole, or as three arguments.
    ///
    /// Raises ValueError if pins already fill the memory.
    #[pyo3(signature = (head, relation=None, tail=None))]
    fn pin(&self, py: Python<'_>, head: Any<'_>, relation: Option<Any<'_>>, tail: Option<Any<'_>>) -> PyResult<Step> {
        let [head, relation, tail] = spread_fact(head, relation, tail)?;
        self.change(py, Length::Short, |memory| memory.pin(&head, &relation, &tail)).map(Step::from)
    }

    /// Lets a fact be evicted again, and says whether it was pinned.
    #[pyo3(signature = (head, relation=None, tail=None))]
    fn unpin(&self, py: Python<'_>, head: Any<'_>, relation: Option<Any<'_>>, tail: Option<Any<'_>>) -> PyResult<bool> {
        let [head, relation, tail] = spread_fact(head, relation, tail)?;
        self.change(py, Length::Short, |memory| Ok(memory.unpin(&head, &relation, &tail)))
    }

    /// Removes every entry that holds this fact, and says how many there were. Its sources are erased from the
    /// other entries too; for a secret, `forget_name` also reads every text. If it was the newest tail, the one before
    /// it answers again.
    #[pyo3(signature = (head, relation=None, tail=None))]
    fn forget(
        &self,
        py: Python<'_>,
        head: Any<'_>,
        relation: Option<Any<'_>>,
        tail: Option<Any<'_>>,
    ) -> PyResult<usize> {
        let [head, relation, tail] = spread_fact(head, relation, tail)?;
        self.change(py, Length::Short, |memory| Ok(memory.forget(&head, &relation, &tail)))
    }

    /// Removes every entry with this name in any place, and says how many there were.
    ///
    /// It also erases the sources that came with them, and every source that has all the words of the name.
    fn forget_name(&self, py: Python<'_>, name: &Any<'_>) -> PyResult<usize> {
        let name = text("name", name)?;
        self.change(py, Length::Long, |memory| Ok(memory.forget_name(name)))
    }

    /// The entries as RDF 1.2 Turtle.
    fn turtle(&self, py: Python<'_>) -> PyResult<String> {
        self.detached(py, |memory| memory.turtle())
    }

    /// Writes the memory to a file, atomically, with its policy and all that it has learned. A function
    /// cannot be written: pass it to `load`.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.detached(py, |memory| memory.save(path))?.or_raise()
    }

    /// Reads a saved memory, which goes on exactly as it would have. With `rule`, that function decides from now on.
    /// A file holds no clock, so give any again.
    #[staticmethod]
    #[pyo3(signature = (path, rule=None, *, clock=None))]
    fn load(py: Python<'_>, path: PathBuf, rule: Option<&Any<'_>>, clock: Option<&Any<'_>>) -> PyResult<Self> {
        let rule = rule.map(Function::new).transpose()?;
        let load = || match rule.clone() {
            Some(rule) => Inner::load_with(path, rule),
            None => Inner::load(path),
        };
        Self::of(py.detach(|| guarded(load))?, rule, clock)
    }

    /// The most entries that it holds.
    #[getter]
    fn capacity(&self, py: Python<'_>) -> PyResult<usize> {
        self.with(py, |memory| memory.config().capacity)
    }

    /// The bound on `nbytes`, or None.
    #[getter]
    fn max_bytes(&self, py: Python<'_>) -> PyResult<Option<usize>> {
        self.with(py, |memory| memory.max_bytes())
    }

    /// What the entries cost: 200 bytes each, the bytes of each one's three names, and those of each source, once.
    #[getter]
    fn nbytes(&self, py: Python<'_>) -> PyResult<usize> {
        self.with(py, |memory| memory.nbytes())
    }

    /// The number of steps observed.
    #[getter]
    fn steps(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |memory| memory.steps())
    }

    /// Its settings and declarations, as keywords of `Memory`.
    #[getter]
    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (config, relations, max_bytes) =
            self.with(py, |memory| (memory.config(), memory.relations(), memory.max_bytes()))?;
        let keywords = memory_keywords(py, config, &relations)?;
        // A log has no bytes and no past, so these are left out unless they are set.
        if let Some(max_bytes) = max_bytes {
            keywords.set_item("max_bytes", max_bytes)?;
        }
        if !relations.history().is_empty() {
            keywords.set_item("history", relations.history())?;
        }
        Ok(keywords)
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.with(py, |memory| memory.len())
    }

    fn __contains__(&self, py: Python<'_>, fact: &Any<'_>) -> PyResult<bool> {
        let [head, relation, tail] = arguments::fact(fact)?;
        self.with(py, |memory| memory.contains(&head, &relation, &tail))
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.entries(py)?.try_iter()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        if let Contents::Shared(shared) = &self.contents {
            return Ok(format!("<Memory {:?} in {}>", shared.name(), shared.database().path().display()));
        }
        if self.rule.is_some() && is_deciding() {
            return Ok("<Memory>".into());
        }
        let (len, capacity, steps) =
            self.with(py, |memory| (memory.len(), memory.config().capacity, memory.steps()))?;
        Ok(format!("<Memory: {len} of {capacity} entries, after {steps} steps>"))
    }

    #[staticmethod]
    #[pyo3(signature = (contents, rule, clock=None))]
    fn _restore(py: Python<'_>, contents: &[u8], rule: Option<&Any<'_>>, clock: Option<&Any<'_>>) -> PyResult<Self> {
        let rule = rule.map(Function::new).transpose()?;
        let restore = || Inner::from_bytes(contents, rule.clone().map(|rule| Box::new(rule) as _));
        Self::of(py.detach(|| guarded(restore))?, rule, clock)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Any<'py>, Bound<'py, pyo3::types::PyTuple>)> {
        let clock = self.clock.as_ref().map(|clock| &clock.function);
        if let Contents::Shared(shared) = &self.contents {
            // A copy of the contents would take writes that never reach the database.
            let arguments = (Database(shared.database()), shared.name(), clock).into_pyobject(py)?;
            return Ok((py.get_type::<Database>().getattr("_handle")?, arguments));
        }
        let contents = self.detached(py, |memory| memory.to_bytes())?;
        let rule = self.rule.as_ref().map(|rule| rule.0.bind(py));
        Ok((py.get_type::<Self>().getattr("_restore")?, (contents, rule, clock).into_pyobject(py)?))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(self.clock.as_ref().map(|clock| &clock.function))?;
        visit.call(self.rule.as_ref().map(|rule| &*rule.0))
    }
}
