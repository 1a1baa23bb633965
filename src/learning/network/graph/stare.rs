//! StarE, which also reads each fact's annotations.
//!
//! Every node has two vectors: x hears from the tails of its edges and y from the heads. They are
//! stacked, x above y. The head reads x alone, and y matters only to the batch statistics, so
//! evaluation leaves y out. They are equal at first, R is the table of relations, and ∘ is the complex product:
//!
//! ```text
//! g_e = (Σ over qualifiers (k, v) of x_v ∘ R_k) w_q
//! a_v = ⅓ [(x_v ∘ loop) w_loop + Σ over e = (v, r, t) of (x_t ∘ (0.8 R_r   + 0.2 g_e)) w_in  / √(out(v) out(t))]
//! b_v = ⅓ [(y_v ∘ loop) w_loop + Σ over e = (h, r, v) of (y_h ∘ (0.8 R_r⁻¹ + 0.2 g_e)) w_out / √(in(v) in(h))]
//! x′ = silu(tanh(BN(a)))    y′ = silu(tanh(BN(b)))    R′ = R w_rel
//! ```
//!
//! Terms with a zero degree are left out. Batch normalisation (BN) takes its moments over a and b together.
//! Acting and the target network use the running moments.

use super::state::Graph;
use super::{Input, NodeEncoder, Tables};
use crate::learning::network::Architecture;
use crate::learning::network::q::Pass;
use crate::nn::{
    Activation, Axis, BatchNorm, Function, Init, Layout, Linear, Matrix, Params, Real, Tensor, View, accumulate,
    accumulate_scaled, add, gather, rotate, rotate_backward,
};

const RELATION_SHARE: f64 = 0.8;
const THIRD: f64 = 1.0 / 3.0;

/// An edge, as heard by one side. Its nodes are rows of the stack.
#[derive(Clone, Copy)]
struct Message<T> {
    to: u32,
    from: u32,
    edge: u32,
    relation: u32,
    weight: T,
}

/// The links of each sparse step, which the forward and backward passes share.
#[derive(Clone, Copy)]
struct Wiring<'a, T> {
    graph: &'a Graph,
    messages: &'a [Message<T>],
    sides: usize,
}

impl<T: Real> Wiring<'_, T> {
    fn qualifiers(self) -> impl Iterator<Item = ([u32; 3], T)> + Clone {
        self.graph.qualifiers.iter().map(|&link| (link, T::one()))
    }

    fn relations(self) -> impl Iterator<Item = (u32, u32, T)> + Clone {
        self.messages.iter().zip(0..).map(|(m, row)| (row, m.relation, T::of(RELATION_SHARE)))
    }

    fn contexts(self) -> impl Iterator<Item = (u32, u32, T)> + Clone {
        self.messages.iter().zip(0..).map(|(m, row)| (row, m.edge, T::of(1.0 - RELATION_SHARE)))
    }

    fn deliveries(self) -> impl Iterator<Item = ([u32; 3], T)> + Clone {
        self.messages.iter().zip(0..).map(|(m, row)| ([m.to, m.from, row], m.weight))
    }

    fn loops(self) -> impl Iterator<Item = ([u32; 3], T)> + Clone {
        (0..(self.sides * self.graph.size) as u32).map(|node| ([node, node, 0], T::of(THIRD)))
    }

    fn side(self, side: usize) -> std::ops::Range<usize> {
        side * self.graph.size..(side + 1) * self.graph.size
    }
}

fn reversed<T>((to, from, weight): (u32, u32, T)) -> (u32, u32, T) {
    (from, to, weight)
}

/// A layer's intermediate values, or their gradients.
#[derive(Default)]
struct Tape<T> {
    x: Matrix<T>,
    relations: Matrix<T>,
    /// For each edge: `Σ rot(x_v, R_k)` over its qualifiers, and that times `w_q`.
    qualifiers: Matrix<T>,
    contexts: Matrix<T>,
    /// For each message: `0.8 R_r + 0.2 g_e`.
    turns: Matrix<T>,
    inbox: Matrix<T>,
    looped: Matrix<T>,
}

struct StareLayer<T> {
    w_loop: Linear,
    /// `w_in` for x and `w_out` for y.
    w_sides: [Linear; 2],
    w_rel: Linear,
    w_q: Linear,
    loop_rel: Tensor,
    norm: BatchNorm<T>,
    activation: Activation<T>,
    tape: Tape<T>,
}

impl<T: Real> StareLayer<T> {
    fn new(layout: &mut Layout, name: &str, features: Axis) -> Self {
        let [w_loop, w_in, w_out, w_rel, w_q] = ["loop", "in", "out", "rel", "q"]
            .map(|part| Linear::unbiased(layout, &format!("{name}.w_{part}"), [features; 2], Init::XavierNormal));
        // Nothing reads `loop_ent`, but the published parameter count includes it.
        let [loop_rel, _] =
            ["rel", "ent"].map(|part| layout.vector(&format!("{name}.loop_{part}"), features, Init::XavierNormal));
        let norm = BatchNorm::new(layout, &format!("{name}.norm"), features);
        let activation = Activation::new(Function::SiluOfTanh);
        Self { w_loop, w_sides: [w_in, w_out], w_rel, w_q, loop_rel, norm, activation, tape: Tape::default() }
    }

    /// Replaces `x` and `relations` with the next layer's, up to the activation.
    fn forward(&mut self, params: &Params<T>, wiring: Wiring<'_, T>, x: &mut Matrix<T>, relations: &mut Matrix<T>) {
        let tape = &mut self.tape;
        std::mem::swap(&mut tape.x, x);
        std::mem::swap(&mut tape.relations, relations);
        let (before, table, planes) = (tape.x.view(), tape.relations.view(), self.loop_rel.planes());

        rotate(tape.qualifiers.zeroed(wiring.graph.edges.len(), planes), before, table, wiring.qualifiers());
        self.w_q.forward(params, tape.qualifiers.view(), &mut tape.contexts);
        let mut turns = tape.turns.zeroed(wiring.messages.len(), planes);
        accumulate_scaled(turns.lend(), table, wiring.relations());
        accumulate_scaled(turns.lend(), tape.contexts.view(), wiring.contexts());
        rotate(tape.inbox.zeroed_like(before), before, turns.view(), wiring.deliveries());
        rotate(tape.looped.zeroed_like(before), before, params.get(self.loop_rel), wiring.loops());

        self.w_loop.forward(params, tape.looped.view(), x);
        for side in 0..wiring.sides {
            let rows = wiring.side(side);
            self.w_sides[side].add_forward(
                params,
                tape.inbox.view().only_rows(rows.clone()),
                x.view_mut().only_rows(rows),
            );
        }
        self.norm.forward(params, x.view_mut(), wiring.sides == 2);
        self.w_rel.forward(params, table, relations);
    }

    /// From the gradients of this layer's outputs, fills `d.x` and `d.relations` with those of its inputs.
    fn backward(
        &mut self,
        params: &Params<T>,
        grads: &mut Params<T>,
        wiring: Wiring<'_, T>,
        outputs: [&mut Matrix<T>; 2],
        d: &mut Tape<T>,
    ) {
        let ([dz, dtable_out], tape) = (outputs, &self.tape);
        let (before, table) = (tape.x.view(), tape.relations.view());
        let (mut dx, mut dtable) = (d.x.zeroed_like(before), d.relations.zeroed_like(table));
        self.w_rel.backward(params, grads, table, dtable_out.view(), dtable.lend());
        self.norm.backward(params, grads, dz.view_mut());

        let mut dinbox = d.inbox.zeroed_like(before);
        for side in 0..2 {
            let [inbox, dz] = [&tape.inbox, &*dz].map(|all| all.view().only_rows(wiring.side(side)));
            self.w_sides[side].backward(params, grads, inbox, dz, dinbox.lend().only_rows(wiring.side(side)));
        }
        self.w_loop.backward(params, grads, tape.looped.view(), dz.view(), d.looped.zeroed_like(before));
        let loop_rel = params.get(self.loop_rel);
        rotate_backward([dx.lend(), grads.get_mut(self.loop_rel)], [before, loop_rel], d.looped.view(), wiring.loops());

        let turns = tape.turns.view();
        rotate_backward([dx.lend(), d.turns.zeroed_like(turns)], [before, turns], dinbox.view(), wiring.deliveries());
        accumulate_scaled(dtable.lend(), d.turns.view(), wiring.relations().map(reversed));
        accumulate_scaled(
            d.contexts.zeroed_like(tape.contexts.view()),
            d.turns.view(),
            wiring.contexts().map(reversed),
        );
        let qualifiers = tape.qualifiers.view();
        self.w_q.backward(params, grads, qualifiers, d.contexts.view(), d.qualifiers.zeroed_like(qualifiers));
        rotate_backward([dx, dtable], [before, table], d.qualifiers.view(), wiring.qualifiers());
    }
}

pub(super) struct Stare<T> {
    tables: Tables,
    layers: Vec<StareLayer<T>>,
    /// Those that x hears, then those that y hears.
    messages: Vec<Message<T>>,
    heard_by_x: usize,
    degrees: Vec<u32>,
    x: Matrix<T>,
    relations: Matrix<T>,
    d: Tape<T>,
}

impl<T: Real> Stare<T> {
    pub fn new(layout: &mut Layout, Architecture { width, depth, .. }: Architecture, tables: Tables) -> Self {
        let layers = (0..depth).map(|i| StareLayer::new(layout, &format!("layer{i}"), Axis::features(width))).collect();
        let ([x, relations], d) = (Default::default(), Tape::default());
        Self { tables, layers, messages: Vec::new(), heard_by_x: 0, degrees: Vec::new(), x, relations, d }
    }
}

impl<T: Real> NodeEncoder<T> for Stare<T> {
    fn prepare(&mut self, graph: &Graph) {
        self.messages.clear();
        for side in 0..2 {
            self.heard_by_x = self.messages.len();
            let ends = graph.edges.iter().map(|e| match side {
                0 => (e.head, e.tail, e.label),
                _ => (e.tail, e.head, self.tables.inverse(e.label)),
            });
            self.degrees.clear();
            self.degrees.resize(graph.size, 0);
            ends.clone().for_each(|(to, ..)| self.degrees[to as usize] += 1);
            let base = side * graph.size as u32;
            for ((to, from, relation), edge) in ends.zip(0..) {
                let degrees = f64::from(self.degrees[to as usize]) * f64::from(self.degrees[from as usize]);
                if degrees > 0.0 {
                    let weight = T::of(THIRD) / T::of(degrees).sqrt();
                    self.messages.push(Message { to: to + base, from: from + base, edge, relation, weight });
                }
            }
        }
    }

    fn forward(&mut self, Input { graph, params, entities, relations }: Input<'_, T>, pass: Pass) -> View<'_, T> {
        let (sides, heard) = if pass == Pass::Evaluate { (1, self.heard_by_x) } else { (2, self.messages.len()) };
        let wiring = Wiring { graph, messages: &self.messages[..heard], sides };
        let mut x = self.x.shaped(sides * graph.size, entities.planes());
        for side in 0..sides {
            gather(x.lend().only_rows(wiring.side(side)), params.get(entities), graph.nodes.iter().copied());
        }
        self.relations.copy(params.get(relations).only_rows(0..self.tables.relation_rows()));
        let last = self.layers.len() - 1;
        for (i, layer) in self.layers.iter_mut().enumerate() {
            layer.forward(params, wiring, &mut self.x, &mut self.relations);
            let read = if i == last { graph.size } else { sides * graph.size };
            layer.activation.forward(self.x.view_mut().only_rows(0..read), pass == Pass::Train);
        }
        self.x.view()
    }

    fn backward(
        &mut self,
        Input { graph, params, entities, relations }: Input<'_, T>,
        grads: &mut Params<T>,
        d: &mut Matrix<T>,
    ) {
        let wiring = Wiring { graph, messages: &self.messages, sides: 2 };
        let dtable = &mut self.relations;
        dtable.zeroed(self.tables.relation_rows(), relations.planes());
        for (i, layer) in self.layers.iter_mut().rev().enumerate() {
            layer.activation.backward(d.view_mut().only_rows(0..if i == 0 { graph.size } else { 2 * graph.size }));
            layer.backward(params, grads, wiring, [d, dtable], &mut self.d);
            std::mem::swap(d, &mut self.d.x);
            std::mem::swap(dtable, &mut self.d.relations);
        }
        for side in 0..2 {
            accumulate(
                grads.get_mut(entities),
                d.view().only_rows(wiring.side(side)),
                graph.nodes.iter().copied().zip(0..),
            );
        }
        add(grads.get_mut(relations).only_rows(0..self.tables.relation_rows()), dtable.view());
    }

    fn track(&self, params: &mut Params<T>) {
        self.layers.iter().for_each(|layer| layer.norm.track(params));
    }
}
