//! Steps, decisions, updates, kernels and whole runs, as Markdown tables.
//!
//! `cargo bench --bench speed -- steps updates` runs only the sections named.

mod common;
mod kernels;

use std::collections::HashSet;
use std::hint::black_box;
use std::time::Instant;

use common::{best, on_threads, time, wanted};
use kg_memory::agent::{Episode, Symbolic};
use kg_memory::env::room::{Preset, STEPS, World};
use kg_memory::env::{Environment, Move, Purpose, Scene};
use kg_memory::experiment::{Cell, Experiment, FRESH, Protocol, Row, Shard, Task};
use kg_memory::learn::{Settings, Trainer, train};
use kg_memory::memory::{Curator, Observation, Stream, View};
use kg_memory::nn::SimdLevel;
use kg_memory::policy::{Encoder, Transfer};
use kg_memory::{MemoryConfig, Method, Rule};

fn settings(steps: u64) -> Settings {
    let mut settings = Settings::default();
    settings.steps = steps;
    settings
}

fn rate_row(name: &str, seconds: f64) {
    println!("| {name} | {} | {:.2} |", time(seconds), 1e-6 / seconds);
}

fn steps([world]: &[World; 1]) {
    println!("\n| Step | Time | Millions a second |\n|---|---|---|");
    let (mut state, mut stream, mut scene) = (Default::default(), Stream::new(0), Scene::default());
    let bare = best(|| {
        scene.clear();
        world.reset(&mut state, Purpose::Score, &mut stream, &mut scene);
        for _ in 0..STEPS {
            scene.clear();
            black_box(world.step(&mut state, Move(stream.choice(5) as u32), &mut stream, &mut scene));
        }
    });
    rate_row("world step", bare / STEPS as f64);
    for (rule, capacity) in
        [8, 32, 128, 512].map(|c| (Rule::Always, c)).into_iter().chain([(Rule::Novel, 128), (Rule::Locations, 128)])
    {
        let (mut agent, mut episode) = (
            Symbolic::new(MemoryConfig { capacity, ..MemoryConfig::default() }, rule),
            Episode::new(std::slice::from_ref(world)),
        );
        // Every episode has a new seed, so the branch predictor cannot learn it.
        let mut seeds = 0..;
        let whole = best(|| {
            episode.begin(&mut agent, 0, seeds.next().unwrap(), Purpose::Score);
            black_box(episode.finish(&mut agent));
        });
        rate_row(&format!("agent step, {rule}, capacity {capacity}"), whole / STEPS as f64);
    }
}

fn decisions(worlds: &[World; 1]) {
    println!("\n| Decision on one fact | Time | Millions a second |\n|---|---|---|");
    let world = &worlds[0];
    let (mut agent, mut episode) =
        (Symbolic::new(MemoryConfig::default(), Rule::Random), Episode::new(std::slice::from_ref(world)));
    episode.begin(&mut agent, 0, 0, Purpose::Score);
    let moment = |_| {
        episode.play(&mut agent);
        (agent.memory.clone(), episode.upcoming().facts.clone())
    };
    let moments: Vec<_> = (0..STEPS).map(moment).collect();
    for name in ["gcn-local-stm", "rgcn-local-stm", "stare-local-stm", "gcn-local-full", "gradient"] {
        let policy = train(worlds, name.parse().unwrap(), &settings(10), 0).unwrap();
        let (mut curator, mut stream, mut decided) =
            (Transfer::from(policy).curator().unwrap(), Stream::new(0), Vec::new());
        let all = best(|| {
            decided.clear();
            for (memory, facts) in &moments {
                curator.transfer(&View::new(Observation::new(facts, world.names()), memory), &mut stream, &mut decided);
            }
        });
        rate_row(name, all / decided.len() as f64);
    }
}

/// The mean short-term facts, nodes, edges and tokens of a state, with every decision left to chance.
fn mean_sizes(world: &World, full: bool) -> [f64; 4] {
    let (mut agent, mut episode) =
        (Symbolic::new(MemoryConfig::default(), Rule::Random), Episode::new(std::slice::from_ref(world)));
    let mut sums = [0; 4];
    for seed in 0..20 {
        episode.begin(&mut agent, 0, seed, Purpose::Score);
        let mut seen = 0;
        while !episode.is_over() {
            let short = &episode.upcoming().facts;
            let long = agent.memory.iter().map(|(_, entry)| &entry.fact).filter(|_| full);
            let ends: Vec<_> = long.chain(short).flat_map(|fact| [fact.head, fact.tail]).collect();
            seen += short.len();
            let sizes = [short.len(), ends.iter().collect::<HashSet<_>>().len(), ends.len() / 2, seen.min(128)];
            sums = std::array::from_fn(|i| sums[i] + sizes[i]);
            episode.play(&mut agent);
        }
    }
    sums.map(|sum| sum as f64 / (20 * STEPS) as f64)
}

/// The multiply-adds of an update's matrix products by the formulas, with no work skipped: three
/// forward passes, and a backward pass that counts as two, over 32 states of the mean size.
fn multiply_adds(world: &World, method: Method) -> f64 {
    let (tile, [items, nodes, edges, tokens]) = (256.0, mean_sizes(world, method.to_string().ends_with("full")));
    let per_state = match method {
        Method::Graph(encoder, mode) => {
            let layer = match encoder {
                Encoder::Gcn => nodes,
                Encoder::Rgcn => nodes + edges + 5.0 * 20.0 / 32.0,
                _ => 2.0 * (nodes + 1.0) + 3.0 * edges,
            };
            2.0 * layer * tile + if mode.to_string().starts_with("global") { 1.0 } else { items } * (4.0 * tile + 48.0)
        }
        Method::Lstm => tokens * (3.0 + 2.0 * 8.0) * tile + 18.3 * tile,
        _ => tokens * ((3.0 + 2.0 * 12.0) * tile + 2.0 * 2.0 * 16.0 * tokens) + 18.3 * tile,
    };
    5.0 * 32.0 * per_state
}

fn updates(worlds: &[World; 1]) {
    let levels = SimdLevel::available();
    let titles: String = levels.iter().map(|level| format!(" {level} | G/s |")).collect();
    println!("\n| Update, with sampling | Multiply-adds |{titles}\n|---|---|{}", "---|---|".repeat(levels.len()));
    for row in Row::table() {
        let Row::Learned(method) = row else { continue };
        if row.is_ours() {
            continue;
        }
        let mut full = settings(u64::from(u16::MAX));
        ["warm-start", "replay"].iter().for_each(|key| full.set(key, "20000").unwrap());
        let mut trainer = Trainer::new(worlds, method, &full, 0).unwrap();
        while trainer.updates() == 0 {
            trainer.step().unwrap();
        }
        let work = multiply_adds(&worlds[0], method);
        let times = levels.iter().map(|level| level.run(|| best(|| trainer.update_only().unwrap())));
        let cells: String =
            times.map(|seconds| format!(" {} | {:.0} |", time(seconds), work / seconds / 1e9)).collect();
        println!("| {method} | {:.2} M |{cells}", work / 1e6);
    }
}

/// Whole runs as `reproduce` does them, with validation, the final scores and saving.
fn run(worlds: &[World; 1], method: Method, seeds: u64, threads: usize) -> f64 {
    let (test, folder) = ([World::preset(Preset::Large02Q)], tempfile::tempdir().unwrap());
    let task = Task {
        train: worlds,
        test: &test,
        protocol: Protocol::new((0..seeds).map(|i| 5 * i).collect(), 5).unwrap(),
        fresh: FRESH,
    };
    let cells = vec![Cell { row: Row::Learned(method), settings: Settings::default() }];
    let started = Instant::now();
    on_threads(threads, || Experiment::new(task, cells, folder.path())?.run(Shard::WHOLE, |_| Ok(()))).unwrap();
    started.elapsed().as_secs_f64()
}

fn runs(worlds: &[World; 1]) {
    println!("\n| Whole runs | Time |\n|---|---|");
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let least = |seeds, threads| {
        (0..3).map(|_| run(worlds, Method::GCN_LOCAL_STM, seeds, threads)).fold(f64::INFINITY, f64::min)
    };
    println!("| gcn-local-stm, one seed, one thread | {} |", time(least(1, 1)));
    let [alone, together] = [1, cores].map(|threads| least(10, threads));
    println!("| gcn-local-stm, ten seeds, one thread | {} |", time(alone));
    println!(
        "| gcn-local-stm, ten seeds, {cores} threads | {} ({:.2} times as fast) |",
        time(together),
        alone / together
    );
}

fn gradient_runs(worlds: &[World; 1]) {
    println!("\n| Whole runs of ours | Time |\n|---|---|");
    for method in [Method::Gradient, Method::GradientJoint, Method::GradientMoves, Method::GradientGuess] {
        println!("| {method}, one seed, one thread | {} |", time(run(worlds, method, 1, 1)));
    }
}

fn main() {
    let worlds = [World::preset(Preset::Large02)];
    type Section = (&'static str, fn(&[World; 1]));
    let sections: [Section; 6] = [
        ("steps", steps),
        ("decisions", decisions),
        ("updates", updates),
        ("kernels", |_| kernels::table()),
        ("runs", runs),
        ("gradient", gradient_runs),
    ];
    sections.iter().filter(|(name, _)| wanted(name)).for_each(|(_, section)| section(&worlds));
}
