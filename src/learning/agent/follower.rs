//! Playing a log as it arrives.

use super::{Agent, Symbolic, Turn};
use crate::fact::{Fact, Name, Names, Question};
use crate::learning::env::log::{Expiries, Questions, TextStep};
use crate::learning::env::{MemoryUse, Scene};
use crate::memory::{Curator, LongTerm, MemoryConfig, Stream};

/// Plays the steps of a log one by one, in bounded space but for the facts that are yet to expire.
/// Its agent is the one that scores a whole log with the seed 0, and decides alike.
pub struct Follower {
    agent: Symbolic<Box<dyn Curator + Send>>,
    usage: MemoryUse,
    names: Names,
    /// The facts whose names were interned for the last step, and go unless an entry has them.
    interned: Vec<Fact>,
    expiries: Expiries<[String; 3]>,
    stream: Stream,
    scene: Scene,
    answers: Vec<Option<Name>>,
    asked: Vec<(Question, Option<Name>)>,
}

/// What a step of a [`Follower`] did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Followed<'a> {
    /// The text of every name.
    pub names: &'a Names,
    /// The step's facts.
    pub facts: &'a [Fact],
    /// The memory, which has their decisions and the step's changes.
    pub memory: &'a LongTerm,
    /// The questions with their answers. If the log lists none, they asked for these facts.
    pub asked: &'a [(Question, Option<Name>)],
}

impl Follower {
    /// A follower with an empty memory.
    pub fn new(config: MemoryConfig, curator: Box<dyn Curator + Send>, usage: MemoryUse) -> Self {
        let (names, interned, scene, answers, asked) = Default::default();
        let stream = Stream::new(Stream::twin_seed(0));
        Self {
            agent: Symbolic::new(config, curator),
            usage,
            names,
            interned,
            expiries: Expiries::new(),
            stream,
            scene,
            answers,
            asked,
        }
    }

    /// Plays the next step of a log whose questions are of this kind.
    pub fn play(&mut self, step: &TextStep, questions: Questions) -> Followed<'_> {
        let is_first = self.agent.memory.now() == 0;
        if is_first {
            self.agent.prepare(Some(&questions.fit(self.usage.clone())));
            self.agent.memory.record_all_changes();
        }
        // The names of the last step's facts outlast this call, as those facts are still in view.
        self.scene.facts.iter().for_each(|&fact| self.names.hold(fact, 1));
        self.agent.memory.recycle_names(&mut self.names, &self.interned);
        self.interned.clear();
        self.scene.facts.iter().for_each(|&fact| self.names.hold(fact, -1));
        let expired: Vec<_> = self.expiries.advance(step).iter().map(|[h, r, t]| self.names.fact(h, r, t)).collect();
        self.interned.extend(&expired);
        let step = step.intern(&mut self.names);
        let asked = step.questions.iter().map(|q| Fact::new(q.head, q.relation, q.truth.unwrap_or(q.head)));
        self.interned.extend(self.scene.facts.iter().chain(&step.facts).chain(&step.retractions).copied().chain(asked));
        self.asked.clear();
        if questions == Questions::NextStep && !is_first {
            step.foreshadow(&mut self.scene);
            self.ask(|agent, mut turn, answers| agent.answer(&mut turn, answers));
        }
        self.scene.clear();
        step.show(&step.lists(), &mut self.scene);
        self.scene.expiries.extend(expired);
        self.ask(|agent, turn, answers| _ = agent.act(turn, answers));
        self.agent.absorb(Turn::new(&self.scene, &self.names, &mut self.stream));
        Followed { names: &self.names, facts: &self.scene.facts, memory: &self.agent.memory, asked: &self.asked }
    }

    fn ask(&mut self, act: impl FnOnce(&mut Symbolic<Box<dyn Curator + Send>>, Turn<'_>, &mut Vec<Option<Name>>)) {
        self.answers.clear();
        act(&mut self.agent, Turn::new(&self.scene, &self.names, &mut self.stream), &mut self.answers);
        self.scene.settle(&mut self.answers);
        self.asked.extend(self.scene.questions().iter().copied().zip(self.answers.iter().copied()));
    }
}
