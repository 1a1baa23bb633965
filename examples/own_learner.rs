//! A learner of your own: hill climbing on which relations to keep, one flip at each update.

use kg_memory::agent::{Symbolic, player};
use kg_memory::env::room::{Preset, World};
use kg_memory::experiment::Protocol;
use kg_memory::fact::Fact;
use kg_memory::learn::{
    Algorithm, Blueprint, Budget, Learner, Model, Parts, Run, SavedTensor, Settings, SettingsReader, train,
};
use kg_memory::memory::View;
use kg_memory::{Method, Result, Rule};

/// Keeps the facts of each relation whose weight is positive.
fn rule(blueprint: &Blueprint, weights: &[f32]) -> impl Fn(Fact, &View) -> bool + Clone + use<> {
    let relations = blueprint.vocabulary.relations.iter().zip(weights);
    let kept: Vec<String> = relations.filter(|(_, weight)| **weight > 0.0).map(|(name, _)| name.clone()).collect();
    move |fact, view| kept.iter().any(|name| name == view.names.text(fact.relation))
}

/// This line is the whole declaration of a setting.
fn trials(settings: &mut SettingsReader<'_>) -> Result<u64> {
    settings.within("trials", 10, 1..=1000, "episodes that judge a flip")
}

struct HillClimbing;

impl Algorithm for HillClimbing {
    fn name(&self) -> String {
        "hill-climbing".into()
    }

    fn declare(&self, settings: &mut SettingsReader<'_>) -> Result<()> {
        trials(settings).map(drop)
    }

    fn start<'e>(&self, run: Run<'e>) -> Result<Box<dyn Learner + 'e>> {
        let weights = vec![1.0; run.blueprint.vocabulary.relations.len()];
        Ok(Box::new(Climber { trials: trials(&mut run.blueprint.settings())?, run, weights, updates: 0 }))
    }

    fn model(&self, blueprint: &Blueprint, weights: &[SavedTensor]) -> Result<Box<dyn Model>> {
        Ok(Box::new(rule(blueprint, &weights[0].values)))
    }
}

struct Climber<'e> {
    run: Run<'e>,
    trials: u64,
    weights: Vec<f32>,
    updates: u64,
}

impl Climber<'_> {
    fn score(&self, weights: &[f32]) -> u64 {
        let mut agent = Symbolic::new(self.run.blueprint.memory, rule(&self.run.blueprint, weights));
        let mut episode = self.run.episode();
        let play = |trial| {
            episode.begin(&mut agent, 0, self.run.seed + 5000 + trial, self.run.purpose(true));
            episode.finish(&mut agent).right
        };
        (0..self.trials).map(play).sum()
    }
}

impl Learner for Climber<'_> {
    fn budget(&self) -> Budget {
        Budget::new(&self.run, self.run.steps, 2 * self.run.steps * self.trials)
    }

    fn updates(&self) -> u64 {
        self.updates
    }

    fn step(&mut self) -> Result<()> {
        let mut flipped = self.weights.clone();
        flipped[self.updates as usize % self.weights.len()] *= -1.0;
        if self.score(&flipped) > self.score(&self.weights) {
            self.weights = flipped;
        }
        self.updates += 1;
        Ok(())
    }

    fn weights(&self) -> Vec<SavedTensor> {
        vec![SavedTensor::vector("keep", self.weights.clone())]
    }

    fn save(&self, parts: &mut Parts) {
        parts.put("climb", &(&self.weights, self.updates));
    }

    fn restore(&mut self, parts: &mut Parts) -> Result<()> {
        parts.take("climb").map(|saved| (self.weights, self.updates) = saved)
    }
}

fn main() -> Result<()> {
    let mut settings = Settings::default();
    (settings.steps, settings.memory.capacity) = (10, 64);
    settings.set("trials", "20")?;
    let policy = train(&[World::preset(Preset::Large02)], Method::Own(&HillClimbing), &settings, 0)?;

    for transfer in [Rule::Always.into(), policy.into()] {
        let score =
            Protocol::default().score(&[World::preset(Preset::Large02Q)], || player(&transfer, settings.memory));
        println!("{:<14} {:.1} of {}", transfer.name(), score.mean, score.questions);
    }
    Ok(())
}
