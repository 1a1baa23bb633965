//! The native half of the Gymnasium environments.

use kg_memory::env::Environment;
use kg_memory::env::room::{self, Field, History, MOVES, Observations, Problem};
use kg_memory::job::memory_settings;
use kg_memory::{MemoryConfig, Rule};
use numpy::ndarray::{ArrayD, IxDyn};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArrayDyn};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::arguments::{self, count};
use crate::errors::{OrRaise, guarded};
use crate::jobs::Source;
use crate::lock::Lock;

/// A step of this many episodes takes long enough to be worth letting other threads run.
const MANY_EPISODES: usize = 1024;

type Dict<'py> = Bound<'py, PyDict>;
type Stepped<'py> = (Dict<'py>, Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<bool>>, Option<Dict<'py>>);

/// Episodes of one world that step together. With no `num_envs` there is one, whose arrays have no first axis.
#[pyclass(frozen, module = "kg_memory._native")]
pub struct Batch {
    inner: Lock<room::Batch>,
    num_envs: Option<usize>,
    /// Each with its key.
    fields: Vec<(Py<PyString>, Field)>,
    /// The world's table of names.
    #[pyo3(get)]
    names: Vec<String>,
    /// The names that can answer. They come first in the table.
    #[pyo3(get)]
    rooms: Vec<String>,
    /// For each number in an action, how many values it can take.
    #[pyo3(get)]
    choices: Vec<usize>,
}

impl Batch {
    fn array<'py, T: Element>(&self, py: Python<'py>, field: &Field, values: Vec<T>) -> PyResult<Bound<'py, PyAny>> {
        let shape: Vec<_> = self.num_envs.iter().chain(&field.shape).copied().collect();
        let array = ArrayD::from_shape_vec(IxDyn(&shape), values);
        Ok(array.map_err(|error| PyRuntimeError::new_err(error.to_string()))?.into_pyarray(py).into_any())
    }

    fn arrays<'py>(&self, py: Python<'py>, mut observations: Observations) -> PyResult<Dict<'py>> {
        let arrays = PyDict::new(py);
        for (key, field) in &self.fields {
            let array = match field.high {
                Some(_) => self.array(py, field, observations.take_numbers(field)),
                None => self.array(py, field, observations.take_mask(field)),
            };
            arrays.set_item(key, array?)?;
        }
        Ok(arrays)
    }
}

#[pymethods]
impl Batch {
    /// With `settings` for a memory it is the transfer problem, and otherwise RoomKG itself.
    #[new]
    fn new(
        py: Python<'_>,
        world: &Source,
        settings: Option<&Dict<'_>>,
        shows_memory: bool,
        num_envs: Option<&Bound<'_, PyAny>>,
        autoreset: &str,
    ) -> PyResult<Self> {
        let problem = match settings {
            None => Problem::Room,
            Some(_) => {
                arguments::refuse_unknown(
                    settings,
                    &["world", "observe_memory", "render_mode"],
                    &arguments::memory_keys(),
                )?;
                let memory =
                    memory_settings(&Rule::Always.into(), MemoryConfig::default(), &arguments::settings(settings)?);
                Problem::Transfer { memory: memory.or_raise()?, shows_memory }
            }
        };
        let num_envs = num_envs.map(|number| count("num_envs", number)).transpose()?;
        let make = || room::Batch::new(world.source.world()?, problem, num_envs.unwrap_or(1), autoreset.parse()?);
        let batch = py.detach(|| guarded(make))?;
        Ok(Self {
            num_envs,
            fields: batch
                .fields()
                .into_iter()
                .map(|field| (PyString::intern(py, field.name).unbind(), field))
                .collect(),
            names: batch.world().names().iter().map(String::from).collect(),
            rooms: batch.world().plan().rooms.iter().map(|room| room.name.clone()).collect(),
            choices: batch.choices().to_vec(),
            inner: Lock::new(batch, false),
        })
    }

    /// What each move is called.
    #[getter]
    fn moves(&self) -> Vec<&'static str> {
        MOVES.iter().map(|way| way.map_or("stay", |way| way.name())).collect()
    }

    /// Each array of an observation: its key, its shape, and its highest value unless it is a mask.
    #[getter]
    fn fields(&self) -> Vec<(&'static str, Vec<usize>, Option<usize>)> {
        self.fields.iter().map(|(_, field)| (field.name, field.shape.clone(), field.high)).collect()
    }

    /// Each episode's seed, once it has been reset.
    #[getter]
    fn seeds(&self, py: Python<'_>) -> PyResult<Vec<Option<u64>>> {
        self.inner.with(py, |batch| batch.seeds().collect())
    }

    /// Whether a step can be taken without a reset.
    #[getter]
    fn is_running(&self, py: Python<'_>) -> PyResult<bool> {
        self.inner.with(py, |batch| batch.check_running().is_ok())
    }

    fn reset<'py>(
        &self,
        py: Python<'py>,
        seeds: Vec<Option<Bound<'py, PyAny>>>,
        chosen: Vec<bool>,
    ) -> PyResult<Dict<'py>> {
        let seeds = seeds.iter().map(|seed| seed.as_ref().map(|seed| count("seed", seed)).transpose());
        let seeds: Vec<_> = seeds.collect::<PyResult<_>>()?;
        let observations = self.inner.with(py, |batch| batch.reset(&seeds, &chosen))?.or_raise()?;
        self.arrays(py, observations)
    }

    /// The observations, the rewards, which episodes ended, and their final observations if those are apart.
    fn step<'py>(&self, py: Python<'py>, actions: PyReadonlyArrayDyn<'py, i64>) -> PyResult<Stepped<'py>> {
        let actions = actions.as_array();
        let wanted = self.num_envs.into_iter().chain([self.choices.len()]);
        if !actions.shape().iter().copied().eq(wanted.clone()) {
            let (found, wanted) = (actions.shape(), wanted.collect::<Vec<_>>());
            return Err(PyValueError::new_err(format!("the action has the shape {found:?}; it must be {wanted:?}")));
        }
        let actions = actions.as_standard_layout();
        let actions = actions.as_slice().unwrap_or_default();
        let stepped = if self.num_envs < Some(MANY_EPISODES) {
            self.inner.with(py, |batch| batch.step(actions))?.or_raise()?
        } else {
            // Another thread could write to the array meanwhile.
            let actions = actions.to_vec();
            self.inner.detached(py, |batch| batch.step(&actions))?.or_raise()?
        };
        let last = stepped.last.map(|last| self.arrays(py, last)).transpose()?;
        Ok((
            self.arrays(py, stepped.observations)?,
            stepped.rewards.into_pyarray(py),
            stepped.terminated.into_pyarray(py),
            last,
        ))
    }

    fn render(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.inner.with(py, |batch| batch.render())?.or_raise()
    }

    /// What brought each episode to where it is.
    fn histories(&self, py: Python<'_>) -> PyResult<Vec<History>> {
        self.inner.with(py, |batch| batch.histories())
    }

    /// Brings the episodes to where those were.
    fn replay(&self, py: Python<'_>, histories: Vec<History>) -> PyResult<()> {
        self.inner.with(py, |batch| batch.replay(&histories))?.or_raise()
    }
}
