//! The forecasting protocol, in the library and in the command.

use std::fmt::Write;

use crate::common::{Folder, json, refuses, succeeds};
use approx::assert_relative_eq;
use kg_memory::forecast::{Forecaster, Splits};
use kg_memory::memory::Stream;
use kg_memory::{Error, Memory, Query};

fn data([train, valid, test]: [&str; 3]) -> Folder {
    let folder = Folder::new();
    for (name, rows) in [("train.txt", train), ("valid.txt", valid), ("test.txt", test)] {
        folder.write(name, rows.replace(' ', "\t").replace(',', "\n"));
    }
    folder
}

fn splits(folder: &Folder) -> Splits {
    Splits::read(folder.path(""), &Default::default(), |_| {}).unwrap()
}

const SMALL: [&str; 3] = ["a r b 0,a r b 1", "a r c 2,d r c 2", "a r b 3,a r d 3,e r c 3"];

/// Of five names. The stored weights are (a, b) 2.01, and 1.03 for each of (a, c) and (d, c).
///
/// | Question | Truth | `decayed` | `newest` | `decayed` without (a, c) |
/// |---|---|---|---|---|
/// | (a, r, ?) | b | 1 | 2, after c | 1 |
/// | (a, r, ?) | d | 3: b is set aside, c leads, and a, d and e tie for 2 to 4 | 3 | 3 |
/// | (?, r, b) | a | 1 | 1 | 1 |
/// | (?, r, d) | a | 1, as the relation's heaviest head | 1 | 1 |
/// | (e, r, ?) | c | 1, as its heaviest tail | 1 | 2, after b |
/// | (?, r, c) | e | 4: a and d lead, and b, c and e tie for 3 to 5 | 4 | 4 |
#[test]
fn the_baselines_get_the_ranks_that_are_worked_out_by_hand() {
    let folder = data(SMALL);
    for (flags, ranks) in [
        ("--transfer decayed", [1.0, 3.0, 1.0, 1.0, 1.0, 4.0]),
        ("--transfer newest", [2.0, 3.0, 1.0, 1.0, 1.0, 4.0]),
        ("--transfer decayed --capacity 2", [1.0, 3.0, 1.0, 1.0, 2.0, 4.0]),
        // With nothing stored, all tie, but for the other right answer of the first question.
        ("--capacity 0", [2.5, 2.5, 3.0, 3.0, 3.0, 3.0]),
    ] {
        let report = json(&folder, &format!("forecast . {flags}"));
        let mean = |score: &dyn Fn(f64) -> f64| 100.0 * ranks.map(score).iter().sum::<f64>() / 6.0;
        assert_relative_eq!(report["mrr"].as_f64().unwrap(), mean(&f64::recip), epsilon = 1e-9);
        for (field, cut) in [("hits1", 1.0), ("hits3", 3.0), ("hits10", 10.0)] {
            assert_relative_eq!(report[field].as_f64().unwrap(), mean(&|rank| (rank <= cut).into()), epsilon = 1e-9);
        }
    }
    assert_eq!(json(&folder, "forecast . --validation")["questions"], 4);
    assert!(succeeds(folder.kg("forecast .")).0.contains("Probability"));
}

/// Among 300 people, 30 write to someone at each step, and two in three of those answer at the next. 30 others
/// buy one of ten things, mostly their own favourite.
fn office(seed: u64) -> [String; 3] {
    let (mut stream, mut texts, mut owed) = (Stream::new(seed), [const { String::new() }; 3], Vec::new());
    for step in 0..240 {
        let text = &mut texts[usize::from(step >= 180) + usize::from(step >= 200)];
        for (to, from) in owed.drain(..) {
            write!(text, "p{from} answers p{to} {step},").unwrap();
        }
        for _ in 0..30 {
            let [from, to, buyer] = [(); 3].map(|()| stream.choice(300));
            let thing = if stream.choice(4) > 0 { buyer % 10 } else { stream.choice(10) };
            write!(text, "p{from} writes p{to} {step},p{buyer} buys t{thing} {step},").unwrap();
            owed.extend((stream.choice(3) > 0).then_some((from, to)));
        }
    }
    texts
}

#[test]
fn adaptive_beats_both_baselines_at_each_capacity_and_its_probabilities_come_true() {
    for seed in 0..2 {
        let splits = splits(&data(office(seed).each_ref().map(String::as_str)));
        for capacity in [Some(60), Some(600), None] {
            let [adaptive, decayed, newest] = [Forecaster::Adaptive, Forecaster::Decayed, Forecaster::Newest]
                .map(|forecaster| splits.forecast(forecaster, capacity).unwrap());
            assert!(adaptive.mrr > 10.0 + decayed.mrr.max(newest.mrr), "{adaptive}\n{decayed}\n{newest}");
            let frequent: Vec<_> = adaptive.calibration.iter().filter(|tenth| tenth.predictions > 300).collect();
            let are_true = frequent.iter().all(|tenth| (tenth.expected - tenth.observed).abs() < 10.0);
            assert!(frequent.len() >= 2 && are_true, "{adaptive}");
        }
    }
}

/// Two facts that nothing foretells would each give the other away, as would a fact's two questions.
#[test]
fn no_fact_of_a_step_affects_that_steps_predictions() {
    let [train, valid, test] = office(0);
    let total = |extra: &str| {
        let report = splits(&data([&train, &valid, &format!("{test}{extra}")]))
            .forecast(Forecaster::Adaptive, Some(600))
            .unwrap();
        let tenths = report.calibration.iter().map(|tenth| tenth.expected * tenth.predictions as f64);
        [report.mrr, report.hits10]
            .map(|score| score * report.questions as f64)
            .into_iter()
            .chain([tenths.sum()])
            .collect::<Vec<_>>()
    };
    let (first, second) = ("p1 writes p2 240,", "p2 answers p1 240,");
    let [neither, one, other, both] = ["", first, second, &format!("{first}{second}")].map(total);
    let later = total(&format!("{first}p2 answers p1 241"));
    for i in 0..3 {
        assert_relative_eq!(both[i] - other[i], one[i] - neither[i], epsilon = 1e-3);
    }
    assert!(later[0] > both[0] + 150.0, "a step later, the first fact does foretell the second");
}

#[test]
fn a_memory_of_ones_own_is_left_ready_to_predict_and_a_watcher_can_stop_the_run() {
    let (splits, mut memory) = (splits(&data(SMALL)), Memory::builder(100).many(["all"]).build().unwrap());
    let report = splits.forecast_with(&mut memory, |_| Ok(())).unwrap();
    assert_eq!(report, splits.forecast(Forecaster::Adaptive, Some(100)).unwrap());
    assert_eq!(&*memory.predict(Query::Tail("e", "r"), 1)[0].answer, "c");
    assert!(matches!(
        splits.forecast_watched(Forecaster::Newest, None, |_| Err(Error::Interrupted)),
        Err(Error::Interrupted)
    ));
}

#[test]
fn ids_that_one_split_spells_in_another_way_are_named() {
    let (_, notes) = succeeds(data(["1 0 2 0", "1 0 2 1", "1.0 0 2 2"]).kg("forecast ."));
    assert!(notes.contains(r#""1" and "1.0" differ only in how a number is written"#), "{notes}");
}

#[test]
fn a_missing_overlapping_or_empty_split_is_refused_by_name() {
    let [train, valid, test] = SMALL;
    for (files, words) in [
        ([train, "a r c 1", test], "valid.txt begins at 1, which is not after the end of train.txt"),
        ([train, valid, "a r b 3,a r b 0"], "test.txt begins at 0, which is not after the end of valid.txt"),
        ([train, valid, ""], "test.txt: the log has no rows"),
        ([train, valid, "head relation tail time kind,a r b 3 question"], "test.txt has questions"),
    ] {
        refuses(data(files).kg("forecast ."), words);
    }
    let folder = data(SMALL);
    refuses(folder.kg("forecast train.txt"), "train.txt: this is not a folder");
    refuses(folder.kg("forecast . --capacity 100000001"), "at most");
    refuses(folder.kg("forecast . --transfer novel"), "decayed");
    std::fs::remove_file(folder.path("valid.txt")).unwrap();
    refuses(folder.kg("forecast ."), "lacks valid.txt");
}
