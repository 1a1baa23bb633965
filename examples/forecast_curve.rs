//! MRR against capacity on temporal knowledge graphs, as a table and a chart.
//!
//! `cargo run --release --example forecast_curve -- CHART.svg DIR...`

use std::path::PathBuf;
use std::process::ExitCode;

use kg_memory::cli::{exit_code, say};
use kg_memory::forecast::{Forecaster, Splits};
use kg_memory::report::{Curve, save_forecast_chart};
use kg_memory::{Error, Result};
use rayon::prelude::*;

const CAPACITIES: [usize; 9] = [256, 512, 1024, 2048, 4096, 8192, 16_384, 32_768, 65_536];

fn curve(splits: &Splits, forecaster: Forecaster) -> Result<Curve> {
    let score = |capacity| Ok((capacity, splits.forecast(forecaster, Some(capacity))?.mrr));
    let points: Vec<_> = CAPACITIES.into_par_iter().map(score).collect::<Result<_>>()?;
    let cells: String = points.iter().map(|(_, mrr)| format!(" {mrr:.1} |")).collect();
    say(format_args!("| `{forecaster}` |{cells}")).map(|()| (forecaster, points))
}

fn run() -> Result<()> {
    let paths: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let Some((chart, folders @ [_, ..])) =
        paths.split_first().filter(|(chart, _)| chart.extension() == Some("svg".as_ref()))
    else {
        return Err(Error::Invalid("give the chart's name, ending in .svg, and then the data sets' folders".into()));
    };
    let mut sets = Vec::new();
    for folder in folders {
        let splits = Splits::read(folder, &Default::default(), |note| eprintln!("{note}"))?;
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        say(format_args!("\n| {name} |{}", CAPACITIES.map(|capacity| format!(" {capacity} |")).concat()))?;
        sets.push((name, Forecaster::ALL.iter().map(|&forecaster| curve(&splits, forecaster)).collect::<Result<_>>()?));
    }
    save_forecast_chart(chart, &sets)
}

fn main() -> ExitCode {
    exit_code(run())
}
