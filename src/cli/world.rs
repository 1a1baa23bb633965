//! `kg-memory world`.

use clap::Args;

use super::terminal::{emit, note};
use crate::Result;
use crate::env::room::{Preset, Recipe, World, world_json};

/// Print a RoomKG world as JSON, in the format of the room-env package
#[derive(Args)]
#[command(after_help = "Examples:
  kg-memory world --preset large-02-q > large-02-q.json
  kg-memory world --grid 21 --static 160 --moving 160 --walls 320 --seed 1 > huge.json")]
pub(super) struct MakeWorld {
    /// small-01, small-02, medium-01, medium-02, large-01, large-02, large-02-q or large-03
    #[arg(long, value_name = "NAME", conflicts_with_all = ["grid", "statics", "moving", "walls", "seed"])]
    preset: Option<Preset>,
    /// The side of the grid, which must be odd
    #[arg(long, value_name = "N", default_value_t = Recipe::default().grid)]
    grid: usize,
    /// Static objects
    #[arg(long = "static", value_name = "N", default_value_t = Recipe::default().statics)]
    statics: usize,
    /// Moving objects
    #[arg(long, value_name = "N", default_value_t = Recipe::default().movers)]
    moving: usize,
    /// Inner walls wanted
    #[arg(long, value_name = "N", default_value_t = Recipe::default().walls)]
    walls: usize,
    /// The generator's seed
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
}

impl MakeWorld {
    pub fn run(self) -> Result<()> {
        let Self { preset, grid, statics, moving, walls, seed } = self;
        let plan = preset
            .map_or_else(|| Recipe { grid, statics, movers: moving, walls, seed }.plan(), |preset| Ok(preset.plan()))?;
        if preset.is_none() && plan.walls.len() < walls {
            note(format_args!("The generator found places for {} of the {walls} walls.", plan.walls.len()));
        }
        emit(&world_json(&World::new(plan)?))
    }
}
