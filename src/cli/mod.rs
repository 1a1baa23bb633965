//! The `kg-memory` command, and the pieces of it that `reproduce` shares.

#[cfg(feature = "sqlite")]
mod database;
mod eval;
mod explain;
mod filter;
mod flags;
mod forecast;
mod interrupt;
mod source;
mod sweep;
mod terminal;
mod train;
mod world;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
pub use flags::{Threads, settings, settings_help};
pub use terminal::{Progress, exit_code, say};

/// A bounded knowledge-graph memory: score, train and explain policies that decide what to keep.
#[derive(Parser)]
#[command(
    name = "kg-memory",
    version,
    after_help = "Examples:
  kg-memory eval --world large-02-q --transfer locations
  kg-memory eval --log events.csv --capacity 512 --single lives_in
  kg-memory explain --log events.csv --capacity 512 --out explained

Each command has its own --help."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    threads: Threads,
    /// Print the result as JSON
    #[arg(long, global = true, display_order = 900)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Eval(eval::Eval),
    Train(train::Train),
    Sweep(sweep::Sweep),
    Filter(filter::Filter),
    Explain(explain::Explain),
    Forecast(forecast::Forecast),
    World(world::MakeWorld),
    #[cfg(feature = "sqlite")]
    Db(database::Db),
}

/// Runs the command with this process's arguments.
pub fn main() -> ExitCode {
    let Cli { command, threads, json } = Cli::parse();
    exit_code(threads.install().and_then(|()| match command {
        Command::Eval(command) => command.run(json),
        Command::Train(command) => command.run(json),
        Command::Sweep(command) => command.run(json),
        Command::Filter(command) => command.run(json),
        Command::Explain(command) => command.run(json),
        Command::Forecast(command) => command.run(json),
        Command::World(command) => command.run(),
        #[cfg(feature = "sqlite")]
        Command::Db(command) => command.run(json),
    }))
}
