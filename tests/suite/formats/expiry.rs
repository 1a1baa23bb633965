//! Facts with an `until`.

use kg_memory::env::Environment;
use kg_memory::learn::Trainer;
use kg_memory::memory::Stream;
use kg_memory::{Details, Memory, Method, Query};

use super::{log, refused};
use crate::common::{Folder, TestClock, json, settings, succeeds, time};

const HEADER: &str = "head,relation,tail,time,kind,until\n";

/// A random log, whose questions have as their truths the answers of a memory that was told the same with a clock.
fn answered_by_a_memory() -> (String, usize) {
    let clock = TestClock::default();
    let mut memory = Memory::builder(100).single(["single"]).many(["many"]).clock(clock.reader()).build().unwrap();
    let mut stream = Stream::split_mix(0);
    let mut text = HEADER.to_owned();
    let mut answered = 0;
    for _ in 0..1500 {
        clock.wait(1);
        let now = clock.now();
        let relation = ["single", "many", "undeclared"][stream.choice(3)];
        let tail = ["a", "b", "c"][stream.choice(3)];
        if stream.choice(5) == 0 {
            memory.forget("ann", relation, tail);
            text += &format!("ann,{relation},{tail},{now},retract\n");
        } else {
            let until = (stream.choice(2) == 0).then(|| now + 1 + stream.choice(8) as i64);
            memory.observe_with([("ann", relation, tail)], Details::default().until(until.map(time))).unwrap();
            let until = until.map(|until| until.to_string()).unwrap_or_default();
            text += &format!("ann,{relation},{tail},{now},fact,{until}\n");
        }
        for relation in ["single", "many", "undeclared"] {
            let answer = memory.ask(Query::Tail("ann", relation));
            answered += usize::from(answer.is_some());
            text += &format!("ann,{relation},{},{now},question,\n", answer.unwrap_or_default());
        }
    }
    (text, answered)
}

#[test]
fn facts_expire_on_a_log_as_they_do_in_a_memory() {
    let (text, answered) = answered_by_a_memory();
    let folder = Folder::new();
    folder.write("log", &text);
    let flags = "--single single --many many --time-format number";
    let rows_of = |text: &str, kind: &str, tail: usize| -> Vec<String> {
        let rows = text.lines().filter(|line| line.contains(kind));
        rows.map(|line| line.split(',').nth(tail).unwrap().to_owned()).collect()
    };
    for path in ["log", "-"] {
        let mut filter = folder.kg(&format!("filter --log {path} --answers --evictions {flags}"));
        filter.stdin(std::fs::File::open(folder.path("log")).unwrap());
        let printed = succeeds(filter).0;
        assert!(rows_of(&printed, ",answer,", 4) == rows_of(&text, ",question,", 2) && printed.contains(",expire,"));
    }
    assert!((2000..4000).contains(&answered), "{answered}");
    assert_eq!(json(&folder, &format!("eval --log log {flags}"))["mean"], answered as f64);
}

#[test]
fn training_resumes_at_a_step_where_a_fact_expires() {
    let rows =
        (0..400).map(|time| format!("p{},is,here,{time},fact,{}\np1,is,here,{time},question\n", time % 7, time + 3));
    let logs = [log(HEADER.to_owned() + &rows.collect::<String>(), "").unwrap()];
    let start = || Trainer::new(&logs, Method::GCN_LOCAL_STM, &settings("steps=150 capacity=8"), 0).unwrap();
    let folder = Folder::new();
    let (mut unbroken, mut resumed) = (start(), start());
    unbroken.step().unwrap();
    unbroken.save(folder.path("checkpoint")).unwrap();
    assert!(folder.bytes("checkpoint").windows(8).any(|bytes| bytes == b"expiries"));
    resumed.resume(folder.path("checkpoint")).unwrap();
    for trainer in [&mut unbroken, &mut resumed] {
        while !trainer.is_done() {
            trainer.step().unwrap();
        }
    }
    assert!(resumed.last().weights() == unbroken.last().weights());
}

#[test]
fn an_until_is_spelled_like_the_times_and_is_after_its_own() {
    refused(format!("{HEADER}a,b,c,5,fact,5\n"), "", "line 2: the until, 5, is not after the time, 5");
    refused(format!("{HEADER}a,b,c,01012024,fact,02022024\na,b,c,01012025,question\n"), "", "time_format");
    refused(format!("{HEADER}a,b,c,2025-01-01,fact,Friday\n"), "", "line 2: \"Friday\" is not a time");
    refused(format!("{HEADER}a,b,c,2025-01-01,fact,17\n"), "", "line 2: \"17\" is not spelled like the times");
    let ends = |text: &str, pairs: &str| {
        let log = log(text, pairs).unwrap();
        log.steps()
            .iter()
            .flat_map(|step| &step.ends)
            .map(|&(fact, _)| log.names().text(fact.tail).to_owned())
            .collect::<Vec<_>>()
    };
    assert!(ends(&format!("{HEADER}a,b,c,5,fact,Friday\n"), "columns=until=").is_empty());
    assert_eq!(ends("head,relation,tail,time,Expires\na,b,c,5,N/A\na,b,d,5,6\na,b,e,5,never\n", ""), ["d"]);
    assert_eq!(ends("head,relation,tail,time,End\na,b,c,5,6\na,b,d,5,6\na,b,c,5,\n", "columns=until=end"), ["d"]);
}
