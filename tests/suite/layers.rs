//! Learning knows no benchmark. The build with no features holds the memory to its own layer.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(children) => children.flat_map(|child| sources(&child.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn learning_uses_nothing_of_the_paper_or_of_experiments() {
    let files = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/learning"));
    assert!(files.len() > 5);
    for file in files.iter().filter(|file| !file.iter().any(|name| name == "tests" || name == "tests.rs")) {
        let text = fs::read_to_string(file).unwrap();
        for word in ["crate::paper", "crate::env", "crate::experiment", "at_location"] {
            assert!(!text.contains(word), "{} has {word}", file.display());
        }
    }
}
