//! One LSTM layer over a batch of sequences. Row `t · batch + b` is step t of sequence b.

use super::linear::{transpose, weights_backward};
use crate::memory::nn::dense::sum_rows;
use crate::memory::nn::level::kernel;
use crate::memory::nn::matrix::LANES;
use crate::nn::{
    Axis, Init, Layout, Matrix, Params, Real, Start, Tensor, View, ViewMut, add, gather, product, product_backward,
};

kernel! {
    /// `c = σ(f) c₀ + σ(i) tanh(g)` and `h = σ(o) tanh(c)`. The gates `[i ; f ; g ; o]` are
    /// activated in place. `cells` has the rows of c₀, then those of c.
    fn cell(l, gates: ViewMut<'_, T>, cells: ViewMut<'_, T>, h: ViewMut<'_, T>) {
        let (batch, planes) = (h.rows(), h.planes());
        for p in 0..4 * planes {
            for gate in gates.plane(p) {
                *gate = l.block(if p / planes == 2 { l.tanh(l.load(gate)) } else { l.sigmoid(l.load(gate)) });
            }
        }
        for p in 0..planes {
            let gates = gates.view();
            let (i, f) = (gates.plane(p), gates.plane(planes + p));
            let (g, o) = (gates.plane(2 * planes + p), gates.plane(3 * planes + p));
            let (before, after) = cells.plane(p).split_at_mut(batch);
            for (row, h) in h.plane(p).iter_mut().enumerate() {
                let c = l.mul_add(l.load(&f[row]), l.load(&before[row]), l.load(&i[row]) * l.load(&g[row]));
                (after[row], *h) = (l.block(c), l.block(l.load(&o[row]) * l.tanh(c)));
            }
        }
    }
}

kernel! {
    /// Turns the activated gates into the gradients of their inputs, and `dc` from the gradient of
    /// c into that of c₀.
    fn cell_backward(l, gates: ViewMut<'_, T>, cells: View<'_, T>, dh: View<'_, T>, dc: ViewMut<'_, T>) {
        let (batch, planes, one) = (dh.rows(), dh.planes(), l.of(1.0));
        for p in 0..planes {
            let at = [p, planes + p, 2 * planes + p, 3 * planes + p];
            for (row, (dh, dc)) in dh.plane(p).iter().zip(dc.plane(p)).enumerate() {
                let (i, f) = (l.load(gates.block(row, at[0])), l.load(gates.block(row, at[1])));
                let (g, o) = (l.load(gates.block(row, at[2])), l.load(gates.block(row, at[3])));
                let (dh, tanh) = (l.load(dh), l.tanh(l.load(cells.block(batch + row, p))));
                let d = l.mul_add(dh * o, one - tanh * tanh, l.load(dc));
                *gates.block(row, at[0]) = l.block(d * g * i * (one - i));
                *gates.block(row, at[1]) = l.block(d * l.load(cells.block(row, p)) * f * (one - f));
                *gates.block(row, at[2]) = l.block(d * i * (one - g * g));
                *gates.block(row, at[3]) = l.block(dh * tanh * o * (one - o));
                *dc = l.block(d * f);
            }
        }
    }
}

/// A one-way LSTM layer that starts from a zero state.
#[derive(Clone, Debug)]
pub struct Lstm<T> {
    input: Tensor,
    recurrent: Tensor,
    biases: [Tensor; 2],
    batch: usize,
    bias: Matrix<T>,
    /// The input's part of the gates, for each row of a table.
    projected: Matrix<T>,
    gates: Matrix<T>,
    /// These two begin with one batch of zeros, the state before the first step.
    cells: Matrix<T>,
    hidden: Matrix<T>,
    dc: Matrix<T>,
    /// The recurrent weights, transposed once for all steps of a backward pass.
    transposed: Matrix<T>,
}

impl<T: Real> Lstm<T> {
    /// A layer whose input and output have `width` features.
    pub fn new(layout: &mut Layout, name: &str, width: usize) -> Self {
        let (features, init) = (Axis::features(width), Init::Uniform(1.0 / (width as f64).sqrt()));
        let [input, recurrent] =
            ["ih", "hh"].map(|part| layout.add(&format!("{name}.weight_{part}"), features, features.times(4), init));
        let biases = ["ih", "hh"].map(|part| layout.vector(&format!("{name}.bias_{part}"), features.times(4), init));
        let [bias, projected, gates, cells, hidden, dc, transposed] = Default::default();
        Self { input, recurrent, biases, batch: 0, bias, projected, gates, cells, hidden, dc, transposed }
    }

    /// Runs over `x`, which holds `batch` sequences.
    pub fn forward(&mut self, params: &Params<T>, x: View<'_, T>, batch: usize) {
        self.project(params, x);
        self.recur(params, batch);
    }

    /// As [`Self::forward`] over the rows of `table` that `rows` lists, multiplying each only once.
    pub fn forward_repeats(&mut self, params: &Params<T>, table: View<'_, T>, rows: &[u32], batch: usize) {
        self.project(params, table);
        let projected = self.projected.copy(self.gates.view());
        gather(self.gates.shaped(rows.len(), projected.planes()), projected.view(), rows.iter().copied());
        self.recur(params, batch);
    }

    /// Starts the gates with the biases and the input's part.
    fn project(&mut self, params: &Params<T>, x: View<'_, T>) {
        add(self.bias.copy(params.get(self.biases[0])), params.get(self.biases[1]));
        product(self.gates.shaped(x.rows(), 4 * x.planes()), x, params.get(self.input), Start::Bias(self.bias.view()));
    }

    fn recur(&mut self, params: &Params<T>, batch: usize) {
        self.batch = batch;
        let mut gates = self.gates.view_mut();
        let (rows, planes) = (gates.rows(), gates.planes() / 4);
        let [mut cells, mut hidden] =
            [&mut self.cells, &mut self.hidden].map(|state| state.shaped(batch + rows, planes));
        for p in 0..planes {
            cells.plane(p)[..batch].fill(Default::default());
            hidden.plane(p)[..batch].fill(Default::default());
        }
        for at in (0..rows).step_by(batch) {
            let (step, both, next) = (at..at + batch, at..at + 2 * batch, at + batch..at + 2 * batch);
            let mut gates = gates.lend().only_rows(step.clone());
            product(gates.lend(), hidden.view().only_rows(step), params.get(self.recurrent), Start::Output);
            cell(gates, cells.lend().only_rows(both), hidden.lend().only_rows(next));
        }
    }

    /// The output of the last forward pass.
    pub fn output(&self) -> View<'_, T> {
        self.hidden.view().only_rows(self.batch..self.hidden.view().rows())
    }

    /// Backpropagates `dy`, which it overwrites, and adds the gradient of `x` to `dx`.
    pub fn backward(
        &mut self,
        params: &Params<T>,
        grads: &mut Params<T>,
        x: View<'_, T>,
        mut dy: ViewMut<'_, T>,
        dx: ViewMut<'_, T>,
    ) {
        let (batch, mut gates) = (self.batch, self.gates.view_mut());
        let mut dc = self.dc.zeroed(batch, x.planes());
        transpose(self.transposed.shaped(gates.planes() * LANES, x.planes()), params.get(self.recurrent));
        for at in (0..x.rows()).step_by(batch).rev() {
            let (mut gates, cells) =
                (gates.lend().only_rows(at..at + batch), self.cells.view().only_rows(at..at + 2 * batch));
            cell_backward(gates.lend(), cells, dy.view().only_rows(at..at + batch), dc.lend());
            if at > 0 {
                product(dy.lend().only_rows(at - batch..at), gates.view(), self.transposed.view(), Start::Output);
            }
        }
        weights_backward(grads.get_mut(self.recurrent), self.hidden.view().only_rows(0..x.rows()), gates.view());
        product_backward(dx, grads.get_mut(self.input), x, params.get(self.input), gates.view());
        sum_rows(self.bias.zeroed(1, gates.planes()), gates.view());
        self.biases.iter().for_each(|&bias| add(grads.get_mut(bias), self.bias.view()));
    }
}
