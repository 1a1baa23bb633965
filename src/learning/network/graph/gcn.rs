//! GCN: `x'_v = silu(b + Σ W x_u)` over the edges `(u, ·, v)`.

use super::{Input, NodeEncoder};
use crate::learning::network::Architecture;
use crate::learning::network::q::Pass;
use crate::nn::{Activation, Axis, Function, Init, Layout, Linear, Matrix, Params, Real, View, accumulate};

struct GcnLayer<T> {
    linear: Linear,
    activation: Activation<T>,
    /// `Σ x_u` for each node: summing before the product takes one product per node, not per edge.
    inbox: Matrix<T>,
}

pub(super) struct Gcn<T> {
    layers: Vec<GcnLayer<T>>,
    x: Matrix<T>,
    dinbox: Matrix<T>,
}

impl<T: Real> Gcn<T> {
    pub fn new(layout: &mut Layout, Architecture { width, depth, .. }: Architecture) -> Self {
        let layers = (0..depth).map(|i| GcnLayer {
            linear: Linear::new(layout, &format!("layer{i}"), [Axis::features(width); 2], Init::XavierUniform),
            activation: Activation::new(Function::Silu),
            inbox: Matrix::default(),
        });
        Self { layers: layers.collect(), x: Matrix::default(), dinbox: Matrix::default() }
    }
}

impl<T: Real> NodeEncoder<T> for Gcn<T> {
    fn forward(&mut self, Input { graph, params, entities, .. }: Input<'_, T>, pass: Pass) -> View<'_, T> {
        for (i, layer) in self.layers.iter_mut().enumerate() {
            let inbox = layer.inbox.zeroed(graph.size, entities.planes());
            if i == 0 {
                accumulate(inbox, params.get(entities), graph.edges.iter().map(|e| (e.tail, e.label)));
            } else {
                accumulate(inbox, self.x.view(), graph.edges.iter().map(|e| (e.tail, e.head)));
            }
            layer.linear.forward(params, layer.inbox.view(), &mut self.x);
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
        for (i, layer) in self.layers.iter().enumerate().rev() {
            layer.activation.backward(d.view_mut());
            layer.linear.backward(params, grads, layer.inbox.view(), d.view(), self.dinbox.zeroed_like(d.view()));
            let dinbox = self.dinbox.view();
            if i == 0 {
                accumulate(grads.get_mut(entities), dinbox, graph.edges.iter().map(|e| (e.label, e.tail)));
            } else {
                accumulate(d.zeroed_like(dinbox), dinbox, graph.edges.iter().map(|e| (e.head, e.tail)));
            }
        }
    }
}
