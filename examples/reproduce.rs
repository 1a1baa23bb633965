//! Trains and scores the rows of the paper's Table 1, and ours, on RoomKG.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use clap::Parser;
use kg_memory::cli::{self, Progress, Threads};
use kg_memory::env::room::{Preset, World};
use kg_memory::experiment::{Cell, Event, Experiment, FRESH, Protocol, Row, RowSummary, Shard, Task};
use kg_memory::report::{self, Results};

/// Train and score the rows of the paper's Table 1, and ours, on RoomKG
///
/// The quickest rows come first, and the table and the report are written anew after each.
/// Each finished run is saved under DIR/runs, so the same command goes on where it stopped.
#[derive(Parser)]
#[command(after_help = cli::settings_help())]
struct Flags {
    /// always, novel, random, locations, lstm, transformer, gradient, gradient-joint, gradient-moves, gradient-guess, or any
    /// of gcn, rgcn and stare with -local-stm, -local-full, -global-stm or -global-full [default: the whole table]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    rows: Vec<Row>,
    /// One run for each
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "0,5,10,15,20")]
    seeds: Vec<u64>,
    /// DQN steps; the warm start, the replay, the ε decay and the gradient rows' budget scale with it [default: 20000]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Change a setting (see below); may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The folder for results.json, the table, report.html and the policies
    #[arg(long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

fn reproduce(flags: Flags) -> kg_memory::Result<()> {
    flags.threads.install()?;
    let settings = cli::settings(flags.steps, &flags.set)?;
    let rows = if flags.rows.is_empty() { Row::table() } else { flags.rows };
    let cells = rows.into_iter().map(|row| Cell { row, settings: settings.clone() }).collect();
    let (train, test) = ([World::preset(Preset::Large02)], [World::preset(Preset::Large02Q)]);
    let task = Task { train: &train, test: &test, protocol: Protocol::new(flags.seeds, 5)?, fresh: FRESH };
    let experiment = Experiment::new(task.clone(), cells, &flags.out)?;

    let progress = Progress::new("reproducing");
    let finished = Mutex::new(vec![Vec::new(); experiment.cells().len()]);
    let runs = experiment.run(Shard::WHOLE, |event| {
        progress.follow(&event);
        match event {
            Event::Planned { .. } => progress.say(report::table_header()),
            Event::Finished(cell, runs) => {
                report::save_policies(&flags.out, cell, runs)?;
                let mut finished = finished.lock().expect("no thread panicked");
                let place = experiment.cells().iter().position(|other| other == cell).expect("it is one of them");
                finished[place] = runs.to_vec();
                Results::new(&task, &settings, experiment.cells(), &finished).write(&flags.out)?;
                progress.say(report::table_row(&RowSummary::new(cell, runs)))
            }
            _ => Ok(()),
        }
    })?;
    drop(progress);

    let results = Results::new(&task, &settings, experiment.cells(), &runs);
    cli::say(format_args!("\n{}\n{}", report::TABLE_NOTES, results.changed_settings()))?;
    eprintln!("The charts are in {}.", flags.out.join("report.html").display());
    Ok(())
}

fn main() -> ExitCode {
    cli::exit_code(reproduce(Flags::parse()))
}
