//! JSON Lines.

use kg_memory::env::log::Questions;

use super::{gives, log, read, refused, stream};

const FIRST: &str = r#"{"head":"ann","relation":"is_in","tail":"hall","time":1}"#;

#[test]
fn each_object_is_a_row() {
    let second = r#"{ "time": "2", "tail": " \"shed\"\n", "relation": "is_in", "head": "Zoe\u0308", "by": [{}] }"#;
    gives(&format!("\u{feff}{FIRST}\r\n\r\n{second}"), "", "1: ann is_in hall; 2: Zoë is_in  \"shed\"\n");
    let other = r#"{"user":"ann","predicate":"is_in","object":"hall","date":"2024-01-31"}"#;
    refused(other, "", "line 1 has no key head; add it, or name the columns");
    gives(other, "columns=head=user", "2024-01-31: ann is_in hall");
}

#[test]
fn numbers_keep_every_digit() {
    let text = r#"{"head":12345678901234567890123,"relation":1.50,"tail":true,"time":1700000000.000000001}"#;
    gives(text, "", "1700000000.000000001: 12345678901234567890123 1.50 true");
}

#[test]
fn a_key_that_is_absent_or_null_is_an_empty_cell() {
    let text = r#"{"head":"a","relation":"b","tail":null,"time":1,"kind":"question"}
        {"head":"a","relation":"b","time":1,"kind":"question"}
        {"head":"a","relation":"b","tail":"c","time":2}"#;
    gives(text, "", "1: a b _?, a b _?; 2: a b c");
    assert_eq!(log(text, "").unwrap().questions(), Questions::Listed);
}

#[test]
fn a_kind_may_first_appear_late_in_a_file_but_not_in_a_stream() {
    let text = format!("{FIRST}\n{}", FIRST.replace("1}", r#"2,"kind":"question"}"#));
    assert_eq!(read(&text).unwrap(), "1: ann is_in hall; 2: ann is_in hall?");
    assert_eq!(log(&text, "").unwrap().questions(), Questions::Listed);
    assert!(stream(&text, "").unwrap_err().contains("line 2 has a kind and the first row has none"));
}

#[test]
fn a_bad_line_is_refused_by_number() {
    for (line, words) in [
        (FIRST.replace('}', ""), "line 2 is not a JSON object"),
        (FIRST.replace("\"hall\"", "[\"hall\"]"), "line 2: \"tail\" is a list or an object"),
        (FIRST.replace("\"tail\"", "\"tial\""), "line 2: the tail is empty"),
        (FIRST.replace("1}", "null}"), "line 2: the time is empty"),
        (FIRST.replace("1}", r#"1,"type":"question"}"#), "line 2: the column \"type\" looks like the kind"),
    ] {
        refused(format!("{FIRST}\n{line}\n"), "", words);
    }
}
