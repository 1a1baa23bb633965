//! A post-norm Transformer encoder with two heads and no mask.

use super::history::WINDOW;
use super::{SequenceEncoder, Tokens};
use crate::learning::network::Architecture;
use crate::nn::{Axis, Function, Init, LayerNorm, Layout, Linear, Matrix, Mlp, Params, Real, SelfAttention, View, add};

/// One sequence's attention weights already take a quarter of a megabyte.
pub(super) const BATCH: usize = 1;

/// `x = LN1(x + out_proj(attention(in_proj x)))`, then `x = LN2(x + linear2(relu(linear1 x)))`.
struct PostNorm<T> {
    in_proj: Linear,
    attention: SelfAttention<T>,
    out_proj: Linear,
    feed_forward: Mlp<T>,
    norms: [LayerNorm<T>; 2],
    qkv: Matrix<T>,
    heads: Matrix<T>,
    middle: Matrix<T>,
}

impl<T: Real> PostNorm<T> {
    /// All layers start equal: one that has a `twin`, declared that many tensors earlier, copies it.
    fn new(layout: &mut Layout, name: &str, width: usize, twin: Option<usize>) -> Self {
        let features = Axis::features(width);
        let by_fan = |fan: usize| Init::Uniform(1.0 / (fan as f64).sqrt());
        let zero = Init::Constant(0.0);
        let [in_proj, out_proj, linear1, linear2] = [
            ("in_proj", [1, 3], Init::XavierUniform, zero),
            ("out_proj", [1, 1], by_fan(width), zero),
            ("linear1", [1, 4], by_fan(width), by_fan(width)),
            ("linear2", [4, 1], by_fan(4 * width), by_fan(4 * width)),
        ]
        .map(|(part, parts, weight, bias)| {
            let [weight, bias] = [weight, bias].map(|init| twin.map_or(init, Init::Earlier));
            Linear::with_bias(layout, &format!("{name}.{part}"), parts.map(|n| features.times(n)), weight, bias)
        });
        let norms = [1, 2].map(|i| LayerNorm::new(layout, &format!("{name}.norm{i}"), features));
        let (attention, feed_forward) = (SelfAttention::new(width), Mlp::new([linear1, linear2], Function::Relu));
        let [qkv, heads, middle] = Default::default();
        Self { in_proj, attention, out_proj, feed_forward, norms, qkv, heads, middle }
    }

    fn forward(&mut self, params: &Params<T>, x: View<'_, T>, taped: bool) {
        self.in_proj.forward(params, x, &mut self.qkv);
        self.attention.forward(self.qkv.view(), &mut self.heads, taped);
        self.out_proj.forward(params, self.heads.view(), &mut self.middle);
        add(self.middle.view_mut(), x);
        self.norms[0].forward(params, self.middle.view_mut());
        self.feed_forward.forward(params, self.middle.view(), taped);
        add(self.feed_forward.out.view_mut(), self.middle.view());
        self.norms[1].forward(params, self.feed_forward.out.view_mut());
    }

    fn output(&self) -> View<'_, T> {
        self.feed_forward.out.view()
    }

    /// Turns `d` from the gradient of the output into that of `x`.
    fn backward(
        &mut self,
        params: &Params<T>,
        grads: &mut Params<T>,
        x: View<'_, T>,
        d: &mut Matrix<T>,
        scratch: &mut [Matrix<T>; 2],
    ) {
        let [dbranch, dqkv] = scratch;
        self.norms[1].backward(params, grads, d.view_mut());
        dbranch.copy(d.view());
        self.feed_forward.backward(params, grads, self.middle.view(), dbranch.view(), d.view_mut());
        self.norms[0].backward(params, grads, d.view_mut());
        self.out_proj.backward(params, grads, self.heads.view(), d.view(), dbranch.zeroed_like(x));
        self.attention.backward(self.qkv.view(), dbranch.view(), dqkv);
        self.in_proj.backward(params, grads, x, dqkv.view(), d.view_mut());
    }
}

pub(super) struct Transformer<T> {
    layers: Vec<PostNorm<T>>,
    positions: Matrix<T>,
    placed: Matrix<T>,
    scratch: [Matrix<T>; 2],
}

impl<T: Real> Transformer<T> {
    pub fn new(layout: &mut Layout, Architecture { width, depth, .. }: Architecture) -> Self {
        let first = layout.declared();
        let layers = (0..depth).map(|i| {
            let twin = (i > 0).then_some(layout.declared() - first);
            PostNorm::new(layout, &format!("layer{i}"), width, twin)
        });
        let (features, mut positions) = (Axis::features(width), Matrix::default());
        let mut table = positions.zeroed(WINDOW, features.planes());
        for (position, feature) in ndarray::indices((WINDOW, width)) {
            let angle = position as f64 / libm::pow(10_000.0, (feature / 2 * 2) as f64 / width as f64);
            *table.at(position, features.position(feature)) =
                T::of(if feature % 2 == 0 { libm::sin(angle) } else { libm::cos(angle) });
        }
        Self { layers: layers.collect(), positions, placed: Matrix::default(), scratch: Default::default() }
    }
}

impl<T: Real> SequenceEncoder<T> for Transformer<T> {
    fn forward(&mut self, params: &Params<T>, tokens: &Tokens<T>, batch: usize, taped: bool) {
        assert_eq!(batch, 1);
        let x = tokens.vectors.view();
        add(self.placed.copy(x), self.positions.view().only_rows(0..x.rows()));
        let mut input = self.placed.view();
        for layer in &mut self.layers {
            layer.forward(params, input, taped);
            input = layer.output();
        }
    }

    fn output(&self) -> View<'_, T> {
        self.layers[self.layers.len() - 1].output()
    }

    fn backward(&mut self, params: &Params<T>, grads: &mut Params<T>, _: View<'_, T>, d: &mut Matrix<T>) {
        let mut layers = &mut self.layers[..];
        while let [below @ .., layer] = layers {
            layer.backward(
                params,
                grads,
                below.last().map_or(self.placed.view(), PostNorm::output),
                d,
                &mut self.scratch,
            );
            layers = below;
        }
    }
}
