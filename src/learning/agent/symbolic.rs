//! The agent that answers and moves from an explicit memory.

use super::{Agent, Briefing, Navigator, Reasons, Turn};
use crate::Result;
use crate::codec::Parts;
use crate::fact::{Fact, Name, Names, Part, Question};
use crate::hash::{FastMap, FastSet};
use crate::learning::env::{MemoryUse, Move, Timing};
use crate::memory::{Curator, EntryId, LongTerm, MemoryConfig, Observation, Query, Stream, View};

/// Up to this many questions, scanning the observation for each is quicker than a table.
const FEW_QUESTIONS: usize = 4;

/// Where an agent's navigator came from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Nowhere,
    /// The environment with this id.
    Task(u64),
    User,
}

/// An agent with a long-term memory, a [`Curator`] for it, and a [`Navigator`].
pub struct Symbolic<C> {
    /// Its long-term memory.
    pub memory: LongTerm,
    /// Who decides what the memory keeps.
    pub curator: C,
    navigator: Option<Box<dyn Navigator>>,
    origin: Origin,
    pub(super) timing: Timing,
    in_view: FastMap<Question, Name>,
    used: Vec<EntryId>,
    /// Whether a guesser will answer anew each question that is not in view, and so decide which entry is used.
    pub(crate) is_overruled: bool,
}

impl<C: Curator> Symbolic<C> {
    /// An agent with an empty memory, which moves by the navigator that each task comes with.
    pub fn new(config: MemoryConfig, curator: C) -> Self {
        let (memory, in_view) = (LongTerm::new(config), FastMap::default());
        Self {
            memory,
            curator,
            navigator: None,
            origin: Origin::Nowhere,
            timing: Timing::default(),
            in_view,
            used: Vec::with_capacity(32),
            is_overruled: false,
        }
    }

    /// The same agent, moving by `navigator` in every task.
    pub fn with_navigator(self, navigator: impl Navigator + 'static) -> Self {
        Self { navigator: Some(Box::new(navigator)), origin: Origin::User, ..self }
    }

    /// The navigator of the episode under way.
    pub fn navigator(&self) -> Option<&dyn Navigator> {
        self.navigator.as_deref()
    }

    /// Empties the memory, and makes it the kind that a task is played with.
    pub(crate) fn prepare(&mut self, usage: Option<&MemoryUse>) {
        let relations = usage.map(|usage| &usage.relations);
        if self.memory.relations() == relations {
            self.memory.clear();
        } else {
            self.memory = LongTerm::with_relations(*self.memory.config(), relations.cloned());
        }
        self.timing = usage.map_or_else(Timing::default, |usage| usage.timing);
        self.curator.begin();
    }

    /// Adds what the agent remembers of the episode under way to a checkpoint.
    pub(crate) fn save(&self, parts: &mut Parts) {
        parts.put("memory", &self.memory.saved(|fact| fact));
        self.memory.save_details(parts);
        let mut notes = Parts::default();
        if let Some(navigator) = &self.navigator {
            navigator.save(&mut notes);
        }
        parts.put("navigator", &notes);
        let mut learned = Parts::default();
        self.curator.save(&mut learned);
        parts.put("curator", &learned);
    }

    pub(crate) fn restore(&mut self, briefing: Briefing<'_>, parts: &mut Parts) -> Result<()> {
        self.begin(briefing);
        let name_at = |index| Some(Name::at(index)).filter(|&name| briefing.names().shared(name).is_some());
        self.memory.restore(parts.take("memory")?, parts, name_at)?;
        if let Some(learned) = parts.take_optional::<Parts>("curator")? {
            learned.read_whole(|learned| self.curator.restore(learned))?;
        }
        match (&mut self.navigator, parts.take_optional::<Parts>("navigator")?) {
            (Some(navigator), Some(notes)) => notes.read_whole(|notes| navigator.restore(notes)),
            _ => Ok(()),
        }
    }

    /// Whether a step is committed before its questions.
    pub(crate) fn commits_first(&self) -> bool {
        self.timing.commits_first()
    }

    /// Pushes an answer for each question: from short-term memory, or else from the best entry.
    #[inline]
    pub(super) fn answer(&mut self, turn: &mut Turn<'_>, answers: &mut Vec<Option<Name>>) {
        let Turn { observation, questions, lists, .. } = *turn;
        let in_view = if self.timing.short_term() { observation.facts } else { &[] };
        self.answer_from_view(in_view, questions, answers);
        let is_listed = if lists.is_empty() { Vec::new() } else { self.answer_lists(turn, in_view, answers) };
        for (place, (&question, answer)) in questions.iter().zip(answers).enumerate() {
            if is_listed.get(place) != Some(&true) {
                self.announce(question, None, observation.names);
                *answer = answer.or_else(|| {
                    let id = self.memory.best_answer(question, observation, &mut self.curator, turn.stream)?;
                    let is_final = !self.is_overruled || observation.facts.iter().any(|&fact| question.matches(fact));
                    let entry = if is_final { self.memory.mark_used(id, true) } else { self.memory.get(id) }?;
                    Some(entry.fact.part(question.missing()))
                });
            }
        }
    }

    #[inline]
    fn announce(&mut self, question: Question, limit: Option<usize>, names: &Names) {
        self.memory.announce(Query::spell(question, names), Some(question), limit, &mut self.curator);
    }

    /// Fills the places of each list with its best answers, and says which places those are.
    fn answer_lists(&mut self, turn: &Turn<'_>, in_view: &[Fact], answers: &mut [Option<Name>]) -> Vec<bool> {
        let Turn { observation, questions, lists, .. } = *turn;
        let mut seen: FastMap<_, _> = lists.iter().map(|places| (questions[places[0]], Vec::new())).collect();
        for fact in in_view.iter().rev() {
            seen.entry(fact.question(Part::Tail)).and_modify(|tails| tails.push((fact.tail, None)));
        }
        let mut is_listed = vec![false; questions.len()];
        for places in lists {
            let question = questions[places[0]];
            self.announce(question, Some(places.len()), observation.names);
            let mut found = seen.remove(&question).unwrap_or_default();
            let stored = self.memory.answers(question, places.len() + found.len(), observation, &mut self.curator);
            found.extend(stored.into_iter().filter_map(|id| Some((self.memory.get(id)?.fact.tail, Some(id)))));
            let mut given = FastSet::default();
            let mut distinct = found.into_iter().filter(|&(tail, _)| given.insert(tail));
            for &place in places {
                let (tail, id) = distinct.next().unzip();
                id.flatten().and_then(|id| self.memory.touch(id));
                (answers[place], is_listed[place]) = (tail, true);
            }
        }
        is_listed
    }

    /// Pushes, for each question, the answer of the last short-term fact that matches.
    #[inline]
    pub(crate) fn answer_from_view(&mut self, facts: &[Fact], questions: &[Question], answers: &mut Vec<Option<Name>>) {
        if questions.len() <= FEW_QUESTIONS {
            let last = |q: &Question| facts.iter().rfind(|&&fact| q.matches(fact)).map(|fact| fact.part(q.missing()));
            return answers.extend(questions.iter().map(last));
        }
        self.in_view.clear();
        for part in [Part::Head, Part::Relation, Part::Tail] {
            if questions.iter().any(|question| question.missing() == part) {
                self.in_view.extend(facts.iter().map(|fact| (fact.question(part), fact.part(part))));
            }
        }
        answers.extend(questions.iter().map(|question| self.in_view.get(question).copied()));
    }

    #[cold]
    fn end_facts(&mut self, turn: &Turn<'_>) {
        let earlier = self.memory.step_changes().len();
        turn.expiries.iter().for_each(|&fact| self.memory.expire_fact(fact));
        turn.retractions.iter().for_each(|&fact| self.memory.retract(fact, turn.observation.names));
        self.memory.tell_removals(earlier, turn.observation, &mut self.curator);
    }

    /// All of [`Agent::act`] but the move.
    #[inline]
    pub(crate) fn respond(&mut self, turn: &mut Turn<'_>, answers: &mut Vec<Option<Name>>) {
        if !turn.expiries.is_empty() || !turn.retractions.is_empty() {
            self.end_facts(turn);
        }
        if self.commits_first() {
            self.memory.commit(turn.observation, &mut self.curator, turn.stream);
        }
        self.answer(turn, answers);
    }
}

impl<C: Curator> Agent for Symbolic<C> {
    fn begin(&mut self, briefing: Briefing<'_>) {
        self.prepare(briefing.memory_use());
        if ![Origin::User, Origin::Task(briefing.id)].contains(&self.origin) {
            (self.navigator, self.origin) = (briefing.navigator(), Origin::Task(briefing.id));
        }
        if let Some(navigator) = &mut self.navigator {
            navigator.begin();
        }
    }

    #[inline]
    fn act(&mut self, mut turn: Turn<'_>, answers: &mut Vec<Option<Name>>) -> Move {
        self.respond(&mut turn, answers);
        let Some(navigator) = &mut self.navigator else { return Move::default() };
        let chosen = navigator.navigate(&View::new(turn.observation, &self.memory), turn.stream, &mut self.used);
        for id in self.used.drain(..) {
            self.memory.touch(id);
        }
        chosen
    }

    #[inline]
    fn absorb(&mut self, turn: Turn<'_>) {
        if !self.commits_first() {
            self.memory.commit(turn.observation, &mut self.curator, turn.stream);
        }
    }

    fn memory(&mut self) -> Option<&mut LongTerm> {
        Some(&mut self.memory)
    }

    fn would_answer(&mut self, observation: Observation<'_>, question: Question) -> Option<Name> {
        // A tie costs a draw, which must not come from the episode's stream.
        let best = self.memory.best_answer(question, observation, &mut self.curator, &mut Stream::new(0))?;
        Some(self.memory.get(best)?.fact.part(question.missing()))
    }

    fn reasons(&self) -> Reasons {
        let route = self.navigator().map_or_else(Vec::new, |navigator| navigator.route().to_vec());
        Reasons { route, ..Reasons::default() }
    }
}
