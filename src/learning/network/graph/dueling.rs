//! Dueling head (paper §3.2): `Q = V(z) + A(z) - mean A(z)`.

use crate::learning::network::q::Pass;
use crate::nn::{Axis, Init, Layout, Matrix, Mlp, Params, Real, View, ViewMut};

pub(super) struct Dueling<T> {
    advantage: Mlp<T>,
    value: Mlp<T>,
    dadvantage: Matrix<T>,
    dvalue: Matrix<T>,
}

impl<T: Real> Dueling<T> {
    pub fn new(layout: &mut Layout, features: Axis) -> Self {
        let [advantage, value] = [("advantage", 2), ("value", 1)].map(|(name, outputs)| {
            Mlp::silu(layout, name, [features.times(2), features, Axis::Plain(outputs)], Init::XavierNormal)
        });
        Self { advantage, value, dadvantage: Matrix::default(), dvalue: Matrix::default() }
    }

    /// `items` is `[n, 2d]`; `q` becomes `[n, 2]`, keep then drop.
    pub fn forward(&mut self, params: &Params<T>, items: View<'_, T>, pass: Pass, q: &mut Vec<T>) {
        // V is the same for both actions, so it cannot change which is best.
        let valued = pass != Pass::Select;
        self.advantage.forward(params, items, pass == Pass::Train);
        if valued {
            self.value.forward(params, items, pass == Pass::Train);
        }
        let (advantage, value) = (self.advantage.out.view(), self.value.out.view());
        q.resize(2 * items.rows(), T::zero());
        for (row, q) in q.as_chunks_mut().0.iter_mut().enumerate() {
            let lead = (advantage.at(row, 0) - advantage.at(row, 1)) * T::of(0.5);
            let value = if valued { value.at(row, 0) } else { T::zero() };
            *q = [value + lead, value - lead];
        }
    }

    pub fn backward(
        &mut self,
        params: &Params<T>,
        grads: &mut Params<T>,
        items: View<'_, T>,
        dq: &[T],
        mut ditems: ViewMut<'_, T>,
    ) {
        let (mut dadvantage, mut dvalue) =
            (self.dadvantage.zeroed(items.rows(), 1), self.dvalue.zeroed(items.rows(), 1));
        for (row, &[keep, drop]) in dq.as_chunks().0.iter().enumerate() {
            *dadvantage.at(row, 0) = (keep - drop) * T::of(0.5);
            *dadvantage.at(row, 1) = (drop - keep) * T::of(0.5);
            *dvalue.at(row, 0) = keep + drop;
        }
        self.advantage.backward(params, grads, items, dadvantage.view(), ditems.lend());
        self.value.backward(params, grads, items, dvalue.view(), ditems);
    }
}
