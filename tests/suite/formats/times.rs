//! Times, in each of their spellings.

use chrono::{DateTime, Datelike, FixedOffset};
use proptest::prelude::*;

use super::{gives, log, read, read_with, refused, stream};
use crate::common::seeded;

/// A log in which row `i` has the tail `i` and the time `times[i]`.
fn column(times: &[impl AsRef<str>]) -> String {
    let rows = times.iter().enumerate().map(|(row, time)| format!("a,b,{row},\"{}\"\n", time.as_ref()));
    format!("head,relation,tail,time\n{}", rows.collect::<String>())
}

/// The steps of such a log, as in `2024-01-31: 0, 2; 2024-02-01: 1`.
fn steps(times: &[&str], pairs: &str) -> String {
    read_with(column(times), pairs).unwrap().replace("a b ", "")
}

#[test]
fn common_spellings_of_a_date_agree() {
    for text in [
        "2024-01-31",
        "2024/1/31",
        "2024.01.31",
        "2024年1月31日",
        "31/01/2024",
        "1/31/2024",
        "1/31/24",
        "31.01.2024",
        "31-01-2024",
        "31 Jan 2024",
        "31-Jan-24",
        "January 31, 2024",
        "Jan 31st, 2024",
        "31st January 2024",
        "Wednesday, January 31, 2024",
        "2024-01-31T00:00:00Z",
        "2024-01-31 00:00",
        "2024-01-31 00:00:00,000",
        "1/31/2024 12:00 AM",
        "2024-01-31T02:00:00+02:00",
        "2024-01-30 19:00:00-05",
        "2024-01-31 01:00 UTC+01:00",
        "Wed, 31 Jan 2024 00:00:00 GMT",
        "20240131T000000Z",
        "2024-01-31T01:00:00+01:00[Europe/Oslo]",
        "2024-01-31T00:00:00Z[UTC]",
        "31/Jan/2024:10:00:00 +1000",
    ] {
        gives(&column(&[text]), "", "2024-01-31: a b 0");
    }
    for text in ["2024-02", "February 2024", "2024-02-##", "02/2024"] {
        assert_eq!(steps(&[text], ""), "2024-02-01: 0");
    }
    assert_eq!(steps(&["2024-01-31 1:05:09 pm"], ""), "2024-01-31 13:05:09: 0");
    assert_eq!(steps(&["1976-03-14", "1961-##-##", "0962-05-##"], ""), "0962-05-01: 2; 1961-01-01: 1; 1976-03-14: 0");
}

#[test]
fn what_is_no_time_is_refused_with_the_option_that_could_read_it() {
    for text in [
        "soon",
        "2024-02-30",
        "2024-02-00",
        "2024-01-31 noon",
        "2024-01-31 10:00 EST",
        "2024-01-31T10:00[Europe/Oslo]",
        "Jan 24 10:00:05",
        "NaN",
        "inf",
        "1,5",
        "1e40",
        ".",
    ] {
        refused(column(&[text]), "", &format!("line 2: {text:?} is not a time"));
    }
    refused("a,b,c,31|01|2024\n", "", "add a header and pass `time_format`");
}

#[test]
fn the_code_f_is_a_fraction_of_a_second() {
    let (times, format) = (column(&["2024-01-31 10:00:00.25", "2024-01-31 10:00:00.5"]), "format=%Y-%m-%d %H:%M:%S.%f");
    gives(&times, format, "2024-01-31 10:00:00.250: a b 0; 2024-01-31 10:00:00.500: a b 1");
    refused(column(&["2024-01-31 10:00:00."]), format, "does not fit `time_format`");
}

#[test]
fn two_digits_stand_for_1970_to_2049_with_or_without_a_format() {
    for pairs in ["", "dates=dmy", "format=%d/%m/%y"] {
        gives(&column(&["13/02/70", "13/02/49"]), pairs, "1970-02-13: a b 0; 2049-02-13: a b 1");
        for text in ["01/02/69", "13/02/50 10:00"] {
            refused(column(&[text]), pairs, "two digits stand for 1970 to 2049, so write it in full");
        }
    }
}

#[test]
fn a_format_reads_any_other_spelling() {
    for (text, format, time) in [
        ("2024-031", "%Y-%j", "2024-01-31"),
        ("2024031", "%Y%j", "2024-01-31"),
        ("2024-W05-3", "%G-W%V-%u", "2024-01-31"),
        ("2024", "%Y", "2024-01-01"),
        ("Jan-24", "%b-%y", "2024-01-01"),
        ("2024-05-3", "%Y-%W-%u", "2024-01-31"),
        ("2024 04 3", "%Y %U %w", "2024-01-31"),
        ("2024-W05", "%G-W%V", "2024-01-29"),
        ("31/1/2024", "%-d/%-m/%-Y", "2024-01-31"),
        ("31/1/5", "%-d/%-m/%-y", "2005-01-31"),
        ("31|01|2024", "%d|%m|%Y", "2024-01-31"),
        ("19 65-01-31", "%C %y-%m-%d", "1965-01-31"),
        ("2024-01-31 10:00:00:025Z", "%F %T:%f", "2024-01-31 10:00:00.025"),
        ("10h05 31 1 2024", "%Hh%M %d %m %Y", "2024-01-31 10:05:00"),
        ("2024-01-31 10:00 EST", "%F %R EST", "2024-01-31 10:00:00"),
        ("24/1/15 17:30", "%y/%m/%d", "2024-01-15 17:30:00"),
        ("1700000000.5", "%s", "2023-11-14 22:13:20.500"),
    ] {
        gives(&format!("a,b,c,{text}\n"), &format!("format={format}"), &format!("{time}: a b c"));
    }
    refused(column(&["2024-01-31"]), "format=%d/%m/%Y", "line 2: \"2024-01-31\" does not fit `time_format`");
    refused(column(&["2024-01-31 5"]), "format=%F %I", "does not fit `time_format`");
    for format in ["", "%H:%M", "%Y-%Q", "yyyy-mm-dd", "%F %T %Z", "%%Y-%m"] {
        assert!(format.parse::<kg_memory::formats::TimeFormat>().is_err(), "{format}");
    }
}

#[test]
fn numbers_keep_every_digit() {
    let nanos = ["1700000000.000000100", "1700000000.000000001", "1700000000.000000050"];
    assert_eq!(steps(&nanos, ""), "1700000000.000000001: 1; 1700000000.00000005: 2; 1700000000.0000001: 0");
    assert_eq!(
        steps(&["1700000000000000002", "1700000000000000001"], ""),
        "1700000000000000001: 1; 1700000000000000002: 0"
    );
    assert_eq!(steps(&["1.7e9", "+1700000000.0", "17000000000E-1"], ""), "1700000000: 0, 1, 2");
    assert_eq!(
        steps(&["0.30000000000000004", ".3", "0.29999999999999993", "-0.5", "0"], ""),
        "-0.5: 3; 0: 4; 0.3: 0, 1, 2"
    );
    assert_eq!(steps(&["1.250.000", "999"], ""), "999: 1; 1250000: 0");
    let tenths: Vec<_> = (0..7).map(|tenth| format!("1700000000.{tenth}")).collect();
    assert_eq!(log(column(&tenths), "step=0.1").unwrap().steps().len(), 7);
}

#[test]
fn a_column_that_two_spellings_read_differently_is_refused_and_each_choice_works() {
    for (times, choices) in [
        (&["24/1/15", "24/1/20", "24/2/10"][..], [("%d/%m/%y", "2015-01-24"), ("%y/%m/%d", "2024-01-15")]),
        (&["31.01.24", "02.02.24"], [("%d.%m.%y", "2024-01-31"), ("%y.%m.%d", "2031-01-24")]),
        (&["01/02/2024"], [("%d/%m/%Y", "2024-02-01"), ("%m/%d/%Y", "2024-01-02")]),
        (&["01.2024", "12.2023"], [("number", "1.2024"), ("%m.%Y", "2024-01-01")]),
        (&["2024.10", "2024.9"], [("number", "2024.1"), ("%Y.%m", "2024-10-01")]),
        (&["1.000", "999"], [("number", "1"), ("#.###", "1000")]),
        (&["1012024", "31122023"], [("number", "1012024"), ("%d%m%Y", "2024-01-01")]),
    ] {
        for (format, first) in choices {
            let message = read(column(times)).unwrap_err();
            assert!(message.contains(&format!("line 2: {:?} is ambiguous; pass `time_format`", times[0])), "{message}");
            assert!(message.contains(&format!("{format:?} for {first}")), "{message}");
            assert!(steps(times, &format!("format={format}")).contains(&format!("{first}: 0")));
        }
    }
    refused(column(&["11.2023", "12.2023", "01.2024"]), "", "line 4: \"01.2024\" is ambiguous");
}

#[test]
fn any_row_of_a_file_settles_the_spelling_and_in_a_stream_any_earlier_row() {
    assert_eq!(steps(&["12/31/24", "12/31/23"], ""), "2023-12-31: 1; 2024-12-31: 0");
    gives(&column(&["31/01/2024", "01/02/2024"]), "", "2024-01-31: a b 0; 2024-02-01: a b 1");
    assert_eq!(steps(&["01/02/2024", "13/02/2024"], ""), "2024-02-01: 0; 2024-02-13: 1");
    assert!(stream(column(&["01/02/2024", "13/02/2024"]), "").unwrap_err().contains("or `dates` = \"dmy\" or mdy"));
}

#[test]
fn numbers_that_are_in_the_same_order_as_dates_stay_numbers() {
    gives(&column(&["20240131", "20240201"]), "", "20240131: a b 0; 20240201: a b 1");
    gives(&column(&["1.9999", "2.1111"]), "", "1.9999: a b 0; 2.1111: a b 1");
    gives(&column(&["0.125", "1", "1.125", "2"]), "", "0.125: a b 0; 1: a b 1; 1.125: a b 2; 2: a b 3");
    gives(&column(&["1.5e3", "2e3"]), "", "1500: a b 0; 2000: a b 1");
    gives(&column(&["20121201"]), "step=1d", "2012-12-01: a b 0");
    gives(&column(&["20240131", "20240201"]), "step=1w", "2024-01-29: a b 0, a b 1");
}

#[test]
fn the_order_of_day_and_month_is_never_ignored() {
    assert_eq!(steps(&["01012024", "31122023"], "dates=dmy"), "2023-12-31: 1; 2024-01-01: 0");
    assert_eq!(steps(&["01/02/24", "1/3/2024"], "dates=mdy"), "2024-01-02: 0; 2024-01-03: 1");
    assert_eq!(steps(&["2024-01-02"], "dates=dmy"), "2024-01-02: 0");
    refused(column(&["31/01/2024"]), "dates=mdy", "does not fit `dates`");
    refused(column(&["17"]), "dates=mdy", "is a number, which takes no `dates`");
    refused(column(&["17"]), "dates=mdy;format=%Y", "give one");
}

#[test]
fn a_column_has_one_spelling() {
    for times in [["1", "2024-01-01"], ["2024-01-01", "2"], ["13/02/2024", "02/14/2024"], ["2024-01-02", "13/02/2024"]]
    {
        refused(column(&times), "", &format!("line 3: {:?} is not spelled like the times before it", times[1]));
    }
}

#[test]
fn a_step_suits_its_times_or_the_refusal_says_what_would() {
    let seconds = column(&["1700000000", "1700000001", "1700100000"]);
    refused(&seconds, "step=1d", "pass `time_format` = \"%s\"");
    gives(&seconds, "step=1d;format=%s", "2023-11-14: a b 0, a b 1; 2023-11-16: a b 2");
    refused(column(&["1700000000000"]), "step=1d;format=%s", "is not in seconds");
    refused(column(&["2024-01-31"]), "step=5", "`step` takes a unit");
    refused(column(&["17"]), "step=1d;format=number", "a plain number for numbers");
}

#[test]
fn rows_grouped_into_a_step_go_by_their_own_times_and_then_by_the_file() {
    let text = column(&["2024-03-01 17:00", "2024-03-01 09:00", "2024-03-01 17:00", "2024-03-02"]);
    gives(&text, "step=1d", "2024-03-01: a b 1, a b 0, a b 2; 2024-03-02: a b 3");
    assert!(stream(&text, "").unwrap_err().contains("line 3: time goes backwards"));
}

#[test]
fn a_log_follows_another_by_exact_time_and_not_by_label() {
    let follows =
        |later: &[&str], earlier: &[&str]| log(column(later), "").unwrap().follows(&log(column(earlier), "").unwrap());
    assert!(follows(&["10", "11"], &["8", "9"]) && follows(&["1 Feb 2024"], &["2024-01-31 23:59"]));
    assert!(!follows(&["9", "11"], &["8", "9"]) && !follows(&["8"], &["9"]));
    assert!(!follows(&["2024-01-31"], &["9"]) && !follows(&["1e18"], &["2024-01-31"]));
}

/// Formats for writing dates, and whether a column of them can be ambiguous.
const DATES: [(&str, bool); 32] = [
    ("%Y-%m-%d", false),
    ("%Y/%-m/%-d", false),
    ("%Y.%m.%d", false),
    ("%Y-%b-%d", false),
    ("%Y年%-m月%-d日", false),
    ("%-d %b %Y", false),
    ("%-d %B %y", false),
    ("%d-%b-%y", false),
    ("%d/%b/%Y", false),
    ("%-d. %B %Y", false),
    ("%B %-d, %Y", false),
    ("%b %-dth %Y", false),
    ("%A, %B %-d, %Y", false),
    ("%a, %d %b %Y", false),
    ("%d/%m/%Y", true),
    ("%-m/%-d/%Y", true),
    ("%d.%m.%Y", true),
    ("%m-%d-%Y", true),
    ("%-d/%-m/%y", true),
    ("%m/%d/%y", true),
    ("%d.%m.%y", true),
    ("%y/%-m/%-d", true),
    ("%y-%m-%d", true),
    ("%Y%m%d", false),
    ("%d%m%Y", true),
    ("%-m%d%Y", true),
    ("%d%m%y", true),
    ("%y%m%d", true),
    ("%Y-%m", false),
    ("%B %Y", false),
    ("%m.%Y", true),
    ("%Y.%-m", true),
];
/// Formats for the time of day, and the nanoseconds that each can tell apart.
const CLOCKS: [(&str, i64); 6] = [
    ("", 86_400_000_000_000),
    (" %H:%M", 60_000_000_000),
    (" %-I:%M:%S %p", 1_000_000_000),
    ("T%H:%M:%S%.9fZ", 1),
    (" %H:%M:%S,%3f", 1_000_000),
    ("T%H:%M:%S%:z", 1_000_000_000),
];

/// Asserts that `texts` are grouped and ordered as `keys` are, or else refused as ambiguous.
fn keep_their_order(texts: &[String], keys: &[i128], may_refuse: bool) {
    let mut rows: Vec<usize> = (0..keys.len()).collect();
    rows.sort_by_key(|&row| keys[row]);
    let expected: Vec<&[usize]> = rows.chunk_by(|&a, &b| keys[a] == keys[b]).collect();
    match read(column(texts)) {
        Ok(steps) => {
            let rows = |step: &str| {
                step.split("a b ").skip(1).map(|row| row.trim_end_matches(", ").parse().unwrap()).collect()
            };
            assert_eq!(steps.split("; ").map(rows).collect::<Vec<Vec<usize>>>(), expected, "{texts:?}");
        }
        Err(message) => {
            assert!(may_refuse && message.contains("is ambiguous; pass `time_format`"), "{texts:?}: {message}")
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    /// Short columns of near times are the ones that most spellings fit.
    #[test]
    fn dates_keep_their_order_in_every_spelling_or_are_refused(
        start in 0..2_000_000_000i64,
        span in prop::sample::select(vec![100i64, 400_000, 5_000_000, 400_000_000]),
        moments in prop::collection::vec((0.0..1.0f64, 0..1_000_000_000i64, -24..28i32), 1..7),
    ) {
        for (date, may_refuse) in DATES {
            let has_day = date.contains('d');
            for (clock, grain) in CLOCKS.into_iter().take(if has_day && date != "%-m%d%Y" { 6 } else { 1 }) {
                let (texts, keys): (Vec<_>, Vec<_>) = moments.iter().map(|&(share, nanos, half_hours)| {
                    let nanos = (86_400 + start + (share * span as f64) as i64) * 1_000_000_000 + nanos;
                    let zone = FixedOffset::east_opt(if clock.ends_with('z') { 1800 * half_hours } else { 0 }).unwrap();
                    let moment = DateTime::from_timestamp_nanos(nanos).with_timezone(&zone);
                    let key = if has_day { nanos / grain } else { i64::from(moment.year() * 12) + i64::from(moment.month()) };
                    (moment.format(&format!("{date}{clock}")).to_string(), i128::from(key))
                }).unzip();
                keep_their_order(&texts, &keys, may_refuse);
            }
        }
    }

    #[test]
    fn numbers_keep_their_order_in_every_spelling(start: i64, gaps in prop::collection::vec(0..2000i128, 1..7)) {
        let keys: Vec<i128> = gaps.iter().map(|gap| i128::from(start) + gap).collect();
        let decimal = |key: i128| format!("{}{}.{:09}", if key < 0 { "-" } else { "" }, key.abs() / 1_000_000_000, key.abs() % 1_000_000_000);
        let spellings: [&dyn Fn(i128) -> String; 4] =
            [&|key| key.to_string(), &decimal, &|key| format!("{key}e-9"), &|key| format!("{key:E}")];
        for spell in spellings {
            keep_their_order(&keys.iter().copied().map(spell).collect::<Vec<_>>(), &keys, false);
        }
    }
}
