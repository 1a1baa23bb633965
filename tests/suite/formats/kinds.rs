//! Facts, questions and retractions.

use kg_memory::env::log::Questions;
use kg_memory::formats::{LogOptions, stream_log};

use super::{gives, log, notes, read, refused};

fn with_kind(rows: &str) -> String {
    format!("head,relation,tail,time,Kind\n{}\n", rows.replace(' ', "\n"))
}

#[test]
fn kinds_make_questions_and_retractions() {
    assert_eq!(
        read(with_kind("a,b,c,10,Fact a,b,d,9.5, a,b,c,10.0,QUESTION")).unwrap(),
        "9.5: a b d; 10: a b c, a b c?"
    );
    let rows = "ann,drinks,tea,1,fact ann,drinks,tea,2,retract ann,drinks,tea,3,question";
    gives(&with_kind(rows), "", "1: ann drinks tea; 2: not ann drinks tea; 3: ann drinks tea?");
    refused(with_kind("a,b,c,1,delete"), "", "line 2: the kind is \"delete\"");
}

#[test]
fn within_a_step_the_last_word_on_a_fact_holds() {
    for (rows, step) in [
        ("a,b,c,1,fact a,b,d,1,fact a,b,c,1,retract", "1: not a b c, a b d"),
        ("a,b,c,1,retract a,b,c,1,fact", "1: not a b c, a b c"),
        ("a,b,c,1,fact a,b,c,1,retract a,b,d,1,fact a,b,c,1,fact", "1: not a b c, a b d, a b c"),
        ("a,b,c,1,retract a,b,c,1,fact a,b,c,1,retract", "1: not a b c"),
        ("a,b,c,1.9,retract a,b,c,1.1,fact", "1: not a b c"),
        ("a,b,Zoe\u{308},1,fact a,b,Zoë,1,retract", "1: not a b Zoë"),
    ] {
        gives(&with_kind(rows), "step=1", step);
    }
}

#[test]
fn only_a_question_may_leave_its_tail_empty() {
    gives(&with_kind("a,b,c,1,question a,b,,1,question d,e,f,1,question"), "", "1: a b c?, a b _?, d e f?");
    refused(with_kind("a,b,,1,fact"), "", "line 2: the tail is empty");
    refused(with_kind("a,b,,1,retract"), "", "line 2: the tail is empty");
    refused(with_kind(",b,c,1,question"), "", "line 2: the head is empty");
}

#[test]
fn kinds_in_a_column_of_another_name_are_refused_or_noted() {
    for (word, step) in [("query", "a b c?"), ("Question", "a b c?"), ("retract", "not a b c")] {
        let text = format!("head,relation,tail,time,type\na,b,c,1,fact\na,b,c,2,{word}\n");
        refused(&text, "", "line 3: the column \"type\" looks like the kind; pass `columns` = \"kind=type\"");
        gives(&text, "columns=kind=type", &format!("1: a b c; 2: {step}"));
        gives(&text, "columns=kind=", "1: a b c; 2: a b c");
    }
    let text = "head,relation,tail,time,is_question\na,b,c,1,no\na,b,c,2,yes\n";
    assert_eq!(notes(text), ["the columns [\"is_question\"] are ignored; if one marks questions, call it kind"]);
}

#[test]
fn the_caller_hears_whether_there_is_a_kind_column() {
    for (text, expected) in [
        (&*with_kind("a,b,c,1, a,b,c,2,"), Questions::Listed),
        ("head,relation,tail,time\na,b,c,1\na,b,c,2\n", Questions::NextStep),
        ("a,b,c,1,0\na,b,c,2,0\n", Questions::NextStep),
    ] {
        let mut heard = Vec::new();
        let each = |_: &_, questions| {
            heard.push(questions);
            Ok(())
        };
        stream_log(text.as_bytes(), "pipe", &LogOptions::default(), drop, each).unwrap();
        assert_eq!((heard, log(text, "").unwrap().questions()), (vec![expected; 2], expected));
    }
}
