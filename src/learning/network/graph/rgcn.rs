//! R-GCN: `x'_v = silu(bias + x_v root + Σ_r mean over edges (u, r, v) of x_u W_r)`, where
//! `W_r = Σ_b comp[r, b] weight[b]`.

use std::ops::Range;

use super::state::{Edge, Graph};
use super::{Input, NodeEncoder, Tables};
use crate::learning::network::Architecture;
use crate::learning::network::q::Pass;
use crate::nn::{
    Activation, Axis, Function, Init, Layout, Linear, Matrix, Params, Real, Start, Tensor, View, accumulate,
    accumulate_scaled, gather, mix, mix_backward, product, product_backward,
};

const BASES: usize = 20;

struct RgcnLayer<T> {
    bases: Tensor,
    shares: Tensor,
    root: Linear,
    activation: Activation<T>,
    input: Matrix<T>,
    /// `x_u` for each edge.
    senders: Matrix<T>,
    /// `W_r` for each relation in the batch, stacked.
    weights: Matrix<T>,
}

/// A batch's edges, sorted by relation.
#[derive(Default)]
struct Sorted<T> {
    edges: Vec<Edge>,
    /// For each edge, 1 / the number of edges with its relation and tail.
    means: Vec<T>,
    /// Each relation present, with its edges.
    runs: Vec<(usize, Range<usize>)>,
    counts: Vec<usize>,
}

impl<T: Real> Sorted<T> {
    fn sort(&mut self, graph: &Graph, relations: usize) {
        let Self { edges, means, runs, counts } = self;
        counts.clear();
        counts.resize(relations, 0);
        graph.edges.iter().for_each(|edge| counts[edge.label as usize] += 1);
        runs.clear();
        let mut start = 0;
        for (relation, count) in counts.iter_mut().enumerate().filter(|(_, count)| **count > 0) {
            runs.push((relation, start..start + *count));
            (*count, start) = (start, start + *count);
        }
        edges.clone_from(&graph.edges);
        for &edge in &graph.edges {
            edges[counts[edge.label as usize]] = edge;
            counts[edge.label as usize] += 1;
        }

        counts.clear();
        counts.resize(graph.size, 0);
        means.clear();
        for run in runs.iter().map(|(_, run)| &edges[run.clone()]) {
            run.iter().for_each(|edge| counts[edge.tail as usize] += 1);
            means.extend(run.iter().map(|edge| T::of(counts[edge.tail as usize] as f64).recip()));
            run.iter().for_each(|edge| counts[edge.tail as usize] = 0);
        }
    }
}

pub(super) struct Rgcn<T> {
    layers: Vec<RgcnLayer<T>>,
    relations: usize,
    /// The rows of one `W_r`.
    side: usize,
    sorted: Sorted<T>,
    x: Matrix<T>,
    messages: Matrix<T>,
    dsenders: Matrix<T>,
    dweight: Matrix<T>,
}

impl<T: Real> Rgcn<T> {
    pub fn new(layout: &mut Layout, Architecture { width, depth, .. }: Architecture, tables: Tables) -> Self {
        let (features, relations) = (Axis::features(width), tables.relation_rows());
        let spread = (2.0 / (width * (width + BASES)) as f64).sqrt();
        let layers = (0..depth).map(|i| {
            let [input, senders, weights] = Default::default();
            RgcnLayer {
                bases: layout.add(&format!("layer{i}.bases"), features.times(BASES), features, Init::Normal(spread)),
                shares: layout.add(
                    &format!("layer{i}.comp"),
                    Axis::Plain(relations),
                    Axis::Plain(BASES),
                    Init::XavierUniform,
                ),
                root: Linear::new(layout, &format!("layer{i}.root"), [features; 2], Init::XavierNormal),
                activation: Activation::new(Function::Silu),
                input,
                senders,
                weights,
            }
        });
        let [x, messages, dsenders, dweight] = Default::default();
        let side = features.stored();
        Self { layers: layers.collect(), relations, side, sorted: Sorted::default(), x, messages, dsenders, dweight }
    }
}

impl<T: Real> NodeEncoder<T> for Rgcn<T> {
    fn prepare(&mut self, graph: &Graph) {
        self.sorted.sort(graph, self.relations);
    }

    fn forward(&mut self, Input { graph, params, entities, .. }: Input<'_, T>, pass: Pass) -> View<'_, T> {
        let (Sorted { edges, means, runs, .. }, planes, side) = (&self.sorted, entities.planes(), self.side);
        gather(self.x.shaped(graph.size, planes), params.get(entities), graph.nodes.iter().copied());
        for layer in &mut self.layers {
            std::mem::swap(&mut layer.input, &mut self.x);
            gather(layer.senders.shaped(edges.len(), planes), layer.input.view(), edges.iter().map(|e| e.head));
            let mut weights = layer.weights.shaped(runs.len() * side, planes);
            let mut messages = self.messages.shaped(edges.len(), planes);
            for (i, (r, run)) in runs.iter().cloned().enumerate() {
                let mut weight = weights.lend().only_rows(i * side..(i + 1) * side);
                mix(weight.lend(), params.get(layer.bases), params.get(layer.shares).only_rows(r..r + 1));
                let senders = layer.senders.view().only_rows(run.clone());
                product(messages.lend().only_rows(run), senders, weight.view(), Start::Zero);
            }
            layer.root.forward(params, layer.input.view(), &mut self.x);
            let links = edges.iter().zip(means).zip(0..).map(|((e, &mean), row)| (e.tail, row, mean));
            accumulate_scaled(self.x.view_mut(), messages.view(), links);
            layer.activation.forward(self.x.view_mut(), pass == Pass::Train);
        }
        self.x.view()
    }

    fn backward(
        &mut self,
        Input { graph, params, entities, .. }: Input<'_, T>,
        grads: &mut Params<T>,
        d: &mut Matrix<T>,
    ) {
        let (Sorted { edges, means, runs, .. }, planes, side) = (&self.sorted, entities.planes(), self.side);
        for layer in self.layers.iter().rev() {
            layer.activation.backward(d.view_mut());
            let links = edges.iter().zip(means).zip(0..).map(|((e, &mean), row)| (row, e.tail, mean));
            accumulate_scaled(self.messages.zeroed(edges.len(), planes), d.view(), links);
            let mut dsenders = self.dsenders.zeroed(edges.len(), planes);
            for (i, (r, run)) in runs.iter().cloned().enumerate() {
                let [senders, dmessages] =
                    [&layer.senders, &self.messages].map(|all| all.view().only_rows(run.clone()));
                let weight = layer.weights.view().only_rows(i * side..(i + 1) * side);
                let mut dweight = self.dweight.zeroed_like(weight);
                product_backward(dsenders.lend().only_rows(run), dweight.lend(), senders, weight, dmessages);
                let (shares, mut dshares) = (params.get(layer.shares).only_rows(r..r + 1), [T::zero(); BASES]);
                mix_backward(grads.get_mut(layer.bases), &mut dshares, params.get(layer.bases), shares, dweight.view());
                let mut all = grads.get_mut(layer.shares);
                (0..BASES).for_each(|b| *all.at(r, b) += dshares[b]);
            }
            let mut dinput = self.x.zeroed_like(d.view());
            layer.root.backward(params, grads, layer.input.view(), d.view(), dinput.lend());
            accumulate(dinput, dsenders.view(), edges.iter().map(|e| e.head).zip(0..));
            std::mem::swap(d, &mut self.x);
        }
        accumulate(grads.get_mut(entities), d.view(), graph.nodes.iter().copied().zip(0..));
    }
}
