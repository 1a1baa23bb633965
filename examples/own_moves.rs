//! Learns the whole agent on a task of your own: watch eight lamps through a camera that shows one at a time.
//!
//! Lamps 0 and 1 are switched at random, lamps 2 to 4 blink at every step, and the rest never change.
//! The agent must learn where to look, what to remember, and what to answer.

use kg_memory::Method;
use kg_memory::agent::player;
use kg_memory::env::{Choices, Environment, Flow, Move, Outlook, Purpose, Scene};
use kg_memory::experiment::Protocol;
use kg_memory::fact::{Fact, Name, Names, Question};
use kg_memory::learn::{Settings, Trainer};
use kg_memory::memory::Stream;

const LAMPS: usize = 8;
const STATES: [&str; 2] = ["off", "on"];

struct Panel {
    names: Names,
    /// For each lamp: `(camera, shows, lamp)`.
    views: [Fact; LAMPS],
    is: Name,
    states: [Name; 2],
}

impl Panel {
    /// The question about a lamp, and its answer.
    fn reading(&self, lamp: usize, lit: &[usize; LAMPS]) -> (Question, Name) {
        (Question::tail(self.views[lamp].tail, self.is), self.states[lit[lamp]])
    }
}

impl Environment for Panel {
    /// The step, and each lamp's state.
    type State = (u32, [usize; LAMPS]);

    fn names(&self) -> &Names {
        &self.names
    }

    fn reset(&self, state: &mut Self::State, _: Purpose, stream: &mut Stream, scene: &mut Scene) {
        *state = (0, [0; LAMPS].map(|_| stream.choice(2)));
        self.step(state, Move(0), stream, scene);
    }

    fn step(&self, (step, lit): &mut Self::State, chosen: Move, stream: &mut Stream, scene: &mut Scene) -> Flow {
        lit[..2].iter_mut().for_each(|lamp| *lamp ^= usize::from(stream.choice(8) == 0));
        lit[2..5].iter_mut().for_each(|lamp| *lamp ^= 1);
        let (shown, state) = self.reading(chosen.0 as usize, lit);
        scene.facts.extend([self.views[chosen.0 as usize], shown.answered(state)]);
        let (question, truth) = self.reading(stream.choice(LAMPS), lit);
        scene.ask(question, truth);
        *step += 1;
        if *step > 40 { Flow::Done } else { Flow::Continue }
    }

    fn choices(&self) -> Option<Choices> {
        Some(Choices { answers: STATES.map(String::from).to_vec(), moves: LAMPS as u32 })
    }

    // The methods run without these two, but learn more from each episode with them.
    fn outlook(&self, chosen: Move, _: &[Fact]) -> Outlook {
        Outlook::Leads(self.views[chosen.0 as usize])
    }

    fn quiz(&self, (_, lit): &Self::State, grade: &mut dyn FnMut(Question, Name, f32)) {
        for (question, truth) in (0..LAMPS).map(|lamp| self.reading(lamp, lit)) {
            grade(question, truth, 1.0 / LAMPS as f32);
        }
    }
}

fn main() -> kg_memory::Result<()> {
    let mut names = Names::default();
    let views = std::array::from_fn(|lamp| names.fact("camera", "shows", &format!("lamp{lamp}")));
    let panel = [Panel { views, is: names.intern("is"), states: STATES.map(|state| names.intern(state)), names }];

    let mut settings = Settings::default();
    (settings.memory.capacity, settings.steps) = (16, 10_000);
    for method in [Method::GradientMoves, Method::GradientGuess] {
        let mut trainer = Trainer::new(&panel, method, &settings, 0)?;
        while !trainer.is_done() {
            trainer.step()?;
        }
        let [before, after] = [trainer.untrained(), trainer.policy()].map(|policy| {
            let transfer = policy.into();
            Protocol::default().score(&panel, || player(&transfer, settings.memory))
        });
        println!("{method}: {:.1} of {} before training, {:.1} after", before.mean, before.questions, after.mean);
    }
    Ok(())
}
