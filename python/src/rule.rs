//! A Python function as a rule, and what it is shown.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use kg_memory::Query;
use kg_memory::fact::{Fact, Question};
use kg_memory::memory::{self, Curator, Decision, Entry, Stream};
use kg_memory::policy::Transfer;
use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyString};
use scoped_tls_hkt::scoped_thread_local;

use crate::arguments::{self, query, wrong_type};
use crate::errors::{OrRaise, abandon};
use crate::exit::calling;
use crate::policy::Policy;
use crate::records::{self, FACT};

/// The step that a rule is deciding on this thread, with the number that its [`View`] holds.
#[derive(Clone, Copy)]
struct Deciding<'a>(u64, memory::View<'a>);

scoped_thread_local!(static DECIDING: for<'a> Deciding<'a>);

/// Whether this thread is inside a rule.
pub fn is_deciding() -> bool {
    DECIDING.is_set()
}

/// What a user passed to decide a memory's contents.
pub enum Chosen {
    Transfer(Transfer),
    Function(Function),
}

impl Chosen {
    pub fn new(value: &Bound<'_, PyAny>) -> PyResult<Self> {
        const LOAD: &str = "to use a policy file, pass Policy.load(path)";
        if let Ok(name) = value.cast::<PyString>() {
            match name.to_str()? {
                path if path.contains(['.', '/', '\\']) => {
                    Err(PyValueError::new_err(format!("{path:?} is no rule's name; {LOAD}")))
                }
                name => name.parse().map(Self::Transfer).or_raise(),
            }
        } else if let Ok(policy) = value.cast::<Policy>() {
            Ok(Self::Transfer(policy.get().0.clone().into()))
        } else if value.is_callable() {
            Function::new(value).map(Self::Function)
        } else if value.hasattr("__fspath__")? {
            Err(PyTypeError::new_err(format!("a path is not a policy; {LOAD}")))
        } else {
            Err(wrong_type("the policy must be a Policy, a rule's name or a function", value))
        }
    }
}

/// Keeps the facts for which `function(fact, view)` is true. All its clones hold one reference between them.
#[derive(Clone)]
pub struct Function(pub Arc<Py<PyAny>>);

impl Function {
    pub fn new(value: &Bound<'_, PyAny>) -> PyResult<Self> {
        let function = value.is_callable().then(|| Self(Arc::new(value.clone().unbind())));
        function.ok_or_else(|| wrong_type("the rule must be a function", value))
    }

    pub fn name(&self, py: Python<'_>) -> String {
        self.0.bind(py).getattr("__name__").map_or_else(|_| "a function".into(), |name| name.to_string())
    }

    fn decide(&self, py: Python<'_>, view: &memory::View<'_>, decisions: &mut Vec<Decision>) -> PyResult<()> {
        static VIEWS: AtomicU64 = AtomicU64::new(0);
        let number = VIEWS.fetch_add(1, Ordering::Relaxed);
        let shown = Bound::new(py, View(number))?;
        DECIDING.set(Deciding(number, *view), || {
            view.facts.iter().try_for_each(|&fact| {
                decisions.push(calling(|| keeps(&self.0.bind(py).call1((spelled(py, view, fact)?, &shown))?))?.into());
                Ok(())
            })
        })
    }
}

/// What a rule returned. Truth alone will not do: a forgotten `return` would drop every fact.
fn keeps(returned: &Bound<'_, PyAny>) -> PyResult<bool> {
    if returned.is_instance_of::<PyInt>() || returned.extract::<bool>().is_ok() || returned.extract::<i64>().is_ok() {
        return returned.is_truthy();
    }
    Err(wrong_type("a rule must return True or False", returned))
}

impl Curator for Function {
    /// A step decides before it changes anything, so one that is abandoned here leaves the memory as it was.
    fn transfer(&mut self, view: &memory::View<'_>, _: &mut Stream, decisions: &mut Vec<Decision>) {
        calling(|| Python::attach(|py| self.decide(py, view, decisions))).unwrap_or_else(|error| abandon(error));
    }
}

fn spelled<'py>(py: Python<'py>, view: &memory::View<'_>, fact: Fact) -> PyResult<Bound<'py, PyAny>> {
    FACT.make(py, <(_, _, _)>::from(view.names.spell(fact)))
}

fn entry<'py>(py: Python<'py>, view: &memory::View<'_>, entry: &Entry) -> PyResult<Bound<'py, PyAny>> {
    records::entry(py, &view.stored(entry))
}

/// What a rule sees: the step's facts, and long-term memory as it was before any of them.
///
/// `len(view)` counts the entries, and `fact in view` says whether a fact is stored. Looking changes
/// nothing. A view can be used only while the rule is deciding that step.
#[pyclass(frozen, module = "kg_memory")]
pub struct View(u64);

impl View {
    fn with<T>(&self, look: impl FnOnce(&memory::View<'_>) -> PyResult<T>) -> PyResult<T> {
        let seen =
            is_deciding().then(|| DECIDING.with(|Deciding(number, view)| (number == self.0).then(|| look(&view))));
        seen.flatten()
            .unwrap_or_else(|| Err(PyRuntimeError::new_err("a view can be used only while its rule is deciding")))
    }
}

#[pymethods]
impl View {
    /// The step under way, counted from 0.
    #[getter]
    fn step(&self) -> PyResult<u64> {
        self.with(|view| Ok(view.memory.now()))
    }

    /// The most entries that the memory holds.
    #[getter]
    fn capacity(&self) -> PyResult<usize> {
        self.with(|view| Ok(view.memory.config().capacity))
    }

    /// Short-term memory: all the facts of this step.
    #[getter]
    fn facts<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.with(|view| view.facts.iter().map(|&fact| spelled(py, view, fact)).collect())
    }

    /// The number of entries that hold this fact.
    fn count(&self, fact: &Bound<'_, PyAny>) -> PyResult<usize> {
        let fact = arguments::fact(fact)?;
        self.with(|view| {
            let [Some(head), Some(relation), Some(tail)] = fact.each_ref().map(|name| view.names.get(name)) else {
                return Ok(0);
            };
            Ok(view.memory.copies(Fact::new(head, relation, tail)).len())
        })
    }

    /// The entries that match two of head, relation and tail, newest first.
    #[pyo3(signature = (head=None, relation=None, tail=None))]
    fn matches<'py>(
        &self,
        py: Python<'py>,
        head: Option<&Bound<'_, PyAny>>,
        relation: Option<&Bound<'_, PyAny>>,
        tail: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (ask, first, second): (fn(_, _) -> _, _, _) = match query(head, relation, tail)? {
            Query::Tail(head, relation) => (Question::tail, head, relation),
            Query::Head(relation, tail) => (Question::head, relation, tail),
            Query::Relation(head, tail) => (Question::relation, head, tail),
        };
        self.with(|view| {
            let question = view.names.get(first).zip(view.names.get(second)).map(|(first, second)| ask(first, second));
            let found = question.into_iter().flat_map(|question| view.memory.matches(question).iter());
            found.map(|(_, stored)| entry(py, view, stored)).collect()
        })
    }

    /// Every entry, oldest first.
    fn entries<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.with(|view| view.memory.iter().map(|(_, stored)| entry(py, view, stored)).collect())
    }

    fn __len__(&self) -> PyResult<usize> {
        self.with(|view| Ok(view.memory.len()))
    }

    fn __contains__(&self, fact: &Bound<'_, PyAny>) -> PyResult<bool> {
        Ok(self.count(fact)? > 0)
    }

    fn __repr__(&self) -> String {
        let live = self.with(|view| Ok(format!("<View of step {}: {} entries>", view.memory.now(), view.memory.len())));
        live.unwrap_or_else(|_| "<View of a step that is over>".into())
    }
}
