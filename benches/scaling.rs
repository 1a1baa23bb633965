//! Whether cost grows with the work and no faster: each row's time for one unit of work, at a
//! small size and at a large one.

mod common;

use std::hint::black_box;

use common::{best, on_threads, time, wanted};
use kg_memory::agent::{Episode, player};
use kg_memory::env::room::{Recipe, STEPS, World};
use kg_memory::env::{Environment, Purpose};
use kg_memory::formats::{LogOptions, read_log};
use kg_memory::learn::{Settings, train};
use kg_memory::policy::Transfer;
use kg_memory::{Memory, MemoryConfig, Method, Query, Rule};
use rand::{Rng, SeedableRng};

const FACTS_PER_STEP: usize = 100;

/// Names with a long tail, so that some (head, relation) groups are huge and most are tiny.
fn facts(count: usize) -> Vec<[String; 3]> {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let mut draw = |(prefix, most): (&str, f64)| format!("{prefix}{}", libm::pow(most, rng.random()) as u32);
    (0..count).map(|_| [("e", 2e4), ("r", 50.0), ("e", 2e4)].map(&mut draw)).collect()
}

fn row(name: &str, [small, large]: [f64; 2]) {
    println!("| {name} | {} | {} | {:.2} |", time(small), time(large), large / small);
}

fn play<E: Environment>(env: &E, transfer: &Transfer, capacity: usize) -> f64 {
    let (mut agent, mut episode, mut seeds) = (
        player(transfer, MemoryConfig { capacity, ..MemoryConfig::default() }),
        Episode::new(std::slice::from_ref(env)),
        0..,
    );
    best(|| {
        episode.begin(&mut agent, 0, seeds.next().unwrap(), Purpose::Score);
        black_box(episode.finish(&mut agent));
    })
}

/// Seconds for a recall, a list, and forgetting a fact and hearing it again; then for saving and loading an entry.
fn other_calls(facts: &[[String; 3]]) -> [f64; 5] {
    let mut memory = Memory::builder(facts.len()).many(["all"]).build().unwrap();
    let say =
        |memory: &mut Memory, [h, r, t]: &[String; 3]| memory.observe_with_source([(h, r, t)], &format!("{h} {r} {t}"));
    facts.iter().for_each(|fact| _ = say(&mut memory, fact));
    let bytes = memory.to_bytes();
    let save = best(|| _ = black_box(memory.to_bytes())) / memory.len() as f64;
    let load = best(|| _ = black_box(Memory::from_bytes(&bytes, None))) / memory.len() as f64;
    let mut facts = facts.iter().cycle();
    let mut time = |call: &dyn Fn(&mut Memory, &[String; 3])| {
        // The first call builds an index.
        call(&mut memory, facts.next().unwrap());
        best(|| call(&mut memory, facts.next().unwrap()))
    };
    let recall = time(&|memory, [head, ..]| _ = black_box(memory.recall(head, 10, None)));
    let about = time(&|memory, [head, ..]| _ = black_box(memory.about(head, 10)));
    let forget = time(&|memory, fact @ [h, r, t]| {
        memory.forget(h, r, t);
        say(memory, fact);
    });
    [recall, about, forget, save, load]
}

fn main() {
    if !wanted("scaling") {
        return;
    }
    println!("\n| For each fact or step | Small | Large | Ratio |\n|---|---|---|---|");
    let (facts, folder, sizes) = (facts(1_000_000), tempfile::tempdir().unwrap(), [100_000, 1_000_000]);
    let path = |size: usize| folder.path().join(size.to_string());
    for size in sizes {
        let lines =
            facts[..size].iter().enumerate().map(|(i, fact)| format!("{},{}\n", fact.join(","), i / FACTS_PER_STEP));
        std::fs::write(path(size), lines.collect::<String>()).unwrap();
    }
    let read = |size| read_log(path(size), &LogOptions::default(), drop).unwrap();
    row("Parsing a log of 100,000 and of 1,000,000 facts", sizes.map(|size| best(|| drop(read(size))) / size as f64));

    let (logs, mut settings) = (sizes.map(read), Settings::default());
    settings.steps = 2000;
    let joint = on_threads(1, || train(&logs[..1], Method::GradientJoint, &settings, 0)).unwrap();
    for transfer in [Rule::Always.into(), Rule::Novel.into(), Transfer::from(joint)] {
        let (name, per_fact) =
            (transfer.name(), |log: usize, capacity| play(&logs[log], &transfer, capacity) / sizes[log] as f64);
        let both = per_fact(1, 10_000);
        row(
            &format!("{name}, with a question for each fact, on those logs (capacity 10,000)"),
            [per_fact(0, 10_000), both],
        );
        row(&format!("{name}, at capacity 10,000 and 100,000 (the long log)"), [both, per_fact(1, 100_000)]);
    }
    let front_door = |capacity| {
        let mut memory = Memory::new(capacity);
        for step in facts.chunks(FACTS_PER_STEP) {
            memory.observe(step.iter().map(|[head, relation, tail]| (head, relation, tail)));
            let [head, relation, tail] = &step[0];
            for query in [Query::Tail(head, relation), Query::Head(relation, tail), Query::Relation(head, tail)] {
                black_box(memory.ask(query));
            }
        }
    };
    row(
        "`Memory::observe` with strings, at those capacities",
        [10_000, 100_000].map(|capacity| best(|| front_door(capacity)) / 1e6),
    );

    let predicting = |capacity| {
        let mut memory = Memory::builder(capacity).many(["all"]).build().unwrap();
        memory.predict(Query::Tail("", ""), 0);
        facts.chunks(FACTS_PER_STEP).for_each(|step| _ = memory.observe(step.iter().map(|[h, r, t]| (h, r, t))));
        let mut questions = facts.iter().cycle().map(|[head, relation, tail]| (Query::Tail(head, relation), tail));
        let predict = best(|| _ = black_box(questions.next().map(|(query, _)| memory.predict(query, 10))));
        [predict, best(|| _ = questions.next().map(|(query, truth)| memory.feedback(query, truth)))]
    };
    let [small, large] = [10_000, 100_000].map(predicting);
    row("`Memory::predict` of ten answers, at those capacities", [small[0], large[0]]);
    row("`Memory::feedback`, at those capacities", [small[1], large[1]]);

    let [small, large] = [10_000, 100_000].map(|capacity| other_calls(&facts[..capacity]));
    for (place, call) in
        ["`recall` of a name", "`about`", "`forget` and `observe`", "Saving", "Loading"].iter().enumerate()
    {
        row(&format!("{call}, with that many facts and a source for each"), [small[place], large[place]]);
    }

    let one_group = |pages: usize| {
        let (mut memory, pages) = (Memory::new(pages), (0..pages).map(|page| page.to_string()).collect::<Vec<_>>());
        for page in &pages {
            black_box(memory.observe([("ann", "viewed", page.as_str()); 2]));
        }
    };
    row(
        "The same, when every fact comes twice and all share a head and a relation",
        [10_000, 100_000].map(|pages| best(|| one_group(pages)) / (2 * pages) as f64),
    );

    let world = |grid: usize| {
        let each = grid * grid * 18 / 49;
        World::new(Recipe { grid, statics: each, movers: each, walls: 2 * each, seed: 0 }.plan().unwrap()).unwrap()
    };
    row(
        "always, in a 7×7 and a 21×21 world",
        [7, 21].map(|grid| play(&world(grid), &Rule::Always.into(), 128) / STEPS as f64),
    );
}
