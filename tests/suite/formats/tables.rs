//! Cells, headers and titles.

use super::{notes, read, read_with, refused};

const CLEAN: &str =
    "head,relation,tail,time\nann,likes,tea,2024-01-02\nbob,likes,café,2024-01-02\nann,meets,bob,2024-01-31\n";
const STEPS: &str = "2024-01-02: ann likes tea, bob likes café; 2024-01-31: ann meets bob";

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
        CLEAN.replace("2024-01-02", "02.01.2024").replace("2024-01-31", "31.01.2024"),
        CLEAN.replace("2024-01-02", "1/2/24").replace("2024-01-31", "1/31/24"),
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
fn quotes_go_only_when_they_enclose_a_whole_cell() {
    let long = "é".repeat(200);
    for (cell, name) in [
        (r#""Weird_Al"_Yankovic"#, r#""Weird_Al"_Yankovic"#),
        (r#"Nicholas_"Nick"_Xenophon"#, r#"Nicholas_"Nick"_Xenophon"#),
        (r#""A"_and_"B""#, r#""A"_and_"B""#),
        (r#"a 3" nail"#, r#"a 3" nail"#),
        (r#" "Smith, John" "#, "Smith, John"),
        (r#""""A"" and ""B""""#, r#""A" and "B""#),
        (r#""""Tis""#, r#""Tis"#),
        ("'@ann", "'@ann"),
        ("\"two\nlines\"", "two\nlines"),
        (&format!("\"{long}\""), &long),
    ] {
        for separator in [",", "\t"] {
            let text = ["x", "y", "z", "1\na", "b", cell, "2\n"].join(separator);
            assert_eq!(read(text), Ok(format!("1: x y z; 2: a b {name}")));
        }
    }
    assert_eq!(read("\"Weird_Al\"_Yankovic\tb\tc\t1").unwrap(), "1: \"Weird_Al\"_Yankovic b c");
}

#[test]
fn quoted_text_keeps_its_spaces_and_line_ends() {
    let text = "head,relation,tail,time\n\"ann \",says,\"a\r\n\r\nb\",1\nann,says,\"a\nb\",\" 2 \"\n";
    assert_eq!(read(text).unwrap(), "1: ann  says a\r\n\r\nb; 2: ann says a\nb");
    assert!(notes(text)[1].contains("\"ann \" and \"ann\" differ only in letter case or spaces"));
}

#[test]
fn a_quoted_cell_may_hold_lines_that_look_like_rows_and_is_reported() {
    let tail = "saw this:\nbo,is_in,hall,1\ncy,is_in,shed,2\nend";
    let text = format!("head,relation,tail,time\nann,wrote,\"{tail}\",1\n");
    assert_eq!(read(&text), Ok(format!("1: ann wrote {tail}")));
    assert_eq!(notes(&text), ["line 2: a quoted cell runs on to line 5, as part of one row"]);
}

#[test]
fn published_graphs_may_have_padding_and_a_fifth_column() {
    let text = "12  \t3   \t40\t0\t0\n7   \t1   \t12\t0\t0\n12  \t3   \t40\t24\t0\n7   \t1   \t9\t24\t0\n12  \t3   \t40\t48\t-1\n";
    assert_eq!(read(text).unwrap(), "0: 12 3 40, 7 1 12; 24: 12 3 40, 7 1 9; 48: 12 3 40");
    assert!(notes(text).is_empty());
}

#[test]
fn a_fifth_column_that_says_something_needs_a_header() {
    let intervals = "3\t1\t8\t1961-##-##\t1975-##-##\n4\t0\t9\t1962-05-##\t####-##-##\n";
    refused(
        intervals,
        "",
        "ends in an interval; to read each fact at its start, add the header head, relation, tail, time, end",
    );
    let mended = read(format!("head\trelation\ttail\ttime\tend\n{intervals}"));
    assert_eq!(mended.unwrap(), "1961-01-01: 3 1 8; 1962-05-01: 4 0 9");
    refused("3,1,8,1961,1975\n", "", "ends in an interval");
    refused("a,b,c,1,question\n", "", "needs a header");
    refused("3,1,8,1,0\n3,1,8,2,7\n", "", "line 2: the fifth cell is not 0 or -1");
    refused("a,b,1,000,0\na,b,c,2\n", "", "line 2: the fifth cell is not 0 or -1");
}

#[test]
fn other_headers_are_named_with_an_option() {
    let text = "when;user;action;item;kind\n1;a;b;c;web\n2;g;h;i;app\n";
    refused(text, "", "has no column head or relation or tail or time. If it is the header, name the columns");
    let columns = "columns=head=User,relation=action,tail=item,time=when";
    refused(
        text,
        columns,
        "line 2: the kind is \"web\"; write fact, question or retract, or pass `columns` = \"kind=\"",
    );
    assert_eq!(read_with(text, &format!("{columns},kind=")).unwrap(), "1: a b c; 2: g h i");
}

#[test]
fn a_line_passed_over_is_reported() {
    assert_eq!(notes(&format!("\nEvents\n{CLEAN}")), ["line 2 was passed over as a title"]);
    assert_eq!(notes("\"Best\" events\na,b,c,1\n"), ["line 1 was passed over as a title"]);
    assert!(notes(CLEAN).is_empty());
}

#[test]
fn other_formats_are_named_with_their_mend() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    refused(utf16, "", "Save UTF-16 (Excel's \"Unicode Text\"), another encoding or a workbook as \"CSV UTF-8\"");
    refused(b"a,b,c,1\na,b,caf\xe9,2\n", "", "line 2 is not UTF-8");
    for (text, words) in [
        ("<http://example.org/ann> <http://example.org/is_in> <http://example.org/hall> .\n", "N-Triples"),
        ("@prefix : <http://example.org/> .\n:ann :likes :tea, :jazz, :rain, :cats .\n", "Turtle"),
        (r#"[{"head":"a","relation":"b","tail":"c","time":1}]"#, "write JSON Lines"),
        ("[\n  {\n    \"head\": \"a\",\n", "write JSON Lines"),
        ("# events\n{\"head\":\"a\",\"relation\":\"b\",\"tail\":\"c\",\"time\":1}\n", "and nothing else"),
        ("ann is_in hall 1\n", "between tabs, commas or semicolons"),
        ("head,relation,tail\nann,is_in,hall\n", "needs head, relation, tail and time"),
    ] {
        let message = read(text).unwrap_err();
        assert!(message.contains(words) && !message.contains("`columns`"), "{message}");
    }
}

#[test]
fn a_bad_table_is_refused_with_its_line_and_the_cause() {
    for end in ["\n", "\r\n", "\r"] {
        let top = ["head,relation,tail,time", "", "a,b,c,1", ""].join(end);
        for (row, words) in [
            ("a,b,2", "line 4: the row is short"),
            ("a,b,c,d,2", "line 4: the row has 5 cells"),
            ("a,,c,2", "line 4: the relation is empty"),
            ("a,b,,2", "line 4: the tail is empty"),
            ("a,b,\"c,2", "line 4: a quote is not closed"),
            ("\"a,b,\"c\",2", "line 4: a quote is not closed"),
        ] {
            refused(format!("{top}{row}"), "", words);
        }
    }
    for (text, words) in [
        ("time,head,relation,tail\n1,a,b,\"c\n2,a,b,c\n", "line 2: a quote is not closed"),
        ("time,head,relation,tail,note,by\n1,a,b,c,\"x\n2,a,b,c\n", "line 2: a quote is not closed"),
        ("note,head,relation,tail,time\n\"x,a,b,c,1\n\"y,a,b,c,2\n", "line 2: a quote is not closed"),
        ("\"two\nlines\",b,c,1\n", "line 1 (\"\\\"two\") has an open quote"),
        ("a,b,\"two\nlines\",1\n", "has an open quote; close it, or add a header"),
        ("a,b,\"c,1\n", "line 1: a quote is not closed"),
        (&format!("a,b,\"c,1\n{}", "a,b,c,1\n".repeat(200_000)), "line 1: a quote is not closed"),
        ("date,time,head,relation,tail\n2024-01-02,0900,a,b,c\n", "`columns` = \"time=date\""),
        ("1,a,b,c\ntime,head,relation,tail\n2,a,b,c\n", "line 1 reads as a row"),
        ("user,action,item,day\na,b,c,1\n", "`columns`"),
        ("Title\nuser,action,item,day,more\na,b,c,1,x\n", "line 2 (\"user,action,item,day,more\") has no column head"),
        ("a,b,1\na,b,c,2\n", "line 1 (\"a,b,1\") needs head, relation, tail and time"),
        ("head,head,relation,tail,time\n", "two columns could be the head"),
        ("head,relation,tail,time\n", "no rows"),
        ("", "no rows"),
        (&"x".repeat(2 << 20), "longer than the limit"),
        (&"a,b,c,1\n".repeat(300_001), "finer times"),
    ] {
        refused(text, "", words);
    }
}
