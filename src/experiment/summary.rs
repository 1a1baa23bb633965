//! A finished row of the table, as plain data.

use serde::Serialize;

use super::{Cell, Learned, Outcome, Played, Published, Score};
use crate::learn::CurvePoint;

/// The scores of one row over all its runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RowSummary {
    /// The row's name, such as `gcn-local-stm`.
    pub name: String,
    /// Whether the row is this project's own rather than the paper's.
    pub ours: bool,
    /// The number of trainable parameters; 0 for a rule.
    pub parameters: usize,
    /// The published test score, under the paper's settings.
    pub paper: Option<Published>,
    /// On the training source, under the protocol.
    pub train: Score,
    /// On the test source, under the protocol.
    pub test: Score,
    /// On fresh episodes of the test source, which played no part in training or selection.
    pub fresh: Score,
    /// As `fresh`, with the first weights. Learned rows only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untrained: Option<Score>,
    /// As `fresh`, with the final weights. Learned rows only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last: Option<Score>,
    /// Every setting, as keys and values.
    #[serde(skip)]
    pub settings: Vec<(String, String)>,
    /// Each run's learning curve; empty for a rule. The runs of a row have points at the same updates.
    #[serde(skip)]
    pub curves: Vec<Vec<CurvePoint>>,
}

impl RowSummary {
    /// Sums up the runs of a cell.
    pub fn new(cell: &Cell, runs: &[Outcome]) -> Self {
        let learned: Vec<&Learned> = runs.iter().filter_map(|run| run.learned.as_ref()).collect();
        let score = |played: Vec<Played>| {
            if learned.is_empty() { Score::of_one_agent(&played) } else { Score::of_trained_agents(&played) }
        };
        let of_runs = |part: fn(&Outcome) -> &Played| score(runs.iter().map(part).cloned().collect());
        let of_learned = |part: fn(&Learned) -> &Played| {
            (!learned.is_empty()).then(|| score(learned.iter().copied().map(part).cloned().collect()))
        };
        Self {
            name: cell.row.to_string(),
            ours: cell.row.is_ours(),
            parameters: learned.first().map_or(0, |run| run.policy.parameters()),
            paper: cell.row.published(),
            train: of_runs(|run| &run.train),
            test: of_runs(|run| &run.test),
            fresh: of_runs(|run| &run.fresh),
            untrained: of_learned(|run| &run.untrained),
            last: of_learned(|run| &run.last),
            settings: cell.record(),
            curves: learned.iter().map(|run| run.curve.clone()).collect(),
        }
    }
}
