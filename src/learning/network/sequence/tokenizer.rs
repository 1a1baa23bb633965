//! From tokens to vectors. A history repeats its facts, so each distinct one is computed once.

use super::history;
use crate::fact::Part;
use crate::hash::FastMap;
use crate::nn::{Axis, Init, Layout, Linear, Matrix, Params, Real, Tensor, View, accumulate, gather};

/// The vectors of a list of tokens.
#[derive(Default)]
pub(super) struct Tokens<T> {
    /// A row for each distinct token, and each token's row there.
    pub table: Matrix<T>,
    pub rows: Vec<u32>,
    /// A row for each token.
    pub vectors: Matrix<T>,
}

/// `Linear([E_head ; R_relation ; E_tail])`, or the same without the tail.
pub(super) struct Tokenizer<T> {
    parts: Vec<(Part, Tensor)>,
    linear: Linear,
    distinct: Vec<u32>,
    row_of: FastMap<u32, u32>,
    /// The embeddings of the distinct tokens side by side, and in a backward pass those of all.
    embedded: Matrix<T>,
    all_embedded: Matrix<T>,
    pub out: Tokens<T>,
}

impl<T: Real> Tokenizer<T> {
    pub fn new(layout: &mut Layout, name: &str, features: Axis, parts: &[(Part, Tensor)]) -> Self {
        let linear = Linear::new(layout, name, [features.times(parts.len()), features], Init::XavierUniform);
        let (distinct, row_of, embedded, all_embedded, out) = Default::default();
        Self { parts: parts.to_vec(), linear, distinct, row_of, embedded, all_embedded, out }
    }

    pub fn clear(&mut self) {
        self.distinct.clear();
        self.row_of.clear();
        self.out.rows.clear();
    }

    #[inline]
    pub fn push(&mut self, token: u32) {
        self.out.rows.push(*self.row_of.entry(token).or_insert_with(|| {
            self.distinct.push(token);
            self.distinct.len() as u32 - 1
        }));
    }

    pub fn forward(&mut self, params: &Params<T>) {
        let (planes, Tokens { table, rows, vectors }) = (self.parts[0].1.planes(), &mut self.out);
        let mut embedded = self.embedded.shaped(self.distinct.len(), self.parts.len() * planes);
        for (i, &(part, embeddings)) in self.parts.iter().enumerate() {
            let names = self.distinct.iter().map(|&token| history::row(token, part));
            gather(embedded.lend().only_planes(i * planes..(i + 1) * planes), params.get(embeddings), names);
        }
        self.linear.forward(params, embedded.view(), table);
        gather(vectors.shaped(rows.len(), planes), table.view(), rows.iter().copied());
    }

    pub fn backward(&mut self, params: &Params<T>, grads: &mut Params<T>, dout: View<'_, T>, scratch: &mut Matrix<T>) {
        let (planes, rows) = (dout.planes(), self.out.rows.iter().copied());
        let mut embedded = self.all_embedded.shaped(dout.rows(), self.parts.len() * planes);
        gather(embedded.lend(), self.embedded.view(), rows.clone());
        let mut dembedded = scratch.zeroed_like(embedded.view());
        self.linear.backward(params, grads, embedded.view(), dout, dembedded.lend());
        for (i, &(part, embeddings)) in self.parts.iter().enumerate() {
            let names = rows.clone().map(|row| history::row(self.distinct[row as usize], part));
            let dpart = dembedded.view().only_planes(i * planes..(i + 1) * planes);
            accumulate(grads.get_mut(embeddings), dpart, names.zip(0..));
        }
    }
}
