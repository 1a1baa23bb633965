//! Trains on a task of your own: remember who is on call, amid chatter that nobody asks about.

use kg_memory::agent::player;
use kg_memory::env::{Environment, Flow, Move, Purpose, Scene};
use kg_memory::experiment::Protocol;
use kg_memory::fact::{Fact, Name, Names, Question};
use kg_memory::learn::{Settings, train};
use kg_memory::memory::Stream;
use kg_memory::{Method, Rule};

const TEAMS: usize = 6;

struct Office {
    names: Names,
    teams: [Name; TEAMS],
    people: [Name; 20],
    on_call: Name,
    greets: Name,
}

impl Environment for Office {
    /// The step, and who is on call for each team.
    type State = (u32, [usize; TEAMS]);

    fn names(&self) -> &Names {
        &self.names
    }

    fn reset(&self, state: &mut Self::State, _: Purpose, stream: &mut Stream, scene: &mut Scene) {
        *state = (0, [0; TEAMS].map(|_| stream.choice(self.people.len())));
        self.step(state, Move::default(), stream, scene);
    }

    fn step(&self, (step, rota): &mut Self::State, _: Move, stream: &mut Stream, scene: &mut Scene) -> Flow {
        let [shown, asked] = [(); 2].map(|()| stream.choice(TEAMS));
        scene.facts.push(Fact::new(self.teams[shown], self.on_call, self.people[rota[shown]]));
        for _ in 0..4 {
            let [one, other] = [(); 2].map(|()| self.people[stream.choice(self.people.len())]);
            scene.facts.push(Fact::new(one, self.greets, other));
        }
        scene.ask(Question::tail(self.teams[asked], self.on_call), self.people[rota[asked]]);
        *step += 1;
        if *step > 50 { Flow::Done } else { Flow::Continue }
    }
}

fn main() -> kg_memory::Result<()> {
    let mut names = Names::default();
    let teams = std::array::from_fn(|i| names.intern(&format!("team{i}")));
    let people = std::array::from_fn(|i| names.intern(&format!("person{i}")));
    let [on_call, greets] = ["on_call", "greets"].map(|relation| names.intern(relation));
    let office = [Office { names, teams, people, on_call, greets }];

    let mut settings = Settings::default();
    (settings.memory.capacity, settings.steps) = (TEAMS, 500);
    let policy = train(&office, Method::Gradient, &settings, 0)?;

    for transfer in [Rule::Always.into(), policy.into()] {
        let score = Protocol::default().score(&office, || player(&transfer, settings.memory));
        println!("{:<8} {:.1} of {}", transfer.name(), score.mean, score.questions);
    }
    Ok(())
}
