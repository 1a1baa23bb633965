//! A graph Q-network (paper §3.2): a graph encoder over the memory, and a dueling head on each fact.

mod design;
mod dueling;
mod gcn;
mod rgcn;
mod stare;
mod state;

pub(crate) use design::GraphDesign;
pub use design::{Encoder, Mode};
use dueling::Dueling;
use state::Graph;

use super::lexicon::NameRows;
use super::q::{Pass, QNetwork, QValues};
use crate::fact::Vocabulary;
use crate::nn::{self, Axis, Init, Layout, Matrix, Params, Real, Tensor, accumulate, accumulate_scaled, gather};

const COUNT_ROWS: u32 = 198;
const STEP_ROWS: u32 = 101;
/// Batches of full memories are cut to this many states, to stay in the cache.
const FULL_BATCH: usize = 4;

/// Where things are in the two embedding tables.
///
/// Entities: the vocabulary, `user`, `?`, the counts, the steps. Relations: the vocabulary, its
/// inverses, four qualifier keys, a spare; then the conjugates of all those, which nothing reads.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tables {
    entities: u32,
    relations: u32,
}

impl Tables {
    pub fn new(vocabulary: &Vocabulary) -> Self {
        Self { entities: vocabulary.entities.len() as u32, relations: vocabulary.relations.len() as u32 }
    }

    /// Unknown entities use the row of `?`, and unknown relations the spare.
    pub fn fallback(self) -> NameRows {
        NameRows { entity: self.entities + 1, relation: self.time_key() + 4 }
    }

    fn count_row(self, count: u64) -> u32 {
        self.entities + 2 + count.min(u64::from(COUNT_ROWS) - 1) as u32
    }

    fn step_row(self, step: u64) -> u32 {
        self.count_row(0) + COUNT_ROWS + step.min(u64::from(STEP_ROWS) - 1) as u32
    }

    fn entity_rows(self) -> u32 {
        self.step_row(u64::MAX) + 1
    }

    /// The row of `current_time`; `time_added`, `last_accessed` and `num_recalled` follow.
    fn time_key(self) -> u32 {
        2 * self.relations
    }

    /// The relation rows before the conjugates.
    fn relation_rows(self) -> usize {
        self.time_key() as usize + 5
    }

    fn inverse(self, relation: u32) -> u32 {
        if relation < self.relations { relation + self.relations } else { relation }
    }
}

/// What an encoder reads.
#[derive(Clone, Copy)]
struct Input<'a, T> {
    graph: &'a Graph,
    params: &'a Params<T>,
    entities: Tensor,
    relations: Tensor,
}

/// Layers of message passing.
trait NodeEncoder<T: Real>: Send {
    /// Derives what it needs from a new batch.
    fn prepare(&mut self, _graph: &Graph) {}

    /// Returns a row for each node, and perhaps more rows of its own after them.
    fn forward(&mut self, input: Input<'_, T>, pass: Pass) -> nn::View<'_, T>;

    /// `d` holds the gradient of what `forward` returned, and is used up.
    fn backward(&mut self, input: Input<'_, T>, grads: &mut Params<T>, d: &mut Matrix<T>);

    fn track(&self, _params: &mut Params<T>) {}
}

struct GraphNetwork<T> {
    tables: Tables,
    global: bool,
    batch_limit: usize,
    entities: Tensor,
    relations: Tensor,
    encoder: Box<dyn NodeEncoder<T>>,
    head: Dueling<T>,
    graph: Graph,
    /// In the Global modes: `(state, pair, 1 / the state's items)` for each item.
    pooling: Vec<(u32, u32, T)>,
    encoded_rows: usize,
    values: QValues<T>,
    /// `[x_head ; x_tail]` for each pair, and its mean for each state.
    pairs: Matrix<T>,
    pooled: Matrix<T>,
    dpairs: Matrix<T>,
    d: Matrix<T>,
}

impl GraphDesign {
    /// A fresh network, which declares its tensors in `layout`.
    pub fn network<T: Real>(&self, layout: &mut Layout) -> Box<dyn QNetwork<T>> {
        let Self { encoder, mode, architecture, tables, .. } = *self;
        let features = Axis::features(architecture.width);
        let stare = encoder == Encoder::Stare;
        let entities = layout.add("entities", Axis::Plain(tables.entity_rows() as usize), features, Init::XavierNormal);
        layout.reads_only(if stare { tables.entity_rows() } else { tables.count_row(0) } as usize);
        let relations = layout.add("relations", Axis::Plain(2 * tables.relation_rows()), features, Init::Phases);
        layout.reads_only(if stare { tables.relation_rows() } else { 0 });
        let layers: Box<dyn NodeEncoder<T>> = match encoder {
            Encoder::Gcn => Box::new(gcn::Gcn::new(layout, architecture)),
            Encoder::Rgcn => Box::new(rgcn::Rgcn::new(layout, architecture, tables)),
            Encoder::Stare => Box::new(stare::Stare::new(layout, architecture, tables)),
        };
        let [pairs, pooled, dpairs, d] = Default::default();
        Box::new(GraphNetwork {
            tables,
            global: mode.is_global(),
            // Batch normalisation must see the whole batch at once.
            batch_limit: if mode.is_full() && !stare { FULL_BATCH } else { usize::MAX },
            entities,
            relations,
            encoder: layers,
            head: Dueling::new(layout, features),
            graph: Graph::default(),
            pooling: Vec::new(),
            encoded_rows: 0,
            values: QValues { actions: 2, ..QValues::default() },
            pairs,
            pooled,
            dpairs,
            d,
        })
    }
}

impl<T: Real> GraphNetwork<T> {
    /// Replaces each state's items with one that stands for them all.
    fn pool_items(&mut self) {
        let values = &mut self.values;
        let states = values.starts.len() as u32 - 1;
        self.pooling.clear();
        for state in 0..states {
            let pairs = values.rows_of(state as usize);
            self.pooling.extend(pairs.iter().map(|&pair| (state, pair, T::of(1.0 / pairs.len() as f64))));
        }
        values.clear();
        values.items.extend(0..states);
        values.starts.extend(1..=states);
    }
}

impl<T: Real> QNetwork<T> for GraphNetwork<T> {
    fn batch_limit(&self) -> usize {
        self.batch_limit
    }

    fn load(&mut self, states: &mut dyn Iterator<Item = &[u32]>) {
        self.graph.clear();
        self.values.clear();
        for state in states {
            self.graph.push(state, self.tables, &mut self.values);
        }
        self.encoder.prepare(&self.graph);
        if self.global {
            self.pool_items();
        }
    }

    fn forward(&mut self, params: &Params<T>, pass: Pass) {
        let graph = &self.graph;
        let x = self.encoder.forward(Input { graph, params, entities: self.entities, relations: self.relations }, pass);
        let planes = x.planes();
        self.encoded_rows = x.rows();
        let mut pairs = self.pairs.shaped(graph.pairs.len(), 2 * planes);
        for end in 0..2 {
            let half = pairs.lend().only_planes(end * planes..(end + 1) * planes);
            gather(half, x, graph.pairs.iter().map(|pair| pair[end]));
        }
        if self.global {
            let pooled = self.pooled.zeroed(self.values.items.len(), 2 * planes);
            accumulate_scaled(pooled, self.pairs.view(), self.pooling.iter().copied());
        }
        let items = if self.global { &self.pooled } else { &self.pairs };
        self.head.forward(params, items.view(), pass, &mut self.values.q);
    }

    fn values(&self) -> &QValues<T> {
        &self.values
    }

    fn backward(&mut self, params: &Params<T>, grads: &mut Params<T>, dq: &[T]) {
        let dpairs = self.dpairs.zeroed_like(self.pairs.view());
        if self.global {
            self.head.backward(params, grads, self.pooled.view(), dq, self.d.zeroed_like(self.pooled.view()));
            accumulate_scaled(
                dpairs,
                self.d.view(),
                self.pooling.iter().map(|&(state, pair, share)| (pair, state, share)),
            );
        } else {
            self.head.backward(params, grads, self.pairs.view(), dq, dpairs);
        }
        let (graph, planes) = (&self.graph, self.entities.planes());
        let mut dx = self.d.zeroed(self.encoded_rows, planes);
        for end in 0..2 {
            let half = self.dpairs.view().only_planes(end * planes..(end + 1) * planes);
            accumulate(dx.lend(), half, graph.pairs.iter().map(|pair| pair[end]).zip(0..));
        }
        let input = Input { graph, params, entities: self.entities, relations: self.relations };
        self.encoder.backward(input, grads, &mut self.d);
    }

    fn track(&self, params: &mut Params<T>) {
        self.encoder.track(params);
    }
}
