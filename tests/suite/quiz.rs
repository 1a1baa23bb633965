//! Training from an environment's quiz.

use kg_memory::agent::player;
use kg_memory::env::{Choices, Environment, Flow, MemoryUse, Move, Purpose, Scene};
use kg_memory::experiment::Protocol;
use kg_memory::fact::{Fact, Name, Names, Part, Question};
use kg_memory::learn::{Trainer, train};
use kg_memory::memory::{Relations, Stream};
use kg_memory::{MemoryConfig, Method};

use crate::common::{Folder, large, settings};

const STEPS: u32 = 30;

/// The keys are seen once, and then only noise. Training asks for nothing but the noise in view, so only the
/// quiz shows that the keys are worth their place.
struct Keys {
    names: Names,
    keys: Fact,
    noise: Fact,
    usage: Option<MemoryUse>,
}

impl Keys {
    fn new(usage: Option<MemoryUse>) -> [Self; 1] {
        let mut names = Names::default();
        let (keys, noise) = (names.fact("keys", "is_in", "hall"), names.fact("lamp", "is", "lit"));
        [Self { names, keys, noise, usage }]
    }
}

impl Environment for Keys {
    /// The step, and whether the episode is scored.
    type State = (u32, bool);

    fn names(&self) -> &Names {
        &self.names
    }

    fn reset(&self, state: &mut Self::State, purpose: Purpose, _: &mut Stream, scene: &mut Scene) {
        *state = (0, matches!(purpose, Purpose::Score));
        scene.facts.push(self.keys);
    }

    fn step(&self, (step, scored): &mut Self::State, _: Move, _: &mut Stream, scene: &mut Scene) -> Flow {
        *step += 1;
        scene.facts.push(self.noise);
        if *step == 5 {
            let asked = if *scored { self.keys } else { self.noise };
            scene.ask(asked.question(Part::Tail), asked.tail);
        }
        if *step < STEPS { Flow::Continue } else { Flow::Done }
    }

    fn memory_use(&self) -> Option<&MemoryUse> {
        self.usage.as_ref()
    }

    fn choices(&self) -> Option<Choices> {
        Some(Choices { answers: vec!["hall".into()], moves: 2 })
    }

    fn quiz(&self, _: &Self::State, grade: &mut dyn FnMut(Question, Name, f32)) {
        assert!(self.usage.is_none(), "the quiz was taken");
        grade(self.keys.question(Part::Tail), self.keys.tail, 1.0);
    }
}

#[test]
fn what_only_the_quiz_asks_for_is_kept() {
    let (task, config) = (Keys::new(None), MemoryConfig { capacity: 1, ..MemoryConfig::default() });
    for method in [Method::Gradient, Method::GradientJoint] {
        for seed in 0..4 {
            let policy = train(&task, method, &settings("capacity=1 steps=500"), seed).unwrap().into();
            assert_eq!(Protocol::default().score(&task, || player(&policy, config)).mean, 1.0, "{method} {seed}");
        }
    }
}

#[test]
fn no_quiz_is_taken_where_questions_come_after_their_step() {
    let task = Keys::new(Some(MemoryUse::new(Relations::default(), false)));
    for method in [Method::Gradient, Method::GradientMoves] {
        assert_eq!(train(&task, method, &settings("steps=50"), 0).unwrap().method(), method);
    }
}

#[test]
fn a_quiz_spares_over_half_of_the_episodes_and_a_checkpoint_keeps_to_it() {
    let (world, folder) = (large(), Folder::new());
    for method in [Method::Gradient, Method::GradientJoint] {
        let trainer = || Trainer::new(&world, method, &settings(""), 0).unwrap();
        let mut resumed = trainer();
        trainer().save(folder.path("checkpoint")).unwrap();
        resumed.resume(folder.path("checkpoint")).unwrap();
        assert!((45_000..60_000).contains(&resumed.budget().episodes), "{method}: {}", resumed.budget());
    }
}

/// The file is from a release whose `gradient` took no quiz.
#[test]
fn a_checkpoint_from_before_the_quiz_ends_as_a_run_with_the_quiz_turned_off() {
    let world = large();
    let mut resumed = Trainer::new(&world, Method::Gradient, &settings("steps=1000 width=2"), 0).unwrap();
    resumed.resume(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/format-2/unquizzed.checkpoint")).unwrap();
    assert!((1..200).contains(&resumed.updates()) && resumed.budget().updates == 200);
    while !resumed.is_done() {
        resumed.step().unwrap();
    }
    let unquizzed = train(&world, Method::Gradient, &settings("steps=1000 width=2 quiz=false"), 0).unwrap();
    assert!(resumed.policy().weights() == unquizzed.weights());
}
