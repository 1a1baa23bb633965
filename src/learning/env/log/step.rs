//! The steps of a log.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use crate::fact::{Fact, Name, Names, Part, Question};
use crate::hash::FastMap;
use crate::learning::env::Scene;

/// An exact time. A date is neither before nor after a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// Billionths of 1 for a number, and of a second since 1970 (UTC) for a date.
    pub billionths: i128,
    /// Whether it is a date.
    pub is_date: bool,
}

impl PartialOrd for Time {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self.is_date == other.is_date).then(|| self.billionths.cmp(&other.billionths))
    }
}

/// A question that a log lists: `(head, relation, ?)`. `N` is a [`Name`], or its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogQuestion<N = Name> {
    /// What is asked about.
    pub head: N,
    /// What is asked of it.
    pub relation: N,
    /// The right tail, if it is known. Without one, the question is not scored.
    pub truth: Option<N>,
}

impl LogQuestion {
    /// The fact that answers the question, if it is known.
    pub fn fact(self) -> Option<Fact> {
        self.truth.map(|tail| Fact::new(self.head, self.relation, tail))
    }
}

impl From<Fact> for LogQuestion {
    fn from(Fact { head, relation, tail }: Fact) -> Self {
        Self { head, relation, truth: Some(tail) }
    }
}

/// What one row of a log does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LogRow<F = Fact, N = Name> {
    /// It states a fact.
    Fact(F),
    /// It takes a fact back.
    Retraction(F),
    /// It asks.
    Question(LogQuestion<N>),
}

/// One step of a log. Its facts are of type `F`, and its names of type `N`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogStep<F = Fact, N = Name> {
    /// The step's time, for display.
    pub label: String,
    /// The time at which it starts, if it has one.
    pub time: Option<Time>,
    /// The episode that it is part of, if its log has that column.
    pub episode: Option<Arc<str>>,
    /// The facts that it takes back. They go before `facts` arrive.
    pub retractions: Vec<F>,
    /// Its facts, in order.
    pub facts: Vec<F>,
    /// Those of its facts that have an `until`, each with that time.
    pub ends: Vec<(F, Time)>,
    /// Its questions, in order.
    pub questions: Vec<LogQuestion<N>>,
}

/// A step in text, where a fact is its head, relation and tail.
pub type TextStep = LogStep<[String; 3], String>;

impl<F: Clone + Eq + Hash, N> LogStep<F, N> {
    /// The step that `rows` make, which are in time order. Retractions are applied first, so a fact
    /// that a later row takes back is left out.
    pub fn from_rows(label: String, time: Option<Time>, rows: impl DoubleEndedIterator<Item = LogRow<F, N>>) -> Self {
        let (mut retractions, mut facts, mut questions) = (Vec::new(), Vec::new(), Vec::new());
        let mut retracted = HashSet::new();
        for row in rows.rev() {
            match row {
                LogRow::Fact(fact) => facts.extend((!retracted.contains(&fact)).then_some(fact)),
                LogRow::Retraction(fact) => retractions.extend(retracted.insert(fact.clone()).then_some(fact)),
                LogRow::Question(question) => questions.push(question),
            }
        }
        retractions.reverse();
        facts.reverse();
        questions.reverse();
        Self { label, time, episode: None, retractions, facts, ends: Vec::new(), questions }
    }

    /// The [`Self::ends`] of a step's rows, each given with any `until`. The last row about a fact holds.
    pub(crate) fn ends_of<'a>(
        rows: impl DoubleEndedIterator<Item = (&'a LogRow<F, N>, Option<Time>)> + Clone,
    ) -> Vec<(F, Time)>
    where
        F: 'a,
        N: 'a,
    {
        if rows.clone().all(|(_, until)| until.is_none()) {
            return Vec::new();
        }
        let mut ends = Vec::new();
        let mut settled = HashSet::new();
        for (row, until) in rows.rev() {
            if let LogRow::Fact(fact) | LogRow::Retraction(fact) = row
                && settled.insert(fact)
            {
                ends.extend(until.map(|until| (fact.clone(), until)));
            }
        }
        ends.reverse();
        ends
    }
}

impl LogStep {
    /// A step with no time, which shows `facts` and asks for the tail of each of `questions`.
    pub fn new(facts: Vec<Fact>, questions: Vec<Fact>) -> Self {
        let questions = questions.into_iter().map(LogQuestion::from).collect();
        Self {
            label: String::new(),
            time: None,
            episode: None,
            retractions: Vec::new(),
            facts,
            ends: Vec::new(),
            questions,
        }
    }

    /// The places of each question that is asked with several truths.
    pub(crate) fn lists(&self) -> Vec<Vec<usize>> {
        let mut places = FastMap::<Question, Vec<usize>>::default();
        for (place, fact) in self.questions.iter().enumerate().filter_map(|(place, asked)| Some((place, asked.fact()?)))
        {
            places.entry(fact.question(Part::Tail)).or_default().push(place);
        }
        let differ =
            |places: &Vec<usize>| places.iter().any(|&place| self.questions[place] != self.questions[places[0]]);
        let mut lists: Vec<_> = places.into_values().filter(differ).collect();
        lists.sort();
        lists
    }

    /// Fills a scene with the step's facts and its own questions, whose [`Self::lists`] are given.
    pub(crate) fn show(&self, lists: &[Vec<usize>], scene: &mut Scene) {
        scene.facts.extend(&self.facts);
        scene.retractions.extend(&self.retractions);
        for &LogQuestion { head, relation, truth } in &self.questions {
            scene.ask(Question::tail(head, relation), truth.unwrap_or(Name::BLANK));
        }
        scene.lists.extend_from_slice(lists);
    }

    /// Asks for each of the step's facts, in the scene of the step before.
    pub(crate) fn foreshadow(&self, scene: &mut Scene) {
        self.facts.iter().for_each(|fact| scene.ask(fact.question(Part::Tail), fact.tail));
    }

    /// The same step in text.
    pub fn spell(&self, names: &Names) -> TextStep {
        let text = |name| names.text(name).to_owned();
        let spell = |facts: &[Fact]| facts.iter().map(|fact| fact.parts().map(text)).collect();
        let ask = |&LogQuestion { head, relation, truth }| LogQuestion {
            head: text(head),
            relation: text(relation),
            truth: truth.map(text),
        };
        TextStep {
            label: self.label.clone(),
            time: self.time,
            episode: self.episode.clone(),
            retractions: spell(&self.retractions),
            facts: spell(&self.facts),
            ends: self.ends.iter().map(|&(fact, until)| (fact.parts().map(text), until)).collect(),
            questions: self.questions.iter().map(ask).collect(),
        }
    }
}

impl TextStep {
    /// The same step in the names of a table, to which any new ones are added.
    pub fn intern(&self, names: &mut Names) -> LogStep {
        let mut intern = |facts: &[[String; 3]]| facts.iter().map(|[h, r, t]| names.fact(h, r, t)).collect();
        let (retractions, facts) = (intern(&self.retractions), intern(&self.facts));
        let ends = self.ends.iter().map(|([h, r, t], until)| (names.fact(h, r, t), *until)).collect();
        let ask = |LogQuestion { head, relation, truth }: &LogQuestion<String>| LogQuestion {
            head: names.intern(head),
            relation: names.intern(relation),
            truth: truth.as_deref().map(|truth| names.intern(truth)),
        };
        LogStep {
            label: self.label.clone(),
            time: self.time,
            episode: self.episode.clone(),
            retractions,
            facts,
            ends,
            questions: self.questions.iter().map(ask).collect(),
        }
    }
}
