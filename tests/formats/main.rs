//! Logs and world files as people save them.

#[path = "../common/mod.rs"]
mod common;
mod worlds;

use common::Folder;
use kg_memory::env::Environment;
use kg_memory::fact::Fact;
use kg_memory::formats::{LogOptions, read_log};

const CLEAN: &str =
    "head,relation,tail,time\nann,likes,tea,2024-01-02\nbob,likes,café,2024-01-02\nann,meets,bob,2024-01-31\n";
const STEPS: &str = "2024-01-02: ann likes tea, bob likes café; 2024-01-31: ann meets bob";

fn read_with(text: impl AsRef<[u8]>, options: &LogOptions) -> Result<String, String> {
    let folder = Folder::new();
    let log = read_log(folder.write("log", text), options, drop).map_err(|error| error.to_string())?;
    let spell = |facts: &[Fact], mark: &str| {
        facts.iter().map(|&fact| log.names().spell(fact).join(" ") + mark).collect::<Vec<_>>()
    };
    let steps = log.steps().iter().map(|s| {
        format!(
            "{}: {}",
            s.label,
            [spell(&s.facts, ""), spell(&s.questions.iter().filter_map(|q| q.fact()).collect::<Vec<_>>(), "?")]
                .concat()
                .join(", ")
        )
    });
    Ok(steps.collect::<Vec<_>>().join("; "))
}

fn read(text: impl AsRef<[u8]>) -> Result<String, String> {
    read_with(text, &LogOptions::default())
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let rows = CLEAN.split_once('\n').unwrap().1;
    let each_line = |change: &dyn Fn(&str) -> String| CLEAN.lines().map(|line| change(line) + "\n").collect::<String>();
    for text in [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ", "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,,,\n  \n"),
        CLEAN.replace('é', "e\u{301}"),
        CLEAN.replace("2024-01-02", "02/01/2024").replace("2024-01-31", "31/01/2024"),
        CLEAN.replace("2024-01-02", "02.01.24").replace("2024-01-31", "31.01.24"),
        CLEAN.replace("2024-01-02", "1/2/2024").replace("2024-01-31", "1/31/2024"),
        CLEAN.replace("2024-01-02", "\"Jan 2, 2024\"").replace("2024-01-31", "31 January 2024"),
        format!("\u{feff}{CLEAN}"),
        format!("Events, January\n\nExported:,today\n{CLEAN}"),
        CLEAN.replace("bob,likes", "\u{feff}head,relation,tail,time\nbob,likes"),
        format!("sep=,\n{CLEAN}"),
        format!("Subject,PREDICATE, Object ,Timestamp\n{rows}"),
        format!("\u{feff}{rows}"),
        format!("Events, January\n{}", rows.replace(',', "\t")),
        each_line(&|line| format!("{line},")),
        each_line(&|line| format!("7,{line},note")),
        each_line(&|line| format!("{line},{}", if line.starts_with('b') { "question" } else { "complaint" })),
        each_line(&|line| format!("{line},{}", if line.starts_with('b') { "\"1, 2, 3,\n4, 5 or 6\"" } else { "note" })),
        each_line(&|line| line.rsplit(',').collect::<Vec<_>>().join(",")),
        each_line(&|line| format!("\"{}\"", line.replace(',', "\",\""))),
        each_line(&|line| format!("\"{}\"", line.replace(',', "\", \""))),
        "ann,likes,tea,2024-01-02\nann,meets,bob,2024-01-31\nbob,likes,café,2024-01-02\n".to_owned(),
    ] {
        assert_eq!(read(&text).as_deref(), Ok(STEPS), "{text:?}");
    }
}

#[test]
fn numbers_sort_as_numbers_and_kinds_make_questions() {
    let text = "head,relation,tail,time,Kind\na,b,c,10,Fact\na,b,d,9.5,\na,b,c,10.0,QUESTION\n";
    assert_eq!(read(text).unwrap(), "9.5: a b d; 10: a b c, a b c?");
}

#[test]
fn quotes_go_only_when_they_enclose_a_whole_cell() {
    for (cell, name) in [
        (r#""Weird_Al"_Yankovic"#, r#""Weird_Al"_Yankovic"#),
        (r#"a 3" nail"#, r#"a 3" nail"#),
        (r#" "Smith, John" "#, "Smith, John"),
        (r#""""A"" and ""B""""#, r#""A" and "B""#),
        ("\"two\nlines\"", "two\nlines"),
    ] {
        for separator in [",", "\t"] {
            let text = ["x", "y", "z", "1\na", "b", cell, "2\n"].join(separator);
            assert_eq!(read(text), Ok(format!("1: x y z; 2: a b {name}")));
        }
    }
}

#[test]
fn a_step_with_a_unit_reads_eight_digits_as_a_date() {
    let options = LogOptions { step: Some("1w".parse().unwrap()), ..LogOptions::default() };
    assert_eq!(read_with("a,b,c,20240131\nd,e,f,20240201", &options).unwrap(), "2024-01-29: a b c, d e f");
}

#[test]
fn options_name_columns_group_times_and_settle_dates() {
    let options = LogOptions {
        columns: "head=User,relation=action,tail=item,time=when,kind=".parse().unwrap(),
        step: Some("1d".parse().unwrap()),
        dates: Some("dmy".parse().unwrap()),
    };
    let text =
        "when;user;action;item;kind\n01/02/2024 23:00;a;b;c;web\n01/02/2024 08:00;d;e;f;app\n02/02/2024;g;h;i;web\n";
    assert_eq!(read_with(text, &options).unwrap(), "2024-02-01: a b c, d e f; 2024-02-02: g h i");
}

#[test]
fn a_bad_log_is_refused_with_its_line_and_the_cause() {
    let header = "head,relation,tail,time\r\n\r\na,b,c,1\r\n";
    for (text, words) in [
        (format!("{header}a,b,2"), "line 4: the row is short"),
        (format!("{header}a,b,c,d,2"), "line 4: the row has 5 cells"),
        (format!("{header}a,,c,2"), "line 4: the relation is empty"),
        (format!("{header}a,b,c,soon"), "line 4: \"soon\" is not a time"),
        (format!("{header}a,b,c,2024-01-01"), "line 4: \"2024-01-01\" is a date"),
        ("time,head,relation,tail\n1,a,b,\"c\n2,a,b,c\n".to_owned(), "line 2: a quote is not closed"),
        ("time,head,relation,tail,note,by\n1,a,b,c,\"x\n2,a,b,c\n".to_owned(), "line 2: a quote is not closed"),
        ("note,head,relation,tail,time\n\"x,a,b,c,1\n\"y,a,b,c,2\n".to_owned(), "line 2: a quote is not closed"),
        ("head,relation,tail,time\na,b,\"c,1\nd,e,f\",2\n".to_owned(), "line 2: a quote is not closed"),
        ("\"two\nlines\",b,c,1\n".to_owned(), "line 1: a quote is not closed"),
        ("a,b,\"c,1\n".to_owned(), "line 1: a quote is not closed"),
        ("date,time,head,relation,tail\n2024-01-02,0900,a,b,c\n".to_owned(), "--columns time=date"),
        ("1,a,b,c\ntime,head,relation,tail\n2,a,b,c\n".to_owned(), "line 1 reads as a row"),
        ("head,relation,tail,time,type\na,b,c,1,fact\na,b,c,2,Question\n".to_owned(), "--columns kind=type"),
        ("a,b,c,24/01/15\na,b,c,24/01/16\n".to_owned(), "line 1: the year may come first"),
        ("a,b,c,01/02/2024\n".to_owned(), "line 1: day and month cannot be told apart"),
        ("a,b,c,13/02/2024\na,b,c,02/13/2024\n".to_owned(), "line 2: \"02/13/2024\" can only be mdy"),
        ("user,action,item,day\na,b,c,1\n".to_owned(), "--columns"),
        (
            "Title\nuser,action,item,day,more\na,b,c,1,x\n".to_owned(),
            "line 2 (\"user, action, item, day, more\") is not a known header",
        ),
        ("a,b,1\na,b,c,2\n".to_owned(), "it has 3 cells where 4 are needed"),
        ("head,head,relation,tail,time\n".to_owned(), "two columns could be the head"),
        ("head,relation,tail,time,kind\na,b,c,1,query\n".to_owned(), "line 2: the kind is \"query\""),
        ("head,relation,tail,time\n".to_owned(), "no rows"),
        (String::new(), "no rows"),
        ("x".repeat(2 << 20), "longer than the limit"),
        ("a,b,c,1\n".repeat(100_001), "the limit is 100000"),
    ] {
        let message = read(&text).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
    assert!(read(b"a,b,c,1\na,b,caf\xe9,2\n").unwrap_err().contains("line 2 is not UTF-8"));
}

#[test]
fn a_line_passed_over_is_reported() {
    let (folder, mut notes) = (Folder::new(), Vec::new());
    read_log(folder.write("log", format!("\nEvents\n{CLEAN}")), &LogOptions::default(), |note| notes.push(note))
        .unwrap();
    assert!(notes.len() == 1 && notes[0].ends_with("line 2 was passed over as a title"), "{notes:?}");
}
