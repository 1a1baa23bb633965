//! From Python's values to the crate's, with errors that say what was wanted.

use kg_memory::job::{memory_record, unknown};
use kg_memory::{MemoryConfig, Query};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFrozenSet, PyList, PySet, PyString, PyTuple};

use crate::exit::calling;
use crate::records;

pub type Fact = [PyBackedStr; 3];

/// The error for a `value` that is not `wanted`.
pub fn wrong_type(wanted: &str, value: &Bound<'_, PyAny>) -> PyErr {
    value.get_type().name().map_or_else(|error| error, |name| PyTypeError::new_err(format!("{wanted}, not {name}")))
}

/// A whole number from 0 up.
pub fn count<T: TryFrom<u64>>(name: &str, value: &Bound<'_, PyAny>) -> PyResult<T> {
    match value.extract::<u64>() {
        _ if value.is_instance_of::<PyBool>() => Err(wrong_type(&format!("{name} must be an int"), value)),
        Err(error) if error.is_instance_of::<PyTypeError>(value.py()) => {
            Err(wrong_type(&format!("{name} must be an int"), value))
        }
        number => number
            .ok()
            .and_then(|number| number.try_into().ok())
            .ok_or_else(|| PyValueError::new_err(format!("{name} is {value}; it must be from 0 to 2**64 - 1"))),
    }
}

/// The most results wanted.
pub struct Limit(pub usize);

impl Limit {
    /// `None` stands for no limit.
    pub fn or_none(limit: Option<Self>) -> usize {
        limit.map_or(usize::MAX, |limit| limit.0)
    }
}

impl FromPyObject<'_, '_> for Limit {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        count("limit", &value).map(Self)
    }
}

#[inline]
fn name(value: Bound<'_, PyAny>) -> PyResult<PyBackedStr> {
    value.cast_into::<PyString>().map_err(|error| wrong_type("a name must be a str", &error.into_inner()))?.try_into()
}

/// The argument `key`, which must be a str.
#[inline]
pub fn text<'a>(key: &str, value: &'a Bound<'_, PyAny>) -> PyResult<&'a str> {
    value.cast::<PyString>().map_err(|_| wrong_type(&format!("{key} must be a str"), value))?.to_str()
}

/// The relations that the keyword `key` declares: one name, or any number.
pub fn names(key: &str, value: Option<&Bound<'_, PyAny>>) -> PyResult<Vec<String>> {
    let Some(value) = value else { return Ok(Vec::new()) };
    if let Ok(one) = value.extract::<String>() {
        // The command would read several names here, and a relation may have a comma in its name.
        if one.contains(',') {
            let list: Vec<_> = one.split(',').map(str::trim).collect();
            return Err(PyValueError::new_err(format!("{key}={one:?} has a comma; pass a list, as in {key}={list:?}")));
        }
        return Ok(vec![one]);
    }
    calling(|| {
        let items =
            value.try_iter().map_err(|_| wrong_type(&format!("{key} must be a str or a list of them"), value))?;
        items.map(|item| Ok(name(item?)?.to_string())).collect()
    })
}

/// A sequence of head, relation and tail, or an entry.
#[inline]
pub fn fact(value: &Bound<'_, PyAny>) -> PyResult<Fact> {
    match value.cast::<PyTuple>() {
        Ok(parts) if parts.len() == 3 || records::is_entry(value)? => {
            Ok([name(parts.get_item(0)?)?, name(parts.get_item(1)?)?, name(parts.get_item(2)?)?])
        }
        _ => calling(|| other_fact(value)),
    }
}

fn other_fact(value: &Bound<'_, PyAny>) -> PyResult<Fact> {
    const WANTED: &str = "a fact must be (head, relation, tail)";
    let is_text = value.is_instance_of::<PyString>() || value.is_instance_of::<PyBytes>();
    let is_unordered =
        value.is_instance_of::<PyDict>() || value.is_instance_of::<PySet>() || value.is_instance_of::<PyFrozenSet>();
    let length = value.len().ok().filter(|_| !is_text && !is_unordered).ok_or_else(|| wrong_type(WANTED, value))?;
    let misfit = || PyValueError::new_err(format!("{WANTED}, and this has {length} parts"));
    if length != 3 {
        return Err(misfit());
    }
    value.try_iter()?.take(4).map(|part| name(part?)).collect::<PyResult<Vec<_>>>()?.try_into().map_err(|_| misfit())
}

/// A fact that was given whole, or as three arguments.
pub fn spread_fact(
    head: Bound<'_, PyAny>,
    relation: Option<Bound<'_, PyAny>>,
    tail: Option<Bound<'_, PyAny>>,
) -> PyResult<Fact> {
    match (relation, tail) {
        (None, None) => fact(&head),
        (Some(relation), Some(tail)) => Ok([name(head)?, name(relation)?, name(tail)?]),
        _ => Err(PyTypeError::new_err("give a whole fact: head, relation and tail")),
    }
}

#[inline]
pub fn facts(value: &Bound<'_, PyAny>) -> PyResult<Vec<Fact>> {
    const WANTED: &str = "facts must be a list such as [(head, relation, tail)]";
    let each = |item: Bound<'_, PyAny>| match item.is_instance_of::<PyString>() {
        true => Err(PyTypeError::new_err(format!("{WANTED}, and this holds a str"))),
        false => fact(&item),
    };
    match value.cast_exact::<PyList>() {
        Ok(list) => list.iter().map(each).collect(),
        Err(_) => calling(|| {
            if !value.is_instance_of::<PyTuple>() && value.hasattr("columns")? {
                let rows = r#"frame[["head", "relation", "tail"]].to_numpy()"#;
                return Err(PyTypeError::new_err(format!("{WANTED}; of a DataFrame, pass the rows: {rows}")));
            }
            value.try_iter().map_err(|_| wrong_type(WANTED, value))?.map(|item| each(item?)).collect()
        }),
    }
}

/// The question whose missing part is `None`.
#[inline]
pub fn query<'a>(
    head: Option<&'a Bound<'_, PyAny>>,
    relation: Option<&'a Bound<'_, PyAny>>,
    tail: Option<&'a Bound<'_, PyAny>>,
) -> PyResult<Query<'a>> {
    match (head, relation, tail) {
        (Some(head), Some(relation), None) => Ok(Query::Tail(text("head", head)?, text("relation", relation)?)),
        (None, Some(relation), Some(tail)) => Ok(Query::Head(text("relation", relation)?, text("tail", tail)?)),
        (Some(head), None, Some(tail)) => Ok(Query::Relation(text("head", head)?, text("tail", tail)?)),
        _ => Err(PyTypeError::new_err("give exactly two of head, relation and tail; the third is asked for")),
    }
}

/// The keywords that set a memory.
pub fn memory_keys() -> Vec<String> {
    memory_record(MemoryConfig::default()).into_iter().map(|(key, _)| key).collect()
}

/// Refuses a keyword that is neither one of a call's `own` nor one of its `settings`. A hyphen counts as an underscore.
pub fn refuse_unknown(given: Option<&Bound<'_, PyDict>>, own: &[&str], settings: &[String]) -> PyResult<()> {
    let given: Vec<String> = given.map(|given| given.keys().extract()).transpose()?.unwrap_or_default();
    let settings: Vec<_> = settings.iter().map(|key| key.replace('-', "_")).collect();
    let known: Vec<_> = own.iter().copied().chain(settings.iter().map(String::as_str)).collect();
    match given.iter().find(|key| !known.contains(&key.replace('-', "_").as_str())) {
        Some(stray) => Err(PyTypeError::new_err(unknown("keyword", stray, &known).to_string())),
        None => Ok(()),
    }
}

/// Keywords as settings in text. One that is `None` keeps its default.
pub fn settings(keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Vec<(String, String)>> {
    let setting = |(key, value): (Bound<'_, PyAny>, Bound<'_, PyAny>)| {
        let text = match value.extract::<bool>() {
            Ok(flag) => flag.to_string(),
            Err(_) if value.is_instance_of::<PyString>() => value.extract()?,
            Err(_) if value.extract::<f64>().is_ok() => value.str()?.extract()?,
            Err(_) => return Err(wrong_type(&format!("{key} must be a number, a bool or a str"), &value)),
        };
        Ok((key.extract()?, text))
    };
    keywords.into_iter().flatten().filter(|(_, value)| !value.is_none()).map(setting).collect()
}
