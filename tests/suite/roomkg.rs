//! RoomKG against its published figures.

use kg_memory::agent::{Symbolic, TransferEpisode};
use kg_memory::env::room::{Preset, Recipe, World};
use kg_memory::env::{Environment, Flow, Purpose};
use kg_memory::experiment::Protocol;
use kg_memory::{MemoryConfig, Rule};

fn cell(world: &str, config: MemoryConfig, rule: Rule) -> String {
    let world = World::preset(world.parse().unwrap());
    let score = Protocol::default().score(&[world], || Symbolic::new(config, rule));
    format!("{:.3} ± {:.3}", score.mean, score.std)
}

/// `always` was published with RoomKG, and `novel`'s test mean in the paper. The rest come from an
/// independent Python implementation that matches the authors' traces.
#[test]
fn the_six_symbolic_cells_match_to_the_last_digit() {
    for (rule, train, test) in [
        (Rule::Always, "28.600 ± 1.702", "29.680 ± 2.317"),
        (Rule::Novel, "32.120 ± 1.204", "31.960 ± 1.255"),
        (Rule::Random, "21.480 ± 2.282", "22.440 ± 3.567"),
    ] {
        assert_eq!(cell("large-02", MemoryConfig::default(), rule), train);
        assert_eq!(cell("large-02-q", MemoryConfig::default(), rule), test);
    }
}

#[test]
fn all_216_published_cells_match_to_the_last_digit() {
    let rows: Vec<Vec<&str>> =
        include_str!("../data/published-scores.csv").lines().skip(1).map(|line| line.split(',').collect()).collect();
    assert_eq!(rows.len(), 216);
    for row in rows {
        let config = MemoryConfig {
            capacity: row[1].parse().unwrap(),
            answer: row[2].parse().unwrap(),
            explore: row[3].parse().unwrap(),
            evict: row[4].parse().unwrap(),
            ..MemoryConfig::default()
        };
        assert_eq!(cell(row[0], config, Rule::Always), format!("{} ± {}", row[5], row[6]), "{row:?}");
    }
}

#[test]
fn keeping_everything_from_outside_gives_the_published_score() {
    let mut episode = TransferEpisode::new(vec![World::preset(Preset::Large02Q)], MemoryConfig::default());
    let mut right = 0;
    for seed in 0..25 {
        episode.reset(0, seed, Purpose::Score);
        while !episode.is_over() {
            let facts = episode.view().facts.len();
            right += episode.step(vec![true; facts]);
        }
        assert_eq!(episode.flow(), Flow::Done);
    }
    assert_eq!(right as f64 / 25.0, 29.68);
}

#[test]
fn locations_scores_41_17_on_the_fresh_episodes() {
    let fresh = Protocol::new(vec![1000], 200).unwrap();
    let agent = || Symbolic::new(MemoryConfig::default(), Rule::Locations);
    assert_eq!(fresh.score(&[World::preset(Preset::Large02Q)], agent).mean, 41.17);
}

/// The digests were taken when each preset was checked against the file in `room-env` 3.0.6.
#[test]
fn presets_keep_their_digests() {
    let digests: Vec<_> = Preset::ALL.iter().map(|&p| format!("{p} {:016x}", World::preset(p).digest())).collect();
    assert_eq!(
        digests,
        [
            "small-01 aef60aa4c9bb32ce",
            "small-02 35623eb59582c79a",
            "medium-01 edb27602a96ab028",
            "medium-02 4b4c182394b7f184",
            "large-01 9995de992941aaec",
            "large-02 e13ab26adf263c0b",
            "large-02-q 10b7622ac20e5434",
            "large-03 9326fcf84621919d"
        ]
    );
}

#[test]
fn names_are_numbered_once_the_lists_run_out() {
    let plan = Recipe { grid: 9, statics: 19, movers: 19, ..Recipe::default() }.plan().unwrap();
    let names = [&plan.rooms[49].name, &plan.objects[18].name, &plan.objects[37].name];
    assert_eq!(names, ["room50", "object19", "person19"]);
}

#[test]
fn impossible_recipes_are_refused() {
    let refusal = |recipe: Recipe| recipe.plan().unwrap_err().to_string();
    assert!(refusal(Recipe { grid: 4, ..Recipe::default() }).contains("odd"));
    assert!(refusal(Recipe { grid: 3, ..Recipe::default() }).contains("1 to 8 objects"));
}
