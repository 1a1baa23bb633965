//! The `reproduce` example, run as a user would.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use crate::common::{Folder, refuses, succeeds};
use kg_memory::Policy;
use serde_json::Value;

const RUN: &str = "--rows stare-local-stm,novel,gcn-local-stm --seeds 0,5,10 --steps 1500";

/// Cargo builds examples for a plain `cargo test` but not for one test alone, so this asks for it.
fn reproduce(folder: &Folder, words: &str) -> Command {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    let program = PROGRAM.get_or_init(|| {
        let mut build = Command::new(env!("CARGO"));
        let is_release = Path::new(env!("CARGO_BIN_EXE_kg-memory")).parent().unwrap().ends_with("release");
        build
            .args(["build", "--example", "reproduce", "--message-format=json"])
            .args(is_release.then_some("--release"));
        let messages = succeeds(build).0;
        let executable = |line| serde_json::from_str::<Value>(line).ok()?["executable"].as_str().map(PathBuf::from);
        messages.lines().rev().find_map(executable).unwrap()
    });
    folder.command(program, words)
}

fn outputs(folder: &Folder, out: &str) -> [Vec<u8>; 5] {
    ["results.json", "table.md", "table.csv", "report.html", "stare-local-stm/seed-5.policy"]
        .map(|name| folder.bytes(&format!("{out}/{name}")))
}

#[test]
fn a_killed_run_goes_on_to_the_uninterrupted_results_on_any_number_of_threads() {
    let folder = Folder::new();
    succeeds(reproduce(&folder, &format!("{RUN} --threads 8 --out unbroken")));

    let mut child =
        reproduce(&folder, &format!("{RUN} --threads 1 --out killed")).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().skip(2).map(Result::unwrap);
    assert!(lines.next().unwrap().starts_with("| novel") && lines.next().unwrap().starts_with("| gcn-local-stm"));
    child.kill().unwrap();
    child.wait().unwrap();
    let left: Value = serde_json::from_slice(&folder.bytes("killed/results.json")).unwrap();
    let whole: Value = serde_json::from_slice(&folder.bytes("unbroken/results.json")).unwrap();
    assert_eq!(left["rows"].as_array().unwrap()[..], whole["rows"].as_array().unwrap()[1..]);
    assert_eq!(left["unfinished"], serde_json::json!(["stare-local-stm"]));
    for name in ["table.md", "report.html"] {
        let [left, whole] = ["killed", "unbroken"].map(|out| folder.text(&format!("{out}/{name}")));
        assert!(left.contains("gcn-local-stm") && left.contains("Still to come: stare-local-stm."), "{name}");
        assert!(!whole.contains("Still to come"), "{name}");
    }

    assert!(succeeds(reproduce(&folder, &format!("{RUN} --threads 2 --out killed"))).1.contains("Reusing"));
    assert!(outputs(&folder, "killed") == outputs(&folder, "unbroken"));
    assert!(!folder.path("killed/earlier").exists());
}

#[test]
fn two_commands_can_write_to_one_folder() {
    let folder = Folder::new();
    let children = [(); 2].map(|()| {
        reproduce(&folder, &format!("{RUN} --out shared")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    });
    assert_eq!(children.map(|mut child| child.wait().unwrap().success()), [true; 2]);
    let together = outputs(&folder, "shared");
    assert!(succeeds(reproduce(&folder, &format!("{RUN} --out shared"))).1.contains("Reusing 9 saved runs; 0 to do"));
    assert!(outputs(&folder, "shared") == together && folder.list("shared/runs").len() == 9);
    assert!(!folder.path("shared/earlier").exists());
}

#[test]
fn a_damaged_run_is_named_and_redone_and_other_settings_runs_are_left_alone() {
    let (folder, run) = (Folder::new(), "--rows gcn-local-stm --seeds 0,5 --steps 200");
    let table = succeeds(reproduce(&folder, run)).0;
    let saved = folder.list("results/runs");
    assert!(!succeeds(reproduce(&folder, &format!("{run} --set capacity=8"))).1.contains("Reusing"));
    assert_eq!(folder.list("results/runs").len(), 4);

    std::fs::write(&saved[0], &std::fs::read(&saved[0]).unwrap()[..999]).unwrap();
    let (again, messages) = succeeds(reproduce(&folder, run));
    assert!(
        messages.contains(saved[0].file_name().unwrap().to_str().unwrap()) && messages.contains("Reusing 1 saved"),
        "{messages}"
    );
    assert_eq!(again, table);
}

#[test]
fn a_smaller_run_in_a_used_folder_shows_nothing_stale_and_deletes_no_run_or_policy() {
    let folder = Folder::new();
    succeeds(reproduce(&folder, "--rows gcn-local-stm,gradient --seeds 0,5 --steps 200"));
    let old = folder.bytes("results/gcn-local-stm/seed-5.policy");
    assert!(folder.path("results/loss.svg").exists());

    succeeds(reproduce(&folder, "--rows gradient --seeds 0 --steps 200"));
    assert!(!folder.path("results/loss.svg").exists() && !folder.path("results/gcn-local-stm").exists());
    assert_eq!(folder.list("results/gradient"), [folder.path("results/gradient/seed-0.policy")]);
    assert_eq!(folder.list("results/runs").len(), 4);
    assert!(std::fs::read(&folder.list("results/earlier/gcn-local-stm")[1]).unwrap() == old);
}

#[test]
fn the_default_table_has_every_row_with_its_scores_settings_and_policy() {
    let folder = Folder::new();
    let printed = succeeds(reproduce(&folder, "--steps 5 --seeds 5 --threads 1")).0;
    let names: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix("| ")?.split(' ').next()).collect();
    assert_eq!(names[names.len() - 2..], ["lstm", "transformer"]);
    let results: Value = serde_json::from_slice(&folder.bytes("results/results.json")).unwrap();
    let rows = results["rows"].as_array().unwrap();
    assert_eq!(rows.iter().filter(|row| row["ours"] == false).count(), 11);
    assert_eq!((rows.len(), &results["settings"]["warm-start"]), (16, &32.into()));
    for row in rows.iter().filter(|row| row["parameters"] != 0) {
        let policy =
            Policy::load(folder.path(&format!("results/{}/seed-5.policy", row["name"].as_str().unwrap()))).unwrap();
        assert_eq!(row["parameters"], policy.parameters());
        assert!(
            ["train", "test", "fresh", "untrained", "last"]
                .iter()
                .all(|score| row[score]["per_seed"][0] == row[score]["mean"].as_f64().unwrap())
        );
    }
}

#[test]
fn bad_flags_are_refused_before_any_training() {
    let folder = Folder::new();
    folder.write("file", "");
    for (words, message) in [
        ("--rows gcn-locl-stm", "did you mean \"gcn-local-stm\""),
        ("--rows novel,novel", "listed twice"),
        ("--seeds 0,5,0", "seed 0 is listed twice"),
        ("--seeds 1100", "held-out episodes"),
        ("--steps 0", "steps is 0"),
        ("--set learning-rate=nan", "positive number"),
        ("--rows novel,gradient --set batch=9", "batch=9 is for gcn-*"),
        ("--set capacity", "KEY=VALUE"),
        ("--threads 0", "--threads must be"),
        ("--out file/results", "cannot write in the folder"),
    ] {
        refuses(reproduce(&folder, words), message);
    }
    assert_eq!(folder.list(""), [folder.path("file")]);
}

/// Over 200 seeds the row scores 36.6 with a standard deviation of 5.0, so a mean of forty has a
/// standard error of 0.8, and the bounds are three of those. They leave out `novel`'s 32, and hold the
/// paper's 38.92, a mean of five.
#[test]
fn over_forty_seeds_the_papers_best_row_scores_its_known_mean() {
    let (folder, seeds) = (Folder::new(), (0..40).map(|run| (5 * run).to_string()).collect::<Vec<_>>());
    succeeds(reproduce(&folder, &format!("--rows gcn-local-stm --set curve-episodes=0 --seeds {}", seeds.join(","))));
    let results: Value = serde_json::from_str(&folder.text("results/results.json")).unwrap();
    let mean = |score: &str| results["rows"][0][score]["mean"].as_f64().unwrap();
    approx::assert_abs_diff_eq!(mean("test"), 36.6, epsilon = 2.4);
    // Untrained weights score nearly as much, so it is the last ones that show the training.
    approx::assert_abs_diff_eq!(mean("last"), 30.6, epsilon = 1.8);
}
