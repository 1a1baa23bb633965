//! The end-to-end baselines: tokens of the latest facts, an encoder, attention pooling by the
//! question, and a Q-value for each pair of an answer and a move.

mod history;
mod lstm;
mod tokenizer;
mod transformer;

use std::sync::Arc;

use history::{Reader, TOKEN_LIMITS};
use tokenizer::{Tokenizer, Tokens};

use super::Architecture;
use super::lexicon::{Lexicon, NameRows};
use super::q::{Actor, Pass, QNetwork, QValues};
use crate::Result;
use crate::error::ensure;
use crate::fact::{Part, Vocabulary};
use crate::keyword::keywords;
use crate::learning::env::Choices;
use crate::nn::{Axis, Init, Layout, Matrix, Mlp, Params, Pooling, Real, View};

/// Layers over a batch of sequences. Row `t · batch + b` is step t of sequence b.
trait SequenceEncoder<T: Real>: Send {
    fn forward(&mut self, params: &Params<T>, tokens: &Tokens<T>, batch: usize, taped: bool);

    fn output(&self) -> View<'_, T>;

    /// Turns `d` from the gradient of the output into that of `x`.
    fn backward(&mut self, params: &Params<T>, grads: &mut Params<T>, x: View<'_, T>, d: &mut Matrix<T>);
}

struct SequenceNetwork<T> {
    batch_limit: usize,
    answers: usize,
    facts: Tokenizer<T>,
    questions: Tokenizer<T>,
    encoder: Box<dyn SequenceEncoder<T>>,
    pooling: Pooling<T>,
    head: Mlp<T>,
    lengths: Vec<usize>,
    values: QValues<T>,
    dpooled: Matrix<T>,
    dqueries: Matrix<T>,
    d: Matrix<T>,
    scratch: Matrix<T>,
}

keywords! {
    /// What encodes the tokens.
    pub(crate) enum Sequence as "sequence network" {
        Lstm = "lstm",
        Transformer = "transformer",
    }
}

const MAX_ACTIONS: usize = 1 << 16;
/// Roughly the words in a state: a full window of tokens, the question and the allowed answers.
pub(crate) const STATE_WORDS: f64 = 140.0;

#[derive(Clone, Debug)]
pub(crate) struct SequenceDesign {
    kind: Sequence,
    architecture: Architecture,
    /// Distinct names, with `user` and `?`, sorted.
    vocabulary: Vocabulary,
    choices: Choices,
    lexicon: Lexicon,
}

impl SequenceDesign {
    pub fn new(
        kind: Sequence,
        architecture: Architecture,
        names: &Vocabulary,
        choices: Option<&Choices>,
    ) -> Result<Self> {
        let mut vocabulary = names.clone();
        vocabulary.entities.extend(["user", "?"].map(String::from));
        for names in [&mut vocabulary.entities, &mut vocabulary.relations] {
            names.sort();
            names.dedup();
        }
        let choices = choices.cloned().unwrap_or(Choices { answers: Vec::new(), moves: 0 });
        let actions = choices.answers.len() * choices.moves as usize;
        ensure!(actions > 0, "{kind} needs a fixed list of answers and moves, as a world has; use another method here");
        let [entities, relations] = TOKEN_LIMITS;
        ensure!(
            vocabulary.entities.len() <= entities
                && (1..=relations).contains(&vocabulary.relations.len())
                && actions <= MAX_ACTIONS,
            "{kind} takes at most {entities} entities, {relations} relations and {MAX_ACTIONS} actions; use a smaller world"
        );
        let unknown = vocabulary.entities.iter().position(|name| name == "?").unwrap_or(0);
        let lexicon = Lexicon::new(&vocabulary, NameRows { entity: unknown as u32, relation: 0 });
        Ok(Self { kind, architecture, vocabulary, choices, lexicon })
    }

    pub fn agent(&self, params: Arc<Params<f32>>) -> Reader {
        let actor = Actor::new(self.network(&mut Layout::default()), params);
        Reader::new(actor, self.lexicon.clone(), self.vocabulary.entities.len(), self.choices.clone())
    }

    /// A fresh network, which declares its tensors in `layout`.
    pub fn network<T: Real>(&self, layout: &mut Layout) -> Box<dyn QNetwork<T>> {
        let Self { kind, architecture, ref vocabulary, ref choices, .. } = *self;
        let features = Axis::features(architecture.width);
        let answers = choices.answers.len();
        let [entities, relations] = [("entities", &vocabulary.entities), ("relations", &vocabulary.relations)]
            .map(|(name, rows)| layout.add(name, Axis::Plain(rows.len()), features, Init::XavierUniform));
        let parts = [(Part::Head, entities), (Part::Relation, relations), (Part::Tail, entities)];
        let actions = answers * choices.moves as usize;
        let [dpooled, dqueries, d, scratch] = Default::default();
        Box::new(SequenceNetwork {
            batch_limit: if kind == Sequence::Lstm { lstm::BATCH } else { transformer::BATCH },
            answers,
            facts: Tokenizer::new(layout, "token", features, &parts),
            questions: Tokenizer::new(layout, "query", features, &parts[..2]),
            encoder: match kind {
                Sequence::Lstm => Box::new(lstm::Stack::new(layout, architecture)),
                Sequence::Transformer => Box::new(transformer::Transformer::new(layout, architecture)),
            },
            pooling: Pooling::default(),
            head: Mlp::silu(layout, "head", [features, features, Axis::Plain(actions)], Init::XavierUniform),
            lengths: Vec::new(),
            values: QValues { actions, ..QValues::default() },
            dpooled,
            dqueries,
            d,
            scratch,
        })
    }
}

impl<T: Real> QNetwork<T> for SequenceNetwork<T> {
    fn batch_limit(&self) -> usize {
        self.batch_limit
    }

    fn load(&mut self, states: &mut dyn Iterator<Item = &[u32]>) {
        let Self { values, lengths, .. } = self;
        values.clear();
        lengths.clear();
        self.questions.clear();
        let mut sequences = [&[][..]; lstm::BATCH];
        for (b, state) in states.enumerate() {
            let (allowed, tokens) = state[1..].split_at(self.answers.div_ceil(32));
            self.questions.push(state[0]);
            for answer in 0..self.answers {
                let seen = allowed[answer / 32] >> (answer % 32) & 1 == 1;
                values.allowed.extend(std::iter::repeat_n(seen, values.actions / self.answers));
            }
            values.items.push(b as u32);
            values.starts.push(b as u32 + 1);
            lengths.push(tokens.len());
            sequences[b] = tokens;
        }
        // Shorter sequences are padded at the end, where pooling does not look.
        self.facts.clear();
        for t in 0..lengths.iter().copied().max().unwrap_or(0) {
            sequences[..lengths.len()].iter().for_each(|tokens| self.facts.push(*tokens.get(t).unwrap_or(&0)));
        }
    }

    fn forward(&mut self, params: &Params<T>, pass: Pass) {
        self.facts.forward(params);
        self.questions.forward(params);
        self.encoder.forward(params, &self.facts.out, self.lengths.len(), pass == Pass::Train);
        self.pooling.forward(self.encoder.output(), self.questions.out.vectors.view(), &self.lengths);
        self.head.forward(params, self.pooling.output(), pass == Pass::Train);
        let (q, actions) = (self.head.out.view(), self.values.actions);
        self.values.q.clear();
        for row in 0..q.rows() {
            self.values.q.extend((0..actions).map(|action| q.at(row, action)));
        }
    }

    fn values(&self) -> &QValues<T> {
        &self.values
    }

    fn backward(&mut self, params: &Params<T>, grads: &mut Params<T>, dq: &[T]) {
        let mut dout = self.scratch.zeroed_like(self.head.out.view());
        for (row, dq) in dq.chunks(self.values.actions).enumerate() {
            dq.iter().enumerate().for_each(|(action, &value)| *dout.at(row, action) = value);
        }
        let (pooled, encoded, queries) =
            (self.pooling.output(), self.encoder.output(), self.questions.out.vectors.view());
        self.head.backward(params, grads, pooled, dout.view(), self.dpooled.zeroed_like(pooled));
        let d = [self.d.zeroed_like(encoded), self.dqueries.zeroed_like(queries)];
        self.pooling.backward([encoded, queries], &self.lengths, self.dpooled.view(), d);
        self.encoder.backward(params, grads, self.facts.out.vectors.view(), &mut self.d);
        self.facts.backward(params, grads, self.d.view(), &mut self.scratch);
        self.questions.backward(params, grads, self.dqueries.view(), &mut self.scratch);
    }
}
