//! Environments of a user's own.

use crate::common::{Folder, settings};
use kg_memory::agent::{Episode, Navigator, Symbolic};
use kg_memory::env::{Choices, Environment, Flow, Move, Purpose, Scene};
use kg_memory::fact::{Fact, Names, Part};
use kg_memory::learn::{Parts, Trainer, train};
use kg_memory::memory::{EntryId, Stream, View};
use kg_memory::{Method, Rule};

/// A corridor that shows random facts, asks about random ones, and ends only once move 1 has been
/// made thirty times.
#[derive(Clone)]
struct Corridor {
    names: Names,
    facts: Vec<Fact>,
    navigates: bool,
    lists_moves: bool,
    horizon: Option<u64>,
}

fn corridor() -> Corridor {
    let mut names = Names::default();
    let facts = (0..9).map(|i| names.fact(&format!("door{i}"), "is", ["open", "shut"][i % 2])).collect();
    Corridor { names, facts, navigates: true, lists_moves: false, horizon: None }
}

/// Goes on at two steps in three, which it counts itself.
struct Limper(u32);

impl Navigator for Limper {
    fn begin(&mut self) {
        self.0 = 0;
    }

    fn navigate(&mut self, _: &View<'_>, _: &mut Stream, _: &mut Vec<EntryId>) -> Move {
        self.0 += 1;
        Move((self.0 % 3).min(1))
    }

    fn save(&self, parts: &mut Parts) {
        parts.put("steps", &self.0);
    }

    fn restore(&mut self, parts: &mut Parts) -> kg_memory::Result<()> {
        parts.take("steps").map(|steps| self.0 = steps)
    }
}

impl Environment for Corridor {
    type State = u32;

    fn names(&self) -> &Names {
        &self.names
    }

    fn reset(&self, place: &mut u32, _: Purpose, stream: &mut Stream, scene: &mut Scene) {
        *place = 0;
        self.step(place, Move(0), stream, scene);
    }

    fn step(&self, place: &mut u32, chosen: Move, stream: &mut Stream, scene: &mut Scene) -> Flow {
        let [shown, also, asked] = [(); 3].map(|()| self.facts[stream.choice(self.facts.len())]);
        scene.facts.extend([shown, also]);
        scene.ask(asked.question(Part::Tail), asked.tail);
        *place += chosen.0;
        if *place == 30 { Flow::Done } else { Flow::Continue }
    }

    fn horizon(&self) -> Option<u64> {
        self.horizon
    }

    fn navigator(&self) -> Option<Box<dyn Navigator>> {
        self.navigates.then(|| Box::new(Limper(0)) as _)
    }

    fn choices(&self) -> Option<Choices> {
        self.lists_moves.then(|| Choices { answers: vec!["open".into(), "shut".into()], moves: 2 })
    }
}

#[test]
fn one_seed_gives_the_same_questions_under_any_policy() {
    let mut episode = Episode::new(vec![corridor()]);
    let mut questions = |seed, rule, memory| {
        let mut agent = Symbolic::new(settings(memory).memory, rule);
        episode.begin(&mut agent, 0, seed, Purpose::Score);
        let mut asked = Vec::new();
        while !episode.is_over() {
            episode.play(&mut agent);
            asked.extend_from_slice(episode.played().questions());
        }
        asked
    };
    let first = questions(7, Rule::Always, "");
    // These draw for each fact, and for ties in eviction.
    assert_eq!(questions(7, Rule::Random, ""), first);
    assert_eq!(questions(7, Rule::Novel, "capacity=3 evict=fifo answer=mra"), first);
    assert_ne!(questions(8, Rule::Always, ""), first);
}

#[test]
fn a_task_that_ends_at_a_goal_trains_or_is_refused_but_never_hangs() {
    let (short, lost) = (settings("steps=40"), Corridor { navigates: false, ..corridor() });
    for (env, method, steps) in [
        (corridor(), Method::Gradient, 44..45),
        (corridor(), Method::GCN_LOCAL_STM, 44..45),
        (Corridor { horizon: Some(12), ..lost.clone() }, Method::Gradient, 12..13),
        (Corridor { lists_moves: true, ..lost.clone() }, Method::Lstm, 30..200),
        // Its agent stays where it is, so training must cut the episodes.
        (Corridor { lists_moves: true, ..lost.clone() }, Method::Gradient, 30..200),
    ] {
        let mut trainer = Trainer::new(vec![env], method, &short, 0).unwrap();
        assert!(steps.contains(&trainer.budget().episode_steps), "{method}: {}", trainer.budget());
        while !trainer.is_done() {
            trainer.step().unwrap();
        }
        assert_ne!(trainer.policy().weights(), trainer.untrained().weights());
    }
    assert!(train(&[lost], Method::Gradient, &short, 0).unwrap_err().to_string().contains("`horizon`"));
}

#[test]
fn an_episode_is_cut_at_its_horizon_and_done_at_its_goal() {
    let mut episode = Episode::new(vec![Corridor { horizon: Some(40), ..corridor() }]);
    for (chosen, steps, flow) in [(Move(0), 40, Flow::Cut), (Move(1), 30, Flow::Done)] {
        episode.reset(0, 0, Purpose::Score);
        while !episode.is_over() {
            episode.step(&[], chosen);
        }
        assert_eq!((episode.tally().asked, episode.flow()), (steps, flow));
    }
}

#[test]
fn a_checkpoint_holds_the_navigators_notes() {
    let (envs, folder, settings) = ([corridor()], Folder::new(), settings("steps=200 capacity=3"));
    let start = || Trainer::new(&envs, "gcn-local-full".parse().unwrap(), &settings, 0).unwrap();
    let (mut unbroken, mut resumed) = (start(), start());
    (0..64).for_each(|_| unbroken.step().unwrap());
    unbroken.save(folder.path("checkpoint")).unwrap();
    resumed.resume(folder.path("checkpoint")).unwrap();
    for trainer in [&mut unbroken, &mut resumed] {
        (0..300).for_each(|_| trainer.step().unwrap());
    }
    assert!(resumed.is_done() && resumed.last().weights() == unbroken.last().weights());
}
