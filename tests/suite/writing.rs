//! No command and no `save` loses a file.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr, Command, Stdio};

use crate::common::{Folder, HELPDESK, refuses, succeeds};
use kg_memory::Memory;

#[test]
fn no_command_writes_over_one_of_its_inputs() {
    let (folder, log) = (Folder::new(), fs::read(HELPDESK).unwrap());
    fs::create_dir(folder.path("d")).unwrap();
    symlink("d", folder.path("link")).unwrap();
    for (input, words) in [
        ("d/decisions.csv", "explain --log d/decisions.csv --transfer always --out d"),
        ("d/kept.svg", "explain --log link/kept.svg --transfer always --out d"),
        ("d/results.csv", "sweep --log d/results.csv --out link"),
        ("d/results.csv", "sweep --log d/kept.svg --test d/results.csv --out d"),
        ("d/p.checkpoint", "train --log d/p.checkpoint --out d/p --force"),
        ("d/decisions.csv", "explain --log d/decisions.csv --transfer always --out d/new/.."),
        ("d/p", "train --log d/p --out absent/../link/p --force"),
        ("d/p", "train --log d/p --out ./link/p --force"),
    ] {
        folder.write(input, &log);
        refuses(folder.kg(words), "is an input");
        assert!(folder.bytes(input) == log, "{words}");
    }
}

#[test]
fn a_replaced_file_keeps_its_mode() {
    let folder = Folder::new();
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    for (name, mode) in [("memory", 0o600), ("policy", 0o640)] {
        fs::set_permissions(folder.write(name, "old"), Permissions::from_mode(mode)).unwrap();
    }
    Memory::new(1).save(folder.path("memory")).unwrap();
    succeeds(folder.kg("train --world small-01 --steps 5 --out policy --force"));
    assert_eq!([mode("memory"), mode("policy")], [0o600, 0o640]);
    assert!(folder.bytes("memory") != b"old" && folder.bytes("policy") != b"old");
}

#[test]
fn writers_of_one_file_and_of_its_neighbours_never_spoil_each_others_saves() {
    let folder = Folder::new();
    std::thread::scope(|scope| {
        for worker in 1..=6 {
            let (own, shared) = (folder.path(&worker.to_string()), folder.path("shared"));
            scope.spawn(move || {
                for _ in 0..25 {
                    Memory::new(worker).save(&own).unwrap();
                    Memory::new(worker).save(&shared).unwrap();
                    assert_eq!(Memory::load(&own).unwrap().config().capacity, worker);
                    Memory::load(&shared).unwrap();
                }
            });
        }
    });
    assert_eq!(folder.list("").len(), 7);
}

#[test]
fn the_next_save_removes_the_drafts_of_a_killed_one_and_no_other_files() {
    let (folder, train) = (Folder::new(), "train --world small-01 --steps 5 --force --out");
    // Passing a limit on the size of files kills the process in the middle of its write.
    for name in ["mine", "other"] {
        let mut killed = Command::new("sh");
        killed.args(["-c", "ulimit -c 0; ulimit -f 1; exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_kg-memory")]);
        killed.args(train.split(' ')).arg(folder.path(name));
        assert_eq!(killed.output().unwrap().status.code(), None);
    }
    let drafts = || folder.list("").iter().filter(|path| path.extension().is_some_and(|end| end == "part")).count();
    assert_eq!(drafts(), 2);
    Memory::new(1).save(folder.path("mine")).unwrap();
    assert_eq!(drafts(), 1);
    Memory::new(1).save(folder.path("other")).unwrap();
    assert_eq!(drafts(), 0);
}

#[test]
fn a_symbolic_link_stays_and_its_target_is_written_whether_or_not_it_exists() {
    let folder = Folder::new();
    fs::create_dir(folder.path("links")).unwrap();
    symlink("../target", folder.path("links/near")).unwrap();
    symlink("links/near", folder.path("far")).unwrap();
    for capacity in [1, 2] {
        Memory::new(capacity).save(folder.path("far")).unwrap();
        assert!(folder.path("far").is_symlink() && folder.path("links/near").is_symlink());
        assert_eq!(Memory::load(folder.path("target")).unwrap().config().capacity, capacity);
    }
    symlink("loop", folder.path("loop")).unwrap();
    assert!(Memory::new(1).save(folder.path("loop")).unwrap_err().to_string().contains("loop"));
}

#[test]
fn a_pipe_is_never_replaced() {
    let folder = Folder::new();
    succeeds(folder.command("mkfifo", "pipe"));
    assert!(Memory::new(1).save(folder.path("pipe")).unwrap_err().to_string().contains("a pipe"));
    refuses(folder.kg("train --world small-01 --out pipe --force"), "a pipe");
    assert!(fs::metadata(folder.path("pipe")).unwrap().file_type().is_fifo());
}

#[test]
fn a_sweep_sets_the_policies_of_an_earlier_one_aside() {
    let (folder, sweep) = (Folder::new(), "sweep --world small-01 --method gradient --steps 5 --seeds 0 --out s");
    succeeds(folder.kg(&format!("{sweep} --capacity 4,8")));
    let old = folder.bytes("s/steps=5,capacity=8/gradient/seed-0.policy");
    succeeds(folder.kg("train --world small-01 --steps 5 --out s/gradient/seed-7.policy"));
    succeeds(folder.kg(&format!("{sweep} --capacity 4")));
    assert!(folder.path("s/gradient/seed-7.policy").exists());
    assert!(folder.path("s/steps=5,capacity=4/gradient/seed-0.policy").exists());
    assert!(!folder.path("s/steps=5,capacity=8").exists());
    assert!(fs::read(&folder.list("s/earlier/steps=5,capacity=8/gradient")[0]).unwrap() == old);
}

/// A run of hours, which ends with the value.
struct Training {
    child: Child,
    messages: Lines<BufReader<ChildStderr>>,
}

const ENDLESS: &str = "train --world small-01 --method gradient --steps 90000000 --threads 1 --out p";

impl Training {
    fn start(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut training = Self { messages: BufReader::new(child.stderr.take().unwrap()).lines(), child };
        training.says("Budget");
        training
    }

    #[track_caller]
    fn says(&mut self, words: &str) {
        assert!(self.messages.any(|line| line.unwrap().contains(words)), "{words}");
    }

    fn signal(&self, name: &str) {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status().unwrap().success()
        );
    }
}

impl Drop for Training {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn a_second_training_on_one_policy_is_refused_until_the_first_is_gone() {
    let (folder, short) = (Folder::new(), "train --world small-01 --steps 5 --out ./p --force");
    let first = Training::start(folder.kg(ENDLESS));
    refuses(folder.kg(short), "another run is making");
    drop(first);
    succeeds(folder.kg(short));
}

#[test]
fn under_nohup_training_outlives_a_hangup_tells_its_time_left_and_acknowledges_ctrl_c() {
    let (folder, mut command) = (Folder::new(), Command::new("nohup"));
    command.arg(env!("CARGO_BIN_EXE_kg-memory")).args(ENDLESS.split(' ')).current_dir(folder.path(""));
    let mut training = Training::start(command);
    training.signal("HUP");
    training.says("% done, ");
    training.signal("INT");
    training.says("Stopping after this update");
    assert_eq!(training.child.wait().unwrap().code(), Some(130));
    assert_eq!(folder.list(""), [folder.path("p.checkpoint")]);
}

#[test]
fn resuming_a_finished_run_scores_it_again_and_any_other_policy_is_left_alone() {
    let (folder, train) = (Folder::new(), "train --world small-01 --steps 20 --out p --resume");
    let (scores, policy) = (succeeds(folder.kg(train)).0, folder.bytes("p"));
    let (again, messages) = succeeds(folder.kg(train));
    assert!(again == scores && messages.contains("finished already"));
    refuses(folder.kg(&format!("{train} --seed 1")), "has seed 0, not 1");
    refuses(folder.kg(&train.replace("small-01", "small-02")), "other data");
    assert!(folder.bytes("p") == policy);

    // Format 1 does not say what a policy was trained on.
    fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/format-1/gradient.policy"), folder.path("old")).unwrap();
    refuses(folder.kg("train --world small-02 --steps 150 --capacity 12 --set width=4 --out old --resume"), "--force");
}
