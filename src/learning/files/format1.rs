//! Policies and checkpoints of format 1, and their migration to the parts of format 2.
//!
//! Its payloads were values stored by position. The types here repeat their layout and are frozen.
//! An enum of words was stored as its index, and the record of settings says the same in text.

use rand_pcg::Pcg64Mcg;
use serde::Deserialize;

use crate::codec::{Parts, decode, decode_front};
use crate::fact::{Fact, Name, Question};
use crate::learning::agent::SavedEpisode;
use crate::learning::learn::{Blueprint, CurvePoint, Method, SavedReplay, Trainer, q_layout};
use crate::memory::Stream;
use crate::memory::file::format1::{ConfigV1, StoreV1, TwisterV1, Word, stream};
use crate::nn::{Axis, Init, Layout, SavedAdam, SavedTensor};
use crate::setting::{Record, value_of};
use crate::{Error, Result};

#[derive(Deserialize)]
struct PolicyV1 {
    _method: String,
    /// The width, the depth, self-loops and the part left out.
    _architecture: (u64, u64, bool, Word),
    vocabulary: (Vec<String>, Vec<String>),
    choices: Option<(Vec<String>, u32)>,
    _memory: ConfigV1,
    settings: Record,
    tensors: Vec<SavedTensor>,
}

/// The runs of rows in a scorer's table, which was one tensor.
fn scorer_sections(entities: usize, relations: usize) -> Vec<(&'static str, usize)> {
    let general = "fullness copies conflicts mirrors parallels head-mentions tail-mentions standing newest-age \
        newest-phase age parity phase idle recalls place";
    let (entities, relations) = (entities + 1, relations + 1);
    let pairs = if entities * relations <= 2048 { entities * relations } else { 0 };
    let others = [("flags", 64), ("relation", relations), ("head", entities), ("tail", entities), ("pair", pairs)];
    general.split_whitespace().map(|name| (name, 16)).chain(others).collect()
}

fn split_tables(tensors: Vec<SavedTensor>, sections: &[(&str, usize)]) -> Vec<SavedTensor> {
    let split = |tensor: SavedTensor| {
        if !tensor.name.ends_with(".features") {
            return vec![tensor];
        }
        let (width, mut values) = (tensor.shape[1], tensor.values.into_iter());
        let section = |&(name, rows): &(&str, usize)| SavedTensor {
            name: format!("{}.{name}", tensor.name),
            shape: [rows, width],
            values: values.by_ref().take(rows.saturating_mul(width)).collect(),
        };
        sections.iter().map(section).collect()
    };
    tensors.into_iter().flat_map(split).collect()
}

/// The policy that `bytes` begin with, and the bytes after it.
pub(crate) fn leading_policy(bytes: &[u8]) -> Result<(Parts, &[u8])> {
    let (PolicyV1 { vocabulary, choices, settings, tensors, .. }, rest) = decode_front(bytes)?;
    let mut parts = Parts::default();
    parts.put("settings", &settings);
    parts.put("weights", &split_tables(tensors, &scorer_sections(vocabulary.0.len(), vocabulary.1.len())));
    parts.put("vocabulary", &vocabulary);
    parts.put("choices", &choices);
    Ok((parts, rest))
}

/// Weights as they lay in memory, padding and all.
type Padded = Vec<[f32; 16]>;

/// Both moments, both decays, and the ranges of blocks in use.
type AdamV1 = (Padded, Padded, [f64; 2], Vec<(u64, u64)>);

fn adam(layout: &Layout, (means, squares, decays, _): AdamV1) -> Result<SavedAdam> {
    Ok(SavedAdam { means: unpad(layout, means)?, squares: unpad(layout, squares)?, decays })
}

fn unpad(layout: &Layout, blocks: Padded) -> Result<Vec<SavedTensor>> {
    Ok(layout.export(&layout.padded(blocks)?))
}

/// The learner's state is migrated only if `trainer` is the same run, since it gives the shapes.
pub(super) fn checkpoint(payload: &[u8], trainer: &Trainer<'_>) -> Result<Parts> {
    let (mut settings, source, state): (Record, u64, Vec<u8>) = decode(payload)?;
    // `gradient` took these words, though it has nothing that they leave out.
    if value_of(&settings, "method") == Some("gradient") {
        let idle =
            |(key, value): &&mut (String, String)| key == "without" && ["eviction", "ranking"].contains(&&**value);
        settings.iter_mut().filter(idle).for_each(|(_, value)| *value = "nothing".into());
    }
    let mut parts = Parts::default();
    parts.put("settings", &settings);
    parts.put("source", &source);
    if trainer.difference(&settings, Some(source)).is_none() {
        let method: Method = value_of(&settings, "method").unwrap_or_default().parse()?;
        let learner = match q_layout(method, trainer.blueprint())? {
            Some(layout) => dqn(&state, &layout)?,
            None => reinforce(&state, &scorer_layout(method, trainer.blueprint()))?,
        };
        parts.put("learner", &learner);
    }
    Ok(parts)
}

fn scorer_layout(method: Method, blueprint: &Blueprint) -> Layout {
    let width = Axis::features(blueprint.settings().peek("width").unwrap_or_default());
    let sections = scorer_sections(blueprint.vocabulary.entities.len(), blueprint.vocabulary.relations.len());
    let learns = |part| method == Method::GradientJoint && value_of(&blueprint.record, "without") != Some(part);
    let roles = [("transfer", true), ("evict", learns("eviction")), ("rank", learns("ranking"))];
    let (mut layout, zero) = (Layout::default(), Init::Constant(0.0));
    for (role, _) in roles.into_iter().filter(|&(_, learned)| learned) {
        layout.add(&format!("{role}.features"), Axis::Plain(sections.iter().map(|(_, rows)| rows).sum()), width, zero);
        layout.in_sections(sections.iter().copied());
        layout.add(&format!("{role}.out.weight"), width, Axis::Plain(1), zero);
        layout.vector(&format!("{role}.out.bias"), Axis::Plain(1), zero);
    }
    layout
}

#[derive(Deserialize)]
struct ReinforceV1 {
    weights: Padded,
    adam: AdamV1,
    /// The generator of seeds, the updates, and the score since the last point of the curve.
    progress: (Pcg64Mcg, u64, (u64, u64)),
    curve: Vec<CurvePoint>,
}

fn reinforce(state: &[u8], layout: &Layout) -> Result<Parts> {
    let state: ReinforceV1 = decode(state)?;
    let mut parts = Parts::default();
    parts.put("weights", &unpad(layout, state.weights)?);
    parts.put("adam", &adam(layout, state.adam)?);
    parts.put("progress", &state.progress);
    parts.put("curve", &state.curve);
    Ok(parts)
}

#[derive(Deserialize)]
enum Mind {
    Memory(StoreV1),
    History(Vec<u32>, Vec<u32>),
}

/// The facts, the questions and the truths.
type SceneV1 = (Vec<Fact>, Vec<Question>, Vec<Name>);

/// What followed the environment's own state.
#[derive(Deserialize)]
struct DqnV1 {
    stream: TwisterV1,
    upcoming: SceneV1,
    _played: SceneV1,
    _answers: Vec<Option<u32>>,
    right: u64,
    asked: u64,
    /// 0 if the episode goes on.
    flow: Word,
    env: usize,
    episodes: u64,
    updates: u64,
    replay: SavedReplay<'static>,
    target: Padded,
    adam: AdamV1,
    seeds: Pcg64Mcg,
    sampling: Pcg64Mcg,
    best: Padded,
    best_score: Option<f64>,
    losses: (f64, u64),
    curve: Vec<CurvePoint>,
    mind: Mind,
    weights: Padded,
    exploration: Option<(f64, Pcg64Mcg)>,
}

fn dqn(bytes: &[u8], layout: &Layout) -> Result<Parts> {
    // The environment's state came first, with its planner's notes at the end, and its length was
    // not stored. It ends where the rest, which opens with the twister's 624 words, reads whole.
    let opens_stream = |&at: &usize| decode_front::<u16>(&bytes[at..]).is_ok_and(|(words, _)| words == 624);
    let found = (0..bytes.len()).filter(opens_stream).find_map(|at| Some((at, decode::<DqnV1>(&bytes[at..]).ok()?)));
    let (at, state) = found.ok_or_else(|| Error::Invalid("its state is another trainer's".into()))?;

    let mut parts = Parts::default();
    parts.put("weights", &unpad(layout, state.weights)?);
    parts.put("target", &unpad(layout, state.target)?);
    parts.put("best", &unpad(layout, state.best)?);
    parts.put("adam", &adam(layout, state.adam)?);
    parts.put("replay", &state.replay);
    parts.put("progress", &(state.episodes, state.updates, state.best_score, state.losses));
    parts.put("curve", &state.curve);
    parts.put("generators", &(state.seeds, state.sampling, state.exploration.map(|(_, rng)| rng)));
    if state.flow == 0 {
        let episode = SavedEpisode {
            index: state.env,
            state: bytes[..at].to_vec(),
            streams: [stream(state.stream), Stream::new(Stream::twin_seed(0)).state],
            upcoming: (state.upcoming.0, Vec::new(), state.upcoming.1, state.upcoming.2, Vec::new()),
            steps: 0,
            right: state.right,
            asked: state.asked,
        };
        parts.put("episode", &episode);
        match state.mind {
            Mind::Memory(store) => parts.put("memory", &store.migrate()),
            Mind::History(tokens, allowed) => parts.put("history", &(tokens, allowed)),
        }
    }
    Ok(parts)
}
