//! Scores on logs are honest, and every command makes the same decisions.

use std::fs::File;

use crate::common::{Folder, HELPDESK, json, refuses, succeeds, with_helpdesk};
use serde_json::Value;

const HEADER: &str = "head,relation,tail,time,kind\n";

fn right_of_asked(score: &Value) -> (f64, f64) {
    (score["mean"].as_f64().unwrap(), score["questions"].as_f64().unwrap())
}

/// Eight plans are stated once, at step 0. Every later step brings chatter and asks for one of them.
fn early_facts(steps: std::ops::Range<usize>) -> String {
    let rows = |step| match step {
        0 => (0..8).map(|i| format!("client{i},plan,level{i},0,fact\n")).collect(),
        _ => format!(
            "a{step},said,x,{step},fact\nb{step},said,y,{step},fact\nclient{0},plan,level{0},{step},question\n",
            step % 8
        ),
    };
    HEADER.to_owned() + &steps.map(rows).collect::<String>()
}

#[test]
fn a_held_out_part_is_scored_after_the_steps_before_it() {
    let folder = Folder::new();
    for (name, steps) in [("all.csv", 0..200), ("early.csv", 0..160), ("late.csv", 160..200)] {
        folder.write(name, early_facts(steps));
    }
    for sources in ["--log all.csv", "--log early.csv --test late.csv"] {
        let result = json(&folder, &format!("train {sources} --capacity 12 --out p --force"));
        assert_eq!(result["settings"]["method"], "adaptive");
        assert_eq!([&result["held_out"], &result["ceiling"]].map(right_of_asked), [(40.0, 40.0); 2]);
        assert_eq!(right_of_asked(&result["rules"]["always"]), (0.0, 40.0));
    }
}

#[test]
fn the_other_true_tails_of_a_step_are_set_aside() {
    let folder = Folder::new();
    let rows = "bo,plays,go,1,fact\nbo,plays,oboe,1,fact\nbo,plays,go,2,question\nbo,plays,oboe,2,question\n";
    folder.write("two.csv", HEADER.to_owned() + rows);
    assert_eq!(right_of_asked(&json(&folder, "eval --log two.csv --transfer always")), (2.0, 2.0));
    assert_eq!(right_of_asked(&json(&folder, "eval --log two.csv --single plays")), (1.0, 2.0));
}

#[test]
fn a_retracted_fact_no_longer_answers() {
    let folder = Folder::new();
    let rows = "bo,plays,go,1,fact\nbo,plays,go,2,question\nbo,plays,go,3,retract\nbo,plays,go,4,question\n";
    folder.write("retract.csv", HEADER.to_owned() + rows);
    for transfer in ["", "--transfer always"] {
        assert_eq!(right_of_asked(&json(&folder, &format!("eval --log retract.csv {transfer}"))), (1.0, 2.0));
    }
}

#[test]
fn train_says_when_memory_cannot_matter() {
    let folder = Folder::new();
    folder.write("same.tsv", (0..10).map(|t| format!("a\tr\tx\t{t}\nb\tr\ty\t{t}\n")).collect::<String>());
    assert!(succeeds(folder.kg("train --log same.tsv --out p")).0.contains("Memory cannot matter here"));
}

#[test]
fn train_shows_the_strongest_fixed_setting_and_flags_that_give_it() {
    let (folder, train) = (with_helpdesk(), "train --log log.csv --capacity 8 --out p --force");
    let (result, text) = (json(&folder, train), succeeds(folder.kg(train)).0);
    for words in ["best fixed setting", "keyed LRU", "ceiling", "Learning ", "What it keeps"] {
        assert!(text.contains(words), "{words}: {text}");
    }
    assert!(!text.contains("locations") && result["rules"]["locations"].is_null());
    let [fixed, lru, always, ceiling] =
        [&result["best_fixed"]["score"], &result["keyed_lru"], &result["rules"]["always"], &result["ceiling"]]
            .map(|score| right_of_asked(score).0);
    assert!(always.max(lru) + 10.0 < fixed && fixed < ceiling, "{result}");

    // The setting is chosen without the held-out steps: it stays when their questions all change.
    let log = folder.text("log.csv");
    let (early, late) = log.split_at(log.len() * 85 / 100);
    folder.write("log.csv", early.to_owned() + &late.replace(",question", ",fact"));
    assert_eq!(json(&folder, train)["best_fixed"]["flags"], result["best_fixed"]["flags"]);
    succeeds(folder.kg(&format!("eval --log log.csv {}", result["best_fixed"]["flags"].as_str().unwrap())));
}

#[test]
fn default_runs_share_no_episodes_and_runs_that_do_get_no_spread() {
    let (folder, eval) = (Folder::new(), "eval --world large-02 --transfer random --episodes 100");
    assert!(json(&folder, eval)["std"].as_f64().unwrap() > 0.1);
    assert!(!succeeds(folder.kg(&format!("{eval} --seeds 0,5,10"))).0.contains('±'));
}

#[test]
fn filter_and_explain_agree_on_a_log_without_kinds_from_a_file_or_a_pipe() {
    let folder = with_helpdesk();
    let log = folder.text("log.csv");
    let facts = log.lines().filter(|row| !row.ends_with("question")).map(|row| row.rsplit_once(',').unwrap().0);
    folder.write("plain.csv", facts.collect::<Vec<_>>().join("\n"));
    for transfer in ["--transfer novel", "--transfer random --evict lfu", "--single all"] {
        let flags = format!("--capacity 12 {transfer}");
        succeeds(folder.kg(&format!("explain --log plain.csv {flags} --out page")));
        let mut piped = folder.kg(&format!("filter --log - {flags}"));
        piped.stdin(File::open(folder.path("plain.csv")).unwrap());
        for filter in [folder.kg(&format!("filter --log plain.csv {flags}")), piped] {
            assert!(succeeds(filter).0 == folder.text("page/decisions.csv"), "{transfer}");
        }
    }
}

#[test]
fn the_answers_that_filter_prints_give_the_score_of_eval() {
    let (folder, flags) = (with_helpdesk(), "--log log.csv --capacity 8 --single all");
    let (log, printed) = (folder.text("log.csv"), succeeds(folder.kg(&format!("filter {flags} --answers"))).0);
    let truths = log.lines().filter(|row| row.ends_with("question")).map(|row| row.split(',').nth(2));
    let answers = printed.lines().filter(|row| row.contains(",answer,")).map(|row| row.split(',').nth(4));
    let right = truths.zip(answers).filter(|(truth, answer)| truth == answer).count();
    assert_eq!(right_of_asked(&json(&folder, &format!("eval {flags}"))), (right as f64, 300.0));
}

#[test]
fn a_policy_is_asked_before_or_after_each_step_as_in_its_training() {
    let folder = Folder::new();
    let rows = (0..40)
        .map(|i| format!("a{i},in,x,{i},fact\nb{i},in,x,{i},fact\na{i},in,x,{i},question\nb{i},in,x,{i},question\n"));
    folder.write("log.csv", HEADER.to_owned() + &rows.collect::<String>());
    // Both of a step's facts are asked for, and only one can be stored.
    for (flags, right) in [("--method gradient --steps 50 --short-term false", 40.0), ("--short-term true", 80.0)] {
        succeeds(folder.kg(&format!("train --log log.csv --capacity 1 {flags} --out p --force")));
        let (score, _) = right_of_asked(&json(&folder, "eval --log log.csv --policy p"));
        assert!(score <= right && score > right - 40.0, "{flags}: {score}");
    }
}

#[test]
fn filter_prints_what_leaves_and_answers_a_question_with_no_known_truth() {
    let folder = Folder::new();
    let rows = "a,in,x,1,fact\na,in,y,2,fact\na,in,,2,question\nb,in,z,3,fact\na,in,?,4,question\nb,in,z,4,retract\n";
    folder.write("open.csv", HEADER.to_owned() + rows);
    let flags = "--transfer always --evict oldest --capacity 1 --single in --short-term false --answers --evictions";
    assert_eq!(
        succeeds(folder.kg(&format!("filter open.csv {flags}"))).0.lines().skip(1).collect::<Vec<_>>(),
        [
            "0,1,a,in,x,keep,,",
            "1,2,a,in,y,keep,,",
            "1,2,a,in,x,replace,,",
            "1,2,a,in,y,answer,,",
            "2,3,b,in,z,keep,,",
            "2,3,a,in,y,evict,,",
            "3,4,b,in,z,retract,,",
            "3,4,a,in,,answer,,"
        ]
    );
    folder.write("printed.csv", succeeds(folder.kg(&format!("filter open.csv {flags}"))).0);
    assert_eq!(succeeds(folder.kg("filter printed.csv")).0.lines().count(), 1 + 3);
    refuses(folder.kg("eval --log open.csv"), "right answer");
    refuses(folder.kg("eval --log open.csv --evict lfu"), "--transfer always");
}

#[test]
fn filter_and_eval_note_a_policy_from_other_relations_or_another_step() {
    let folder = Folder::new();
    folder.write("other.csv", early_facts(0..20));
    succeeds(folder.kg(&format!("train --log {HELPDESK} --method gradient --steps 5 --out p")));
    for command in ["filter", "eval"] {
        let notes = |flags: &str| {
            let notes = succeeds(folder.kg(&format!("{command} --policy p {flags}"))).1;
            ["knows none", "with a step of"].map(|words| notes.contains(words))
        };
        assert_eq!(notes(&format!("--log {HELPDESK}")), [false, false]);
        assert_eq!(notes("--log other.csv"), [true, false]);
        assert_eq!(notes(&format!("--log {HELPDESK} --step 2d")), [false, true]);
    }
}

#[test]
fn declarations_that_do_not_fit_are_refused_or_noted() {
    let folder = Folder::new();
    folder.write("log.csv", early_facts(0..20));
    for command in ["eval", "filter", "train --force --out p", "explain --out page"] {
        let run = |flags| folder.kg(&format!("{command} --log log.csv {flags}"));
        refuses(run("--single plan --many said,plan"), "both single and many");
        assert!(succeeds(run("--single plam")).1.contains("never uses it (did you mean \"plan\"?)"), "{command}");
        assert!(succeeds(run("--pinned plan --capacity 7")).1.contains("Pinned facts fill all 7 places"), "{command}");
        assert!(!succeeds(run("--pinned plan --capacity 8")).1.contains("Pinned"), "{command}");
    }
}

#[test]
fn train_names_the_relations_that_it_would_lose_and_a_policy_keeps_its_pins_beside_further_declarations() {
    let (folder, train) = (Folder::new(), "train --log log.csv --capacity 12 --force --out p");
    folder.write("log.csv", early_facts(0..200) + "ann,fears,wasps,1,fact\n");
    assert!(succeeds(folder.kg(train)).0.contains("first to go: said, fears."));
    assert!(succeeds(folder.kg(&format!("{train} --pinned fears"))).0.contains("first to go: said."));
    let printed = succeeds(folder.kg("filter log.csv --policy p --many said --evictions")).0;
    assert!(printed.contains("wasps,keep") && !printed.contains("wasps,evict"));
}

#[test]
fn the_flags_of_the_best_fixed_setting_undo_a_window_that_it_was_scored_without() {
    let (folder, train) = (Folder::new(), "train --log log.csv --capacity 12 --force --out p");
    folder.write("log.csv", early_facts(0..40));
    assert!(succeeds(folder.kg(&format!("{train} --window 6"))).0.contains("--window 0"));
    assert!(!succeeds(folder.kg(train)).0.contains("--window"));
}
