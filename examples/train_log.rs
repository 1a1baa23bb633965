//! Trains on a log, scores the policy on the log's last fifth, and puts it in a memory.
//!
//! Give it the path of your own log, or none for `examples/helpdesk.csv`.

use kg_memory::agent::player;
use kg_memory::experiment::Protocol;
use kg_memory::formats::{LogOptions, read_log};
use kg_memory::learn::{Settings, train};
use kg_memory::{Memory, Method, Rule};

fn main() -> kg_memory::Result<()> {
    let path =
        std::env::args().nth(1).unwrap_or_else(|| concat!(env!("CARGO_MANIFEST_DIR"), "/examples/helpdesk.csv").into());
    let (past, held_out) = read_log(path, &LogOptions::default(), |note| eprintln!("{note}"))?.hold_out()?;

    let mut settings = Settings::default();
    (settings.memory.capacity, settings.steps) = (12, 4000);
    let policy = train(&[past], Method::Gradient, &settings, 0)?;

    let held_out = [held_out];
    for transfer in [Rule::Always.into(), policy.clone().into()] {
        let score = Protocol::default().score(&held_out, || player(&transfer, settings.memory));
        println!("{:<8} {:.1} of {} held-out questions", transfer.name(), score.mean, score.questions);
    }

    let mut memory = Memory::with_config(policy.memory(), policy)?;
    for decided in memory.observe([("acme", "managed_by", "noor"), ("visitor7", "viewed", "pricing")]).decisions {
        println!("{} {}", if decided.keep { "keep" } else { "drop" }, decided.fact);
    }
    Ok(())
}
