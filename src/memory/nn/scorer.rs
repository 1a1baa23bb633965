//! The value of a bag of features: `w · silu(Σ rows of its features) + b`.

use std::ops::Range;

use super::dense::{affine, narrow_backward, sum_rows};
use super::level::kernel;
use super::{Activation, Axis, Function, Init, Layout, Matrix, Params, Real, Tensor, View, ViewMut};

/// Bags go through the backward pass this many at a time, to stay in the cache.
const CHUNK: usize = 128;

/// Lists of rows, end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bags {
    pub rows: Vec<u16>,
    pub ends: Vec<u32>,
}

impl Bags {
    pub fn clear(&mut self) {
        self.rows.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn push(&mut self, bag: &[u16]) {
        self.rows.extend_from_slice(bag);
        self.ends.push(self.rows.len() as u32);
    }

    /// Adds rows to the last bag.
    #[inline]
    pub fn extend_last(&mut self, rows: impl IntoIterator<Item = u16>) {
        self.rows.extend(rows);
        if let Some(end) = self.ends.last_mut() {
            *end = self.rows.len() as u32;
        }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u16] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.rows[start as usize..self.ends[index] as usize]
    }
}

kernel! {
    /// `out[i]` is the sum of the rows of `table` that the `i`th bag lists.
    pub fn sum_bags(l, out: ViewMut<'_, T>, table: View<'_, T>, bags: impl Iterator<Item = impl AsRef<[u16]>> + Clone) {
        for p in 0..table.planes() {
            let table = table.plane(p);
            for (out, bag) in out.plane(p).iter_mut().zip(bags.clone()) {
                let mut sum = l.of(0.0);
                for &row in bag.as_ref() {
                    sum = sum + l.load(&table[usize::from(row)]);
                }
                *out = l.block(sum);
            }
        }
    }
}

kernel! {
    /// For [`sum_bags`]: adds `dout[i]` to each row of `dtable` that the `i`th bag lists.
    pub fn sum_bags_backward(
        l, dtable: ViewMut<'_, T>, dout: View<'_, T>, bags: impl Iterator<Item = impl AsRef<[u16]>> + Clone,
    ) {
        for p in 0..dout.planes() {
            let dtable = dtable.plane(p);
            for (dout, bag) in dout.plane(p).iter().zip(bags.clone()) {
                for &row in bag.as_ref() {
                    l.add_to(&mut dtable[usize::from(row)], l.load(dout));
                }
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Scorer<T> {
    pub table: Tensor,
    /// The first row of the names.
    pub names: usize,
    /// Of the output.
    weight: Tensor,
    bias: Tensor,
    activation: Activation<T>,
    hidden: Matrix<T>,
    values: Matrix<T>,
    dhidden: Matrix<T>,
}

impl<T: Real> Scorer<T> {
    /// `sections` names each run of rows. Those from the row `names` on stand for names.
    pub fn new<'a>(
        layout: &mut Layout,
        name: &str,
        width: usize,
        sections: impl Iterator<Item = (&'a str, usize)> + Clone,
        names: usize,
    ) -> Self {
        let features = Axis::features(width);
        // Names start at zero, so that one that training never met says nothing.
        let init = Init::LeadingNormal { rows: names, std: 0.1 };
        let rows = sections.clone().map(|(_, rows)| rows).sum();
        let table = layout.add(&format!("{name}.features"), Axis::Plain(rows), features, init);
        layout.in_sections(sections);
        let weight = layout.add(&format!("{name}.out.weight"), features, Axis::Plain(1), Init::XavierNormal);
        let bias = layout.vector(&format!("{name}.out.bias"), Axis::Plain(1), Init::Constant(0.0));
        let [hidden, values, dhidden] = Default::default();
        Self { table, names, weight, bias, activation: Activation::new(Function::Silu), hidden, values, dhidden }
    }

    #[inline]
    fn hide(&mut self, params: &Params<T>, bags: &Bags, which: Range<usize>, taped: bool) {
        let hidden = self.hidden.shaped(which.len(), self.table.planes());
        sum_bags(hidden, params.get(self.table), which.map(|i| bags.get(i)));
        self.activation.forward(self.hidden.view_mut(), taped);
    }

    /// The value of each bag.
    #[inline]
    pub fn forward(&mut self, params: &Params<T>, bags: &Bags) -> impl Iterator<Item = T> + use<'_, T> {
        self.hide(params, bags, 0..bags.len(), false);
        affine(
            self.values.shaped(bags.len(), 1),
            self.hidden.view(),
            params.get(self.weight),
            params.get(self.bias),
            1,
        );
        let values = self.values.view();
        (0..values.rows()).map(move |row| values.at(row, 0))
    }

    /// Lets go of the buffers that a large batch took.
    pub fn release(&mut self) {
        [self.hidden, self.values, self.dhidden] = Default::default();
        self.activation = Activation::new(Function::Silu);
    }

    /// Adds to `grads` the gradient of `Σ dvalues[i] · value(bags[i])`.
    pub fn backward(&mut self, params: &Params<T>, grads: &mut Params<T>, bags: &Bags, dvalues: &[T]) {
        for (start, dvalues) in (0..).step_by(CHUNK).zip(dvalues.chunks(CHUNK)) {
            self.hide(params, bags, start..start + dvalues.len(), true);
            let mut dout = self.values.zeroed(dvalues.len(), 1);
            dvalues.iter().enumerate().for_each(|(row, &value)| *dout.at(row, 0) = value);
            let mut dhidden = self.dhidden.zeroed_like(self.hidden.view());
            let gradients = [dhidden.lend(), grads.get_mut(self.weight)];
            narrow_backward(gradients, self.hidden.view(), params.get(self.weight), dout.view(), 1);
            sum_rows(grads.get_mut(self.bias), dout.view());
            self.activation.backward(dhidden.lend());
            let bags = (start..start + dvalues.len()).map(|i| bags.get(i));
            sum_bags_backward(grads.get_mut(self.table), dhidden.view(), bags);
        }
    }
}
