//! A data set's three splits.

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;

use super::Ask;
use crate::Result;
use crate::error::ensure;
use crate::fact::{Fact, Names, Part};
use crate::learning::env::Environment;
use crate::learning::env::log::Log;
#[cfg(feature = "formats")]
use crate::learning::formats::{LogOptions, read_log, twins};

/// The facts of a training, a validation and a test split, step by step.
#[derive(Clone, Debug)]
pub struct Splits {
    pub(super) names: Names,
    pub(super) steps: Vec<Vec<Fact>>,
    /// The steps of the validation split.
    valid: Range<usize>,
    /// The steps from this one on are scored, and those before it are learned from.
    pub(super) first_scored: usize,
    /// The number of names that are ever a head or a tail.
    pub(super) entities: usize,
    /// The number that are ever a relation.
    pub(super) relations: usize,
    pub(super) ask: Ask,
    /// The time of each step, for display.
    pub(super) times: Vec<String>,
    /// The files that the splits were read from, if any were.
    pub(super) files: Vec<PathBuf>,
}

impl Splits {
    /// The splits, each of which must begin after the one before has ended.
    pub fn new(train: &Log, valid: &Log, test: &Log) -> Result<Self> {
        Self::named([("the training split", train), ("the validation split", valid), ("the test split", test)])
    }

    /// Reads `train.txt`, `valid.txt` and `test.txt` in a folder, as they are published or as any
    /// other log. `note` hears of anything passed over.
    #[cfg(feature = "formats")]
    pub fn read(
        folder: impl AsRef<std::path::Path>,
        options: &LogOptions,
        mut note: impl FnMut(String),
    ) -> Result<Self> {
        let (folder, files) = (folder.as_ref(), ["train.txt", "valid.txt", "test.txt"]);
        let needs = "train.txt, valid.txt and test.txt";
        let missing: Vec<_> = files.into_iter().filter(|file| !folder.join(file).exists()).collect();
        if !missing.is_empty() {
            let message = match folder.is_dir() {
                true => format!("it lacks {}; a forecast needs {needs}", missing.join(" and ")),
                false => format!("this is not a folder; give the one that has {needs}"),
            };
            return Err(crate::Error::io(folder)(std::io::Error::new(std::io::ErrorKind::NotFound, message)));
        }
        let [train, valid, test] = files.map(|file| read_log(folder.join(file), options, &mut note));
        let splits = Self::named([(files[0], &train?), (files[1], &valid?), (files[2], &test?)]);
        let splits = splits.map_err(crate::Error::in_file(folder))?;
        twins(splits.names.iter()).into_iter().for_each(|twins| note(format!("{}: {twins}", folder.display())));
        Ok(splits)
    }

    fn named(logs: [(&str, &Log); 3]) -> Result<Self> {
        let (mut names, mut steps, mut starts) = (Names::default(), Vec::<Vec<_>>::new(), [0; 3]);
        for (split, (name, log)) in logs.into_iter().enumerate() {
            let has_only_facts = log
                .steps()
                .iter()
                .all(|step| step.questions.is_empty() && step.retractions.is_empty() && step.ends.is_empty());
            ensure!(
                has_only_facts,
                "{name} has questions, retractions or facts with an until; a split holds only plain facts"
            );
            ensure!(log.steps().iter().any(|step| !step.facts.is_empty()), "{name} has no facts");
            if let Some((earlier, before)) = split.checked_sub(1).map(|before| logs[before])
                && let Some((first, last)) = log.steps().first().zip(before.steps().last())
            {
                ensure!(
                    log.follows(before) || first.time.is_none() && last.time.is_none(),
                    "{name} begins at {}, which is not after the end of {earlier}, at {}; splits must not overlap in time, nor share a step",
                    first.label,
                    last.label
                );
            }
            ensure!(
                log.episode() == logs[0].1.episode(),
                "{name} is another episode than {}; a forecast follows one timeline",
                logs[0].0
            );
            starts[split] = steps.len();
            let adopt =
                |facts: &[Fact], names: &mut Names| facts.iter().map(|&fact| names.adopt(fact, log.names())).collect();
            steps.extend(log.steps().iter().map(|step| adopt(&step.facts, &mut names)));
        }
        let mut splits = Self::of_steps(steps, names, [starts[1], starts[2]]);
        for (_, log) in logs {
            splits.times.extend(log.steps().iter().map(|step| step.label.clone()));
            splits.files.extend(log.file.clone());
        }
        Ok(splits)
    }

    /// `valid` and `test` are the first steps of those splits.
    pub(super) fn of_steps(steps: Vec<Vec<Fact>>, names: Names, [valid, test]: [usize; 2]) -> Self {
        let distinct = |parts: &[Part]| {
            let used = steps.iter().flatten().flat_map(|fact| parts.iter().map(|&part| fact.part(part)));
            used.collect::<HashSet<_>>().len()
        };
        let (entities, relations) = (distinct(&[Part::Head, Part::Tail]), distinct(&[Part::Relation]));
        let (times, files) = Default::default();
        Self {
            names,
            steps,
            valid: valid..test,
            first_scored: test,
            entities,
            relations,
            ask: Ask::Tails,
            times,
            files,
        }
    }

    /// The same data, with these questions. The default is [`Ask::Tails`].
    pub fn asking(self, ask: Ask) -> Self {
        Self { ask, ..self }
    }

    /// The same data for choosing settings on: the validation split is scored, and the test split is left out.
    pub fn validation(mut self) -> Self {
        self.steps.truncate(self.valid.end);
        Self { first_scored: self.valid.start, ..self }
    }
}
