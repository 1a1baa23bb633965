//! The chart of MRR against capacity.

use std::path::Path;

use super::charts::doubling_curves;
use crate::forecast::Forecaster;
use crate::{Result, disk};

/// One forecaster's MRR on one data set, at capacities that are powers of two.
pub type Curve = (Forecaster, Vec<(usize, f64)>);

/// Writes an SVG with a panel for each named data set.
pub fn save_forecast_chart(path: impl AsRef<Path>, sets: &[(String, Vec<Curve>)]) -> Result<()> {
    let line = |(forecaster, points): &Curve| (forecaster.name(), points.iter().map(|&(x, y)| (x as f64, y)).collect());
    let panels: Vec<_> = sets.iter().map(|(name, curves)| (&**name, curves.iter().map(line).collect())).collect();
    let svg = doubling_curves("Forecasting from a bounded memory", ["capacity, in facts", "MRR"], &panels);
    disk::write(path.as_ref(), svg.as_bytes())
}
