//! A memory as RDF 1.2 Turtle.

use std::collections::BTreeSet;

use crate::fact::Names;
use crate::memory::{Entry, LongTerm};

const PREFIXES: &str = "\
@prefix : <urn:kg-memory:name:> .
@prefix kg: <urn:kg-memory:annotation:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .

";

/// The local part of a name's IRI: every byte but ASCII letters, digits and `_` is percent-encoded.
fn local(text: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    text.bytes().map(|byte| if plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") }).collect()
}

fn literal(text: &str) -> String {
    let special = |c: char| c.is_control() || c == '"' || c == '\\';
    text.chars().map(|c| if special(c) { format!("\\u{:04X}", u32::from(c)) } else { c.to_string() }).collect()
}

/// The entries, oldest first, each as a triple with its three annotations. Each annotation block
/// has its own reifier, so copies of a fact stay apart. A name that needs encoding also gets an
/// `rdfs:label` with its text.
///
/// An entry of a [`Memory`](super::Memory) that is no longer true is quoted, and so not asserted.
pub fn turtle(memory: &LongTerm, names: &Names) -> String {
    asserting(memory, names, |entry| !memory.is_guarded() || memory.is_current(entry))
}

pub(super) fn asserting(memory: &LongTerm, names: &Names, is_true: impl Fn(&Entry) -> bool) -> String {
    let (mut out, mut used) = (PREFIXES.to_owned(), BTreeSet::new());
    for (_, entry) in memory.iter() {
        let [head, relation, tail] = names.spell(entry.fact).map(local);
        let (added, accessed, recalled) = (entry.time_added, entry.last_accessed, entry.num_recalled);
        let triple = format!(":{head} :{relation} :{tail}");
        let annotations = format!("kg:time_added {added} ; kg:last_accessed {accessed} ; kg:num_recalled {recalled}");
        out += &match is_true(entry) {
            true => format!("{triple} {{| {annotations} |}} .\n"),
            false => format!("<< {triple} >> {annotations} .\n"),
        };
        used.extend(names.spell(entry.fact));
    }
    for text in used.into_iter().filter(|&text| local(text) != text) {
        out += &format!(":{} rdfs:label \"{}\" .\n", local(text), literal(text));
    }
    out
}
