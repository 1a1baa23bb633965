//! Memories in a database: settings, transactions, erasure, and files that are refused.

use std::time::Duration;

use kg_memory::memory::Relations;
use kg_memory::{Database, Details, Error, Memory, Query, Rule, SharedMemory};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use rusqlite::Connection;

use crate::common::{Decider, Folder, MAY, time};

const HOME: Query<'_> = Query::Tail("ann", "lives_in");

fn open(folder: &Folder) -> Database {
    Database::open_with_timeout(folder.path("db"), Duration::from_millis(100)).unwrap()
}

fn tell(memory: &SharedMemory, head: &str) {
    memory.observe([(head, "is", "here")]).unwrap();
}

fn count(folder: &Folder, table: &str) -> i64 {
    let query = format!("SELECT count(*) FROM {table}");
    Connection::open(folder.path("db")).unwrap().query_row(&query, [], |row| row.get(0)).unwrap()
}

/// The file and its log. Another process reads them, since closing a file would end this one's locks on it.
#[cfg(unix)]
fn on_disk(folder: &Folder) -> String {
    String::from_utf8_lossy(&folder.command("cat", "db db-wal").output().unwrap().stdout).into_owned()
}

#[test]
fn each_memory_has_its_own_bounds_and_any_name() {
    let folder = Folder::new();
    let db = open(&folder);
    let names = ["", "'; DROP TABLE entries; --", "zoë\0"];
    let memories = names.map(|name| db.memory_with(name, Memory::builder(3)).unwrap());
    tell(&memories[0], "quiet\0'");
    (0..50).for_each(|n| tell(&memories[1], &n.to_string()));
    let db = open(&folder);
    assert_eq!(db.names().unwrap(), names);
    assert_eq!(names.map(|name| db.memory(name).unwrap().len().unwrap()), [1, 3, 0]);
    assert!(db.memory("").unwrap().contains("quiet\0'", "is", "here").unwrap());
}

#[test]
fn a_memory_that_exists_takes_what_is_given_and_keeps_the_rest() {
    let folder = Folder::new();
    let ann = open(&folder).memory_with("ann", Memory::builder(9).max_bytes(5000).single(["lives_in"])).unwrap();
    ["a", "b", "c"].into_iter().for_each(|head| tell(&ann, head));
    let db = open(&folder);
    db.memory_with("ann", Memory::builder(2).many(["likes"]).window(1)).unwrap();
    db.memory("ann").unwrap();
    let settings =
        ann.read(|memory| Ok((memory.len(), memory.max_bytes(), memory.config().window, memory.relations())));
    assert_eq!(settings.unwrap(), (2, Some(5000), Some(1), Relations::new(&["lives_in"], &["likes"], &[]).unwrap()));

    for (builder, words) in [
        (Memory::builder(2).policy(Rule::Always), "another policy"),
        (Memory::builder(2).curator(|_, _: &kg_memory::memory::View| true), "curator of your own"),
        (Memory::builder(1).pinned(["is"]), "pins take 2 places"),
    ] {
        assert!(db.memory_with("ann", builder).unwrap_err().to_string().contains(words));
    }
    assert!(db.memory("ann").unwrap().entries().unwrap().iter().all(|entry| !entry.pinned));
}

#[test]
fn a_transaction_is_seen_whole_or_not_at_all() {
    let folder = Folder::new();
    let (db, other) = (open(&folder), open(&folder));
    let [ann, seen] = [&db, &other].map(|db| db.memory("ann").unwrap());
    for commits in [false, true] {
        let transaction = db.begin().unwrap();
        tell(&ann, "a");
        tell(&db.memory("bob").unwrap(), "b");
        // A call that is refused does not spoil it.
        assert!(ann.observe_with([("a", "b", "c")], Details::default().importance(-1.0)).is_err());
        assert_eq!((ann.len().unwrap(), seen.len().unwrap(), other.names().unwrap().len()), (1, 0, 1));
        assert!(matches!(seen.observe([("x", "y", "z")]), Err(Error::Busy { .. })));
        std::thread::scope(|scope| {
            scope.spawn(|| assert!(matches!(ann.len(), Err(Error::Busy { .. })))).join().unwrap()
        });
        if commits {
            transaction.commit().unwrap()
        } else {
            drop(transaction)
        }
        let expected = usize::from(commits);
        assert_eq!(
            (ann.len().unwrap(), seen.len().unwrap(), db.names().unwrap().len()),
            (expected, expected, 1 + expected)
        );
    }
}

#[test]
fn work_that_fails_changes_nothing_and_loses_no_count_of_use() {
    let folder = Folder::new();
    let db = open(&folder);
    let ann = db.memory("ann").unwrap();
    ann.observe([("ann", "lives_in", "rome")]).unwrap();
    ann.ask(HOME).unwrap();
    let before = ann.entries().unwrap();
    let moves = |memory: &mut Memory| memory.observe([("ann", "lives_in", "oslo")]);
    assert!(ann.write(|memory| (moves(memory), memory.resize(usize::MAX)).1).is_err());
    assert!(ann.read(|memory| Ok(moves(memory))).unwrap_err().to_string().contains("use `write`"));
    let panics = || ann.write::<()>(|memory| std::panic::resume_unwind(Box::new(moves(memory))));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panics)).is_err());
    let (outer, inner) = (db.begin().unwrap(), db.begin().unwrap());
    tell(&ann, "a");
    drop(inner);
    assert!(outer.commit().is_err());
    assert_eq!(ann.entries().unwrap(), before);
    db.close().unwrap();
    assert!(ann.len().unwrap_err().to_string().contains("closed"));
    assert_eq!(open(&folder).memory("ann").unwrap().entries().unwrap(), before);
}

#[test]
fn transactions_that_end_out_of_order_are_not_kept_and_spoil_no_later_one() {
    let folder = Folder::new();
    let db = open(&folder);
    let ann = db.memory("ann").unwrap();
    let (outer, inner) = (db.begin().unwrap(), db.begin().unwrap());
    tell(&ann, "lost");
    ann.ask(Query::Tail("lost", "is")).unwrap();
    assert!(outer.commit().is_err() && inner.commit().is_err());
    // This entry gets the id that the lost one had, but not its use.
    tell(&open(&folder).memory("ann").unwrap(), "a");
    tell(&ann, "b");
    assert!(ann.entries().unwrap().iter().map(|entry| entry.num_recalled).eq([0, 0]));
}

#[test]
#[cfg(unix)]
fn no_write_goes_to_a_removed_file_and_no_save_replaces_a_database() {
    let folder = Folder::new();
    let db = open(&folder);
    let ann = db.memory("ann").unwrap();
    let save = || Memory::new(1).save(folder.path("db")).unwrap_err().to_string();
    assert!(save().contains("is a database"));
    std::fs::rename(folder.path("db"), folder.path("moved")).unwrap();
    assert!(ann.observe([("a", "b", "c")]).unwrap_err().to_string().contains("removed or replaced"));
    std::fs::rename(folder.path("moved"), folder.path("db")).unwrap();
    db.close().unwrap();
    assert!(save().contains("is a database") && open(&folder).contains("ann").unwrap());
}

#[test]
fn a_database_of_version_1_opens_whole() {
    let folder = Folder::new();
    folder.write("db", include_bytes!("../data/database-1/assistant.db"));
    let db = open(&folder);
    assert_eq!(db.names().unwrap(), ["ann", "calls"]);
    let ann = db.memory("ann").unwrap();
    let lines: Vec<_> = ann.history("ann", "lives_in").unwrap().iter().map(ToString::to_string).collect();
    let leeds =
        r#"(ann, lives_in, Leeds) [no longer true, said 2023-05-08, until 2023-05-09] from "Leeds, and no nuts""#;
    assert_eq!(lines, ["(ann, lives_in, Oslo) [said 2023-05-09]", leeds]);
    assert_eq!((ann.len().unwrap(), ann.ask(Query::Tail("ann", "is_visiting")).unwrap()), (8, None));
    // Dee's home was asked for in vain after the snapshot, and Eve's never.
    let step = ann.observe([("dee", "lives_in", "oslo"), ("eve", "lives_in", "lima")]).unwrap();
    let [dee, eve] = [0, 1].map(|i| step.decisions[i].values.unwrap().keep);
    assert!(dee > 1.5 * eve && ann.about("nuts", 1).unwrap()[0].pinned, "{step:?}");
    assert_eq!(&*db.memory("calls").unwrap().predict(Query::Tail("ann", "calls"), 1).unwrap()[0].answer, "cy");
}

#[test]
fn what_one_process_is_asked_teaches_the_one_that_evicts() {
    let folder = Folder::new();
    let writer = open(&folder).memory_with("ann", Memory::builder(30)).unwrap();
    writer.observe([("ann", "lives_in", "rome")]).unwrap();
    for round in 0..40 {
        // It only asks, and then closes.
        assert!(open(&folder).memory("ann").unwrap().ask(HOME).unwrap().is_some(), "round {round}");
        (0..10).for_each(|n| tell(&writer, &format!("{round} {n}")));
    }
    assert_eq!(writer.matches(HOME).unwrap()[0].num_recalled, 40);
}

#[test]
fn what_feedback_teaches_reaches_other_processes() {
    let folder = Folder::new();
    let [teacher, other] =
        [(); 2].map(|()| open(&folder).memory_with("ann", Memory::builder(30).many(["all"])).unwrap());
    teacher.observe([("ann", "calls", "bob"), ("ann", "emails", "cy")]).unwrap();
    let query = Query::Tail("ann", "calls");
    (0..200).for_each(|_| teacher.feedback(query, "cy").unwrap());
    assert_eq!(&*other.predict(query, 1).unwrap()[0].answer, "bob");
    drop(teacher);
    assert_eq!(&*other.predict(query, 1).unwrap()[0].answer, "cy");
}

#[test]
fn the_record_of_changes_is_bounded_and_a_copy_that_is_far_behind_reads_afresh() {
    let folder = Folder::new();
    let (db, behind) = (open(&folder), open(&folder).memory_with("ann", Memory::builder(5)).unwrap());
    let (ann, transaction) = (db.memory("ann").unwrap(), db.begin().unwrap());
    for n in 0..5000 {
        ann.observe_with([(n.to_string().as_str(), "is", "here")], Details::default().source(&*n.to_string())).unwrap();
    }
    transaction.commit().unwrap();
    assert_eq!(behind.entries().unwrap(), ann.entries().unwrap());
    assert!(count(&folder, "changes") < 600 && count(&folder, "sources") == 5);
}

#[test]
fn an_expiry_that_another_process_had_not_seen_leaves_no_wrong_tail() {
    let folder = Folder::new();
    let at = |seconds| open(&folder).memory_with("ann", Memory::builder(9).clock(move || time(MAY + seconds))).unwrap();
    let (early, late) = (at(0), at(10));
    early.observe([("ann", "lives_in", "rome")]).unwrap();
    early.observe_with([("ann", "lives_in", "oslo")], Details::default().until(time(MAY + 5))).unwrap();
    assert_eq!(late.ask(HOME).unwrap(), None);
    early.forget("ann", "lives_in", "oslo").unwrap();
    assert_eq!(late.ask(HOME).unwrap().as_deref(), Some("rome"));
}

#[test]
fn a_memory_goes_in_and_comes_out_whole_under_any_policy() {
    let folder = Folder::new();
    for (name, decider) in Decider::all().iter().enumerate().map(|(n, decider)| (n.to_string(), decider)) {
        let mut memory = decider.builder(8).history(["lives_in"]).max_bytes(4000).window(2).build().unwrap();
        for town in ["rome", "oslo", "bern"] {
            memory.observe_with_source([("ann", "lives_in", town), (town, "at_location", "den")], town);
            memory.ask(HOME);
        }
        open(&folder).import_memory(&name, memory.duplicate().unwrap()).unwrap();
        let out = open(&folder).export_memory(&name).unwrap();
        assert!(out.entries().eq(memory.entries()));
        let settings = |memory: &Memory| (memory.config(), memory.relations(), memory.nbytes(), memory.steps());
        assert_eq!(settings(&out), settings(&memory));
        assert!(open(&folder).import_memory(&name, out).unwrap_err().to_string().contains("already"));
    }
}

/// Rows of many sizes come and go, so that SQLite moves them between its pages.
#[test]
#[cfg(unix)]
fn erased_text_is_in_neither_the_file_nor_its_log() {
    let (folder, rng) = (Folder::new(), &mut Pcg64::seed_from_u64(0));
    let db = open(&folder);
    let memories = ["a", "b", "c"].map(|name| db.memory_with(name, Memory::builder(400).many(["all"])).unwrap());
    let transaction = db.begin().unwrap();
    for n in 0..6000 {
        let memory = &memories[rng.random_range(0..3)];
        let secret = format!("SECRET{n:04}{}", "x".repeat(rng.random_range(0..300)));
        let source = secret.repeat(rng.random_range(1..4) * rng.random_range(1..9));
        memory.observe_with([(["ann", "bob"][n % 2], "said", &*secret)], Details::default().source(&*source)).unwrap();
        memory.about("ann", rng.random_range(0..3)).unwrap();
    }
    transaction.commit().unwrap();
    let one = memories[0].entries().unwrap().remove(0).fact;
    for erasure in 0..3 {
        match erasure {
            0 => assert_eq!(memories[0].forget(&one.head, "said", &one.tail).unwrap(), 1),
            1 => assert!(memories[1].forget_name("ann").unwrap() > 0),
            _ => assert!(db.delete("c").unwrap()),
        }
        let stored = memories.iter().flat_map(|memory| memory.entries().unwrap_or_default());
        let stored: std::collections::HashSet<_> = stored.map(|entry| entry.fact.tail[6..10].to_owned()).collect();
        let disk = on_disk(&folder);
        let found = disk.split("SECRET").filter_map(|rest| rest.get(..5)).filter_map(|rest| rest.strip_suffix('x'));
        let found: std::collections::HashSet<_> =
            found.filter(|n| n.parse::<u16>().is_ok()).map(String::from).collect();
        assert!(found.len() > stored.len() / 2 && found.is_subset(&stored), "{:?}", found.difference(&stored));
    }
    assert!(memories[2].len().unwrap_err().to_string().contains("no memory \"c\""));
}

#[test]
#[cfg(unix)]
fn a_caller_is_told_if_a_reader_keeps_erased_text_on_the_disk() {
    let folder = Folder::new();
    let ann = open(&folder).memory("ann").unwrap();
    tell(&ann, "zebediah");
    let reader = Connection::open(folder.path("db")).unwrap();
    reader
        .execute_batch("BEGIN; SELECT 1 FROM entries LIMIT 0; CREATE TEMP TABLE held AS SELECT 1 FROM entries")
        .unwrap();
    assert!(matches!(ann.forget_name("zebediah"), Err(Error::NotCleared(_))));
    assert!(ann.is_empty().unwrap() && on_disk(&folder).contains("zebediah"));
    reader.execute_batch("ROLLBACK").unwrap();
    ann.forget_name("zebediah").unwrap();
    assert!(!on_disk(&folder).contains("zebediah"));
    for file in ["db", "db-wal", "db-shm"] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&folder.path(file).metadata().unwrap()) & 0o777, 0o600);
    }
}

#[test]
fn a_file_that_is_foreign_damaged_or_newer_is_refused_by_name_and_left_as_it_is() {
    let folder = Folder::new();
    tell(&open(&folder).memory("ann").unwrap(), "a");
    let sound = folder.bytes("db");
    let altered = |name: &str, bytes: &[u8], statement: &str| {
        Connection::open(folder.write(name, bytes)).unwrap().execute_batch(statement).unwrap();
        folder.bytes(name)
    };
    for (bytes, words) in [
        (b"head,relation,tail\n".repeat(50), "not a database of kg-memory"),
        (b"x".to_vec(), "not a database of kg-memory"),
        (Memory::new(5).to_bytes(), "load it and import that"),
        (altered("theirs", b"", "CREATE TABLE notes (text)"), "not made by kg-memory"),
        (altered("newer", &sound, "PRAGMA user_version = 2"), "upgrade kg-memory"),
        (sound[..sound.len() / 2].to_vec(), "damaged"),
        ([&sound[..4096], &vec![0xab; sound.len() - 4096]].concat(), "damaged"),
        (altered("no-table", &sound, "DROP TABLE changes"), "damaged"),
        (altered("bad-row", &sound, "UPDATE entries SET serial = 99"), "damaged"),
    ] {
        let path = folder.write("odd", &bytes);
        let error = Database::open(&path).and_then(|db| db.memory("ann")).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("odd"), "{error}");
        assert!(folder.bytes("odd") == bytes, "{words}");
    }
}

#[test]
fn the_view_shows_plain_rows() {
    let folder = Folder::new();
    let ann = open(&folder).memory("ann").unwrap();
    for (town, day) in [("rome", 1), ("oslo", 2), ("york", 0)] {
        ann.observe_with([("ann", "lives_in", town)], Details::default().at(time(MAY + day * 86_400)).source("hi"))
            .unwrap();
    }
    let query = "SELECT group_concat(concat_ws(' ', memory, tail, current, at, source), '; ' ORDER BY id) FROM facts";
    let rows: String = Connection::open(folder.path("db")).unwrap().query_row(query, [], |row| row.get(0)).unwrap();
    assert_eq!(
        rows,
        "ann rome 0 2023-05-09 00:00:00 hi; ann oslo 1 2023-05-10 00:00:00 hi; ann york 0 2023-05-08 00:00:00 hi"
    );
}

#[test]
#[cfg(feature = "cli")]
fn the_command_lists_recalls_and_exports_and_changes_nothing() {
    use crate::common::{json, refuses, succeeds};
    let folder = Folder::new();
    let details = Details::default().at(time(MAY)).source("=I moved");
    open(&folder).memory("ann").unwrap().observe_with([("ann", "lives_in", "oslo")], details).unwrap();
    let before = folder.bytes("db");
    let printed = |words| succeeds(folder.kg(words)).0;
    assert_eq!(printed("db list db"), "ann\n");
    assert_eq!(
        printed("db recall db ann who lives here?"),
        "(ann, lives_in, oslo) [said 2023-05-08] from \"=I moved\"\n"
    );
    assert!(
        printed("db export db ann").ends_with("\n0,ann,lives_in,oslo,true,false,2023-05-08T00:00:00Z,,0,'=I moved\n")
    );
    assert!(printed("db export db ann --format turtle").contains(":ann :lives_in :oslo"));
    assert_eq!(json(&folder, "db export db ann")[0]["source"], "=I moved");
    refuses(folder.kg("db export db anne"), "did you mean \"ann\"");
    refuses(folder.kg("db list missing"), "missing");
    assert!(folder.bytes("db") == before && folder.list("").len() == 1);
}
