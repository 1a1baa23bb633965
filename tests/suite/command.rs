//! The `kg-memory` command.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::common::{Folder, json, refuses, succeeds, with_helpdesk as folder};

#[test]
fn eval_gives_the_published_cell_from_a_preset_and_from_its_file() {
    let folder = folder();
    folder.write("world.json", succeeds(folder.kg("world --preset large-02-q")).0);
    for world in ["large-02-q", "world.json"] {
        assert_eq!(
            succeeds(folder.kg(&format!("eval --world {world} --transfer novel"))).0,
            "31.960 ± 1.255 of 100 questions (31.96%)\n"
        );
    }
    assert_eq!(
        json(&folder, "eval --world generated:0..1 --transfer novel"),
        json(&folder, "eval --world large-02 --transfer novel")
    );
}

#[test]
fn without_a_kind_column_each_fact_of_the_next_step_is_a_question() {
    let folder = folder();
    folder.write("plain.tsv", "a\tr\tx\t1\nb\tr\tx\t2\na\tr\tx\t3\nb\tr\tx\t3\nb\tr\ty\t3\n");
    for (capacity, right) in [(0, 1.0), (5, 2.0)] {
        let score = json(&folder, &format!("eval --log plain.tsv --transfer always --capacity {capacity}"));
        assert_eq!((score["mean"].as_f64(), score["questions"].as_f64()), (Some(right), Some(4.0)));
    }
}

#[test]
fn train_beats_the_rules_on_held_out_data_and_does_not_overwrite_its_policy() {
    let (folder, train) =
        (folder(), "train --log log.csv --method gradient --capacity 12 --steps 2000 --out made/p.policy");
    let result = json(&folder, train);
    assert!(result["held_out"]["mean"].as_f64().unwrap() > result["rules"]["always"]["mean"].as_f64().unwrap() + 10.0);
    assert_eq!(
        (result["held_out"]["questions"].as_f64(), result["on_training_data"]["questions"].as_f64()),
        (Some(60.0), Some(240.0))
    );

    let eval = "eval --log log.csv --policy made/p.policy";
    assert_eq!(json(&folder, eval), json(&folder, &format!("{eval} --capacity 12")));
    assert_ne!(json(&folder, eval), json(&folder, &format!("{eval} --capacity 128")));
    let notes = [eval, "eval --world small-01 --policy made/p.policy"].map(|eval| succeeds(folder.kg(eval)).1);
    assert_eq!(notes.map(|note| note.contains("knows none")), [false, true]);
    refuses(folder.kg(train), "--force");
    assert_eq!(json(&folder, &format!("{train} --force")), result);
}

#[test]
fn a_test_source_that_overlaps_the_training_source_is_labelled() {
    let folder = folder();
    let days = |days: std::ops::Range<u32>| days.map(|day| format!("a,r,x{day},{day}\n")).collect::<String>();
    folder.write("early.csv", days(0..10));
    folder.write("late.csv", days(8..20));
    for (sources, label) in [
        ("--log early.csv --test late.csv", "late.csv, but 2 of its 12 steps were trained on"),
        (
            "--world generated:0..3 --test generated:2..4",
            "fresh episodes of generated:2..4, but 1 of its worlds were trained on",
        ),
        ("--world large-02 --test large-02-q", "fresh episodes of large-02-q"),
    ] {
        assert_eq!(
            json(&folder, &format!("train {sources} --method gradient --steps 5 --out p --force"))["held_out_data"],
            label
        );
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_a_checkpoint_and_resuming_gives_the_same_file() {
    let (folder, train) = (folder(), "train --world large-02 --method stare-local-stm --steps 8000 --out");
    let mut child = folder.kg(&format!("{train} stopped")).stderr(Stdio::piped()).spawn().unwrap();
    let mut messages = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(messages.next().unwrap().unwrap().contains("Budget: 8000 updates"));
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(folder.list(""), ["log.csv", "stopped.checkpoint"].map(|name| folder.path(name)));

    refuses(folder.kg(&format!("{train} stopped")), "--resume");
    assert!(succeeds(folder.kg(&format!("{train} stopped --resume"))).1.contains("Resuming"));
    succeeds(folder.kg(&format!("{train} unbroken")));
    assert!(folder.bytes("stopped") == folder.bytes("unbroken") && !folder.path("stopped.checkpoint").exists());
}

#[test]
fn shards_gather_into_the_table_of_one_sweep_and_missing_runs_are_named() {
    let (folder, sweep) = (
        folder(),
        "sweep --log log.csv --transfer always --method gradient --capacity 4,12 --set steps=20,width=8,16 --seeds 0,5 --out",
    );
    succeeds(folder.kg(&format!("{sweep} whole")));
    for shard in [1, 3] {
        succeeds(folder.kg(&format!("{sweep} parts --shard {shard}/3")));
    }
    assert!(!folder.path("parts/results.csv").exists());
    let messages = succeeds(folder.kg(&format!("{sweep} parts"))).1;
    assert!(messages.contains("Reusing 8 saved runs") && messages.matches("missing: ").count() == 4, "{messages}");
    assert_eq!(folder.text("parts/results.csv"), folder.text("whole/results.csv"));
    assert_eq!(folder.text("whole/results.csv").lines().count(), 1 + 2 + 4);

    folder.write("log.csv", folder.text("log.csv").replacen("noor", "liam", 1));
    assert!(!succeeds(folder.kg(&format!("{sweep} parts"))).1.contains("Reusing"));
}

#[test]
fn a_sweep_lists_a_row_once_for_all_values_of_a_setting_that_it_does_not_read() {
    let sweep = "sweep --world small-01 --transfer novel --method gradient,gradient-joint --steps 5 --seeds 0 --out s";
    assert_eq!(json(&folder(), &format!("{sweep} --set without=nothing,ranking"))["rows"].as_array().unwrap().len(), 4);
}

#[test]
fn filter_prints_each_step_of_a_stream_as_soon_as_the_next_begins() {
    let mut command = folder().kg("filter --log - --transfer novel");
    let mut child =
        command.current_dir(".").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    input.write_all(b"=1+1,r,-5,1\n=1+1,r,-5,2\n").unwrap();
    assert_eq!(lines.nth(1).unwrap().unwrap(), "0,1,'=1+1,r,-5,keep,,");
    input.write_all(b"a,r,x,1\n").unwrap();
    assert_eq!(lines.next().unwrap().unwrap(), "1,2,'=1+1,r,-5,drop,,");
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("line 3: time goes backwards")
    );
}

#[test]
fn explain_agrees_with_eval_and_with_filter() {
    let folder = folder();
    for source in ["--world large-02-q --transfer random", "--log log.csv --transfer novel --capacity 9"] {
        let explained = json(&folder, &format!("explain {source} --seed 0 --out page"));
        assert_eq!(
            explained["score"].as_f64(),
            json(&folder, &format!("eval {source} --seeds 0 --episodes 1"))["mean"].as_f64()
        );
    }
    assert_eq!(
        succeeds(folder.kg("filter --log log.csv --transfer novel --capacity 9")).0,
        folder.text("page/decisions.csv")
    );
}

#[test]
fn markup_in_a_name_stays_text_in_the_page_and_the_charts() {
    let folder = folder();
    folder.write("markup.tsv", "</script><i>\t<script>{{data}}\t<!--\t1\n</script><i>\t<script>{{data}}\t&東京\t2\n");
    succeeds(folder.kg("explain --log markup.tsv --transfer always --out page"));
    let (page, chart) = (folder.text("page/episode.html"), folder.text("page/kept.svg"));
    assert_eq!(
        (page.matches("<script").count(), page.matches("</script").count(), page.matches("<!--").count()),
        (2, 2, 0)
    );
    assert!(chart.contains("&lt;script&gt;") && !chart.contains("<script"));
}

#[test]
fn bad_input_is_refused_with_the_mend() {
    let folder = folder();
    folder.write("mute.csv", "head,relation,tail,time,kind\na,b,c,1,fact\na,b,c,2,fact\na,b,c,3,fact\na,b,c,4,fact\n");
    for (words, message) in [
        ("eval --world large-2 --transfer novel", "did you mean \"large-02\""),
        ("eval --world generated:5..5 --transfer novel", "A below B"),
        ("eval --world generated:0..99999999 --transfer novel", "the limit is 10000"),
        ("eval --world large-02 --transfer novel --capacity 99999999999", "at most"),
        ("eval --world large-02 --policy log.csv", "not a policy"),
        ("eval --log absent.csv --transfer novel", "absent.csv"),
        ("eval --log log.csv --transfer novel --step 5", "a unit"),
        ("train --log mute.csv --out p", "no questions"),
        ("train --log log.csv --test log.csv --out p", "are in the training log"),
        ("train --log log.csv --capacity 4 --set capacity=8 --out p", "both 4 and 8"),
        ("train --log log.csv --out ./log.csv --force", "is an input"),
        ("eval --world large-02 --transfer novel --step 1d", "are for logs"),
        ("eval --log log.csv --transfer novel --columns head=tail,tail=tail", "two roles"),
        ("train --log log.csv --out log.csv/p", "cannot write"),
        ("train --log log.csv --set widht=3 --out p", "did you mean \"width\""),
        ("train --log log.csv --method gradient --set depth=16 --out p", "depth=16 is for gcn-*"),
        ("sweep --log log.csv --method gradient --set without=nothing,eviction --out s", "for gradient-joint"),
        ("train --log log.csv --method gradient-moves --out p", "no moves to choose among; use one of gcn-*"),
        ("sweep --log log.csv --method gradient-guess --out s", "gradient, gradient-joint, adaptive"),
        ("sweep --log log.csv --shard 4/3 --out s", "not a shard"),
        ("explain --world generated:0..2 --transfer novel --out e", "one world"),
        ("world --grid 1001", "3 to 101"),
    ] {
        refuses(folder.kg(words), message);
    }
}

#[test]
fn a_policy_that_moves_is_neither_scored_nor_explained_on_a_log() {
    let folder = Folder::new();
    folder.write("log.csv", "a,b,c,0\na,b,c,1\n");
    succeeds(folder.kg("train --world small-01 --method gradient-moves --steps 1 --out p"));
    refuses(folder.kg("eval --log log.csv --policy p"), "no moves to choose among");
    refuses(folder.kg("explain --log log.csv --policy p --out e"), "no moves to choose among");
}
