//! No command and no `save` loses a file.
#![cfg(unix)]

mod common;

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

use common::{Folder, HELPDESK, refuses, succeeds};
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
    succeeds(folder.kg(&format!("{sweep} --capacity 4")));
    assert!(folder.path("s/steps=5,capacity=4/gradient/seed-0.policy").exists());
    assert!(!folder.path("s/steps=5,capacity=8").exists());
    assert!(fs::read(&folder.list("s/earlier/steps=5,capacity=8/gradient")[0]).unwrap() == old);
}
