//! The list of methods.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::Algorithm;
use super::adaptive::InAdvance;
use super::dqn::DqnMethod;
use super::reinforce::PolicyGradient;
use super::settings::list;
use crate::error::{ensure, unknown};
use crate::learning::env::Choices;
use crate::learning::network::scorer::Scope;
use crate::learning::network::sequence::Sequence;
use crate::learning::network::{Encoder, Mode};
use crate::{Error, Result};

/// A way to learn a policy. It parses from, and prints as, a name such as `gcn-local-stm`, and two
/// methods are equal if their names are.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub enum Method {
    /// The paper's per-item DQN over a graph of the memory.
    Graph(Encoder, Mode),
    /// The end-to-end LSTM baseline, which has no symbolic memory.
    Lstm,
    /// The end-to-end Transformer baseline, which has no symbolic memory.
    Transformer,
    /// Ours: transfer learned by policy gradient.
    #[default]
    Gradient,
    /// Ours: transfer, eviction and the ranking of answers, learned together.
    GradientJoint,
    /// Ours: those three and the moves. An answer is still the tail of an observed or stored fact.
    GradientMoves,
    /// Ours: the same, but it may give any of the environment's answers.
    GradientGuess,
    /// Ours: the policy of [`Memory::new`](crate::Memory::new), run over the source in advance.
    Adaptive,
    /// One of your own.
    Own(&'static dyn Algorithm),
}

impl Method {
    /// The paper's best method.
    pub const GCN_LOCAL_STM: Self = Self::Graph(Encoder::Gcn, Mode::LocalStm);

    /// Every method that comes built in.
    pub fn all() -> impl Iterator<Item = Self> {
        let graphs = Encoder::ALL.iter().flat_map(|&e| Mode::ALL.iter().map(move |&mode| Self::Graph(e, mode)));
        let ours = [Self::Gradient, Self::GradientJoint, Self::GradientMoves, Self::GradientGuess, Self::Adaptive];
        graphs.chain([Self::Lstm, Self::Transformer]).chain(ours)
    }

    /// Hands the method's algorithm to `work`.
    pub(crate) fn with<R>(self, work: impl FnOnce(&dyn Algorithm) -> R) -> R {
        match self {
            Self::Graph(encoder, mode) => work(&DqnMethod::Graph(encoder, mode)),
            Self::Lstm => work(&DqnMethod::Sequence(Sequence::Lstm)),
            Self::Transformer => work(&DqnMethod::Sequence(Sequence::Transformer)),
            Self::Gradient => work(&PolicyGradient(Scope::Transfer)),
            Self::GradientJoint => work(&PolicyGradient(Scope::Joint)),
            Self::GradientMoves => work(&PolicyGradient(Scope::Moves)),
            Self::GradientGuess => work(&PolicyGradient(Scope::Guess)),
            Self::Adaptive => work(&InAdvance),
            Self::Own(algorithm) => work(algorithm),
        }
    }

    /// Whether its agent keeps a memory of facts. The sequence baselines read a history instead.
    pub fn has_memory(self) -> bool {
        self.with(|algorithm| algorithm.has_memory())
    }

    /// Refuses a source with these choices if the method learns to move and there is nowhere to go.
    pub(crate) fn check_moves(self, choices: Option<&Choices>) -> Result<()> {
        let fitting = || Self::all().filter(|&method| method.has_memory() && !method.moves()).collect::<Vec<_>>();
        ensure!(
            !self.moves() || choices.is_some_and(|choices| choices.moves > 1),
            "{self} learns to move, and this source has no moves to choose among; use one of {}",
            list(&fitting())
        );
        Ok(())
    }

    pub(crate) fn moves(self) -> bool {
        self.with(|algorithm| algorithm.moves())
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.with(|algorithm| algorithm.name()))
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Eq for Method {}

impl Hash for Method {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_string().hash(state);
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::all().find(|method| method.to_string().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            let names: Vec<String> = Self::all().map(|method| method.to_string()).collect();
            unknown("method", text, &names.iter().map(String::as_str).collect::<Vec<_>>())
        })
    }
}
