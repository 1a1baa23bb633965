//! Scores a rule of your own under the paper's protocol.

use kg_memory::MemoryConfig;
use kg_memory::agent::Symbolic;
use kg_memory::env::room::{Preset, World};
use kg_memory::experiment::Protocol;
use kg_memory::fact::Fact;
use kg_memory::memory::View;

fn main() {
    // Keep every location, and a link only if it is new and leads somewhere.
    let rule = |fact: Fact, view: &View| match view.names.spell(fact) {
        [_, "at_location", _] => true,
        [_, _, tail] => tail != "wall" && view.memory.copies(fact).is_empty(),
    };
    let test = [World::preset(Preset::Large02Q)];
    let score = Protocol::default().score(&test, || Symbolic::new(MemoryConfig::default(), rule));
    println!("{:.3} ± {:.3} right answers out of {}", score.mean, score.std, score.questions);
}
