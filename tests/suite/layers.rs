//! Each part of the source uses only those beneath it.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(children) => children.flat_map(|child| sources(&child.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn the_memory_knows_no_learning_and_learning_knows_no_benchmark() {
    let base = ["codec", "disk", "error", "hash", "keyword", "setting", "Error", "Result", "fact", "nn", "memory"];
    for (part, beneath, foreign) in [
        ("memory", &[][..], &["at_location", "CPython", "RoomKG"][..]),
        ("learning", &["learning"], &["at_location", "CPython"]),
        ("paper", &["learning", "paper"], &[]),
    ] {
        let files = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(part));
        assert!(files.len() > 5);
        for file in files.iter().filter(|file| !file.iter().any(|name| name == "tests" || name == "tests.rs")) {
            let text = fs::read_to_string(file).unwrap();
            let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            for path in code.iter().flat_map(|line| line.split("crate::").skip(1)) {
                let roots = path.strip_prefix('{').map_or_else(|| vec![path], |list| list.split(", ").collect());
                for root in roots.iter().filter_map(|root| root.split(|c: char| !c.is_alphanumeric()).next()) {
                    assert!(base.contains(&root) || beneath.contains(&root), "{} uses {root}", file.display());
                }
            }
            assert!(foreign.iter().all(|word| !text.contains(word)), "{}", file.display());
        }
    }
}
