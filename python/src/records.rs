//! What a memory gives back: the named tuples of `kg_memory._records`, and [`Step`].

use std::collections::HashMap;
use std::time::SystemTime;

use kg_memory::memory::Line;
use kg_memory::{Decided, Prediction, Stored, Triple};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyString, PyTuple, PyType};

use crate::time::{datetime, epoch, time};

/// A source of fewer bytes than this takes longer to look up than to copy.
const SHORT_SOURCE: usize = 256;

/// A named tuple's class.
pub struct Record(&'static str, PyOnceLock<Py<PyType>>);

pub static FACT: Record = Record("Fact", PyOnceLock::new());
pub static CURVE_POINT: Record = Record("CurvePoint", PyOnceLock::new());
static ENTRY: Record = Record("Entry", PyOnceLock::new());
static PREDICTION: Record = Record("Prediction", PyOnceLock::new());
static DECISION: Record = Record("Decision", PyOnceLock::new());

impl Record {
    fn class<'py>(&'py self, py: Python<'py>) -> PyResult<&'py Bound<'py, PyType>> {
        self.1.import(py, "kg_memory._records", self.0)
    }

    /// `tuple.__new__` passes over the class's own constructor, which is Python code.
    pub fn make<'py>(&'static self, py: Python<'py>, fields: impl IntoPyObject<'py>) -> PyResult<Bound<'py, PyAny>> {
        tuple_new(py)?.bind(py).call1((self.class(py)?, fields))
    }
}

fn tuple_new(py: Python<'_>) -> PyResult<&'static Py<PyAny>> {
    static NEW: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    NEW.get_or_try_init(py, || py.get_type::<PyTuple>().getattr("__new__").map(Bound::unbind))
}

/// Looks everything up now. A child that was forked during another thread's first look-up would wait for it for good.
pub fn look_up(py: Python<'_>) -> PyResult<()> {
    tuple_new(py)?;
    epoch(py)?;
    [&FACT, &CURVE_POINT, &ENTRY, &PREDICTION, &DECISION].into_iter().try_for_each(|record| record.class(py).map(drop))
}

pub fn is_entry(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    value.is_instance(ENTRY.class(value.py())?)
}

/// Makes entries. Those that share a source or a time share one object for it.
#[derive(Default)]
struct EntryMaker<'py> {
    /// By the address of each text.
    sources: HashMap<usize, Bound<'py, PyString>>,
    last_time: Option<(SystemTime, Bound<'py, PyAny>)>,
}

impl<'py> EntryMaker<'py> {
    fn make(&mut self, py: Python<'py>, stored: &Stored) -> PyResult<Bound<'py, PyAny>> {
        let &Stored { id, time_added, last_accessed, num_recalled, pinned, current, .. } = stored;
        let (head, relation, tail) = stored.fact.parts();
        let source = stored.source.as_ref().map(|text| match text.len() {
            ..SHORT_SOURCE => PyString::new(py, text),
            _ => self.sources.entry(text.as_ptr().addr()).or_insert_with(|| PyString::new(py, text)).clone(),
        });
        let [at, until] = [stored.at, stored.until].map(|time| time.map(|time| self.datetime(py, time)).transpose());
        ENTRY.make(
            py,
            (head, relation, tail, time_added, last_accessed, num_recalled, pinned, source, id, current, at?, until?),
        )
    }

    fn datetime(&mut self, py: Python<'py>, time: SystemTime) -> PyResult<Bound<'py, PyAny>> {
        let known = self.last_time.take().filter(|(last, _)| *last == time);
        let made = known.map_or_else(|| datetime(py, time), |(_, made)| Ok(made))?;
        Ok(self.last_time.insert((time, made)).1.clone())
    }
}

pub fn entry<'py>(py: Python<'py>, stored: &Stored) -> PyResult<Bound<'py, PyAny>> {
    EntryMaker::default().make(py, stored)
}

/// An entry as one line for a prompt.
#[pyfunction]
pub fn line(
    fact: (PyBackedStr, PyBackedStr, PyBackedStr),
    source: Option<&str>,
    current: bool,
    at: Option<&Bound<'_, PyAny>>,
    until: Option<&Bound<'_, PyAny>>,
) -> PyResult<String> {
    let [at, until] =
        [("at", at), ("until", until)].map(|(key, value)| value.map(|value| time(key, value)).transpose());
    Ok(Line { fact: (&fact.0, &fact.1, &fact.2), source, current, at: at?, until: until? }.to_string())
}

fn list<'py>(
    py: Python<'py>,
    items: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
) -> PyResult<Bound<'py, PyList>> {
    PyList::new(py, items.collect::<PyResult<Vec<_>>>()?)
}

pub fn entries<'py, 'a>(py: Python<'py>, stored: impl IntoIterator<Item = &'a Stored>) -> PyResult<Bound<'py, PyList>> {
    let mut maker = EntryMaker::default();
    list(py, stored.into_iter().map(|stored| maker.make(py, stored)))
}

pub fn predictions<'py>(py: Python<'py>, predictions: &[Prediction]) -> PyResult<Bound<'py, PyList>> {
    let prediction = |Prediction { answer, probability, stored, entries: behind, .. }: &Prediction| {
        PREDICTION.make(py, (&**answer, probability, stored, entries(py, behind)?))
    };
    list(py, predictions.iter().map(prediction))
}

fn facts<'py, 'a>(py: Python<'py>, facts: impl Iterator<Item = &'a Triple>) -> PyResult<Bound<'py, PyList>> {
    list(py, facts.map(|fact| FACT.make(py, fact.parts())))
}

const LISTS: [&str; 8] =
    ["kept", "dropped", "replaced", "evicted", "refused", "decisions", "evicted_values", "refused_source"];

enum Contents {
    /// Most steps are never looked at, so a list is made when it is asked for.
    Fresh(kg_memory::Step),
    /// Each of [`LISTS`].
    Unpickled(Py<PyTuple>),
}

/// What one `Memory.observe` did.
#[pyclass(frozen, module = "kg_memory")]
pub struct Step(Contents);

impl From<kg_memory::Step> for Step {
    fn from(step: kg_memory::Step) -> Self {
        Self(Contents::Fresh(step))
    }
}

impl Step {
    fn list<'py>(&self, py: Python<'py>, place: usize) -> PyResult<Bound<'py, PyList>> {
        let step = match &self.0 {
            Contents::Fresh(step) => step,
            Contents::Unpickled(lists) => return list(py, lists.bind(py).get_item(place)?.try_iter()?),
        };
        let decision = |Decided { fact, keep, values, .. }: &Decided| {
            let (keep_value, drop_value) = values.map(|values| (values.keep, values.drop)).unzip();
            DECISION.make(py, (FACT.make(py, fact.parts())?, keep, keep_value, drop_value))
        };
        match LISTS[place] {
            "kept" => facts(py, step.kept().map(|decided| &decided.fact)),
            "dropped" => facts(py, step.dropped().map(|decided| &decided.fact)),
            "replaced" => entries(py, &step.replaced),
            "evicted" => entries(py, step.evicted.iter().map(|evicted| &evicted.entry)),
            "refused" => facts(py, step.refused.iter()),
            "decisions" => list(py, step.decisions.iter().map(decision)),
            "refused_source" => PyList::new(py, [step.refused_source.as_deref()]),
            _ => PyList::new(py, step.evicted.iter().map(|evicted| evicted.value)),
        }
    }

    fn lists<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, (0..LISTS.len()).map(|place| self.list(py, place)).collect::<PyResult<Vec<_>>>()?)
    }
}

#[pymethods]
impl Step {
    /// The facts that were kept.
    #[getter]
    fn kept<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.list(py, 0)
    }

    /// The facts that were not.
    #[getter]
    fn dropped<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.list(py, 1)
    }

    /// The entries that a newer tail made out of date. They are removed, unless their relation keeps a history.
    #[getter]
    fn replaced<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.list(py, 2)
    }

    /// The entries removed to make room. A fact kept in this very step may be among them.
    #[getter]
    fn evicted<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.list(py, 3)
    }

    /// The facts that could not be kept: those that are too large, and those to be pinned when pins fill the memory.
    #[getter]
    fn refused<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.list(py, 4)
    }

    /// Each observed fact in order, with its fate and the values behind that.
    #[getter]
    fn decisions<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.list(py, 5)
    }

    /// For each of `evicted`: its value, if a learned policy chose it.
    #[getter]
    fn evicted_values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.list(py, 6)
    }

    /// The source, if the facts were stored without it because it would have pushed out most of the memory.
    #[getter]
    fn refused_source<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.list(py, 7)?.get_item(0)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let lists = self.lists(py)?;
        let shown = LISTS[..5].iter().zip(&lists).filter(|(_, list)| list.len().is_ok_and(|len| len > 0));
        Ok(format!("Step({})", shown.map(|(name, list)| format!("{name}={list}")).collect::<Vec<_>>().join(", ")))
    }

    fn __eq__(&self, py: Python<'_>, other: &Self) -> PyResult<bool> {
        self.lists(py)?.eq(other.lists(py)?)
    }

    #[staticmethod]
    fn _restore(lists: Py<PyTuple>) -> Self {
        Self(Contents::Unpickled(lists))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyTuple>,))> {
        Ok((py.get_type::<Self>().getattr("_restore")?, (self.lists(py)?,)))
    }
}
