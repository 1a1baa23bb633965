//! Two-head self-attention over one sequence, and attention pooling.
//!
//! Self-attention puts sixteen queries along the lanes. The softmax over keys is then lanewise,
//! with no horizontal sums, and a head's eight features per plane waste no lanes.

use std::f64::consts::LOG2_E;

use crate::memory::nn::lanes::Lanes;
use crate::memory::nn::level::kernel;
use crate::memory::nn::matrix::{Block, LANES};
use crate::nn::{Matrix, Real, View, ViewMut};

/// The features of one head in one plane.
const HALF: usize = LANES / 2;

kernel! {
    /// Transposes each run of sixteen rows, multiplied by `scale`. Rows past the end of `x` are zero.
    fn transpose_runs(l, out: ViewMut<'_, T>, x: View<'_, T>, scale: f64) {
        for p in 0..x.planes() {
            for (out, run) in out.plane(p).chunks_mut(LANES).zip(x.plane(p).chunks(LANES)) {
                for (out, row) in out.iter_mut().zip(l.load_transposed(run)) {
                    *out = l.block(row * l.of(scale));
                }
            }
        }
    }
}

/// Without AVX-512, the registers hold only this many sums beside their operands. Each sum has the same order either way.
const FEW_SUMS: usize = 4;

/// [`dots`] for one plane, `R` rows at a time. It returns the rows left over.
#[inline(always)]
fn dot_rows<'o, 'r, T: Real, L: Lanes<T>, const R: usize>(
    l: L,
    (out, rows): (&'o mut [Block<T>], &'r [Block<T>]),
    queries: &[Block<T>; HALF],
    at: usize,
    is_first: bool,
) -> (&'o mut [Block<T>], &'r [Block<T>]) {
    let (outs, out_rest) = out.as_chunks_mut::<R>();
    let (runs, rest) = rows.as_chunks::<R>();
    for (out, rows) in outs.iter_mut().zip(runs) {
        let mut sums = [l.of(0.0); R];
        for r in 0..R {
            sums[r] = l.load(&queries[0]) * l.splat(rows[r].0[at & HALF]);
        }
        for (f, query) in queries.iter().enumerate().skip(1) {
            for r in 0..R {
                sums[r] = l.mul_add(l.load(query), l.splat(rows[r].0[(at & HALF) + f]), sums[r]);
            }
        }
        for r in 0..R {
            out[r] = l.block(if is_first { sums[r] } else { sums[r] + l.load(&out[r]) });
        }
    }
    (out_rest, rest)
}

/// `out[j] = Σ_f queries[f] rows[j][f]` over one head's features, in all planes. `at` is where the
/// head's features begin in the transposed `queries`.
#[inline(always)]
fn dots<T: Real, L: Lanes<T>>(l: L, out: &mut [Block<T>], queries: View<'_, T>, at: usize, rows: View<'_, T>) {
    for p in 0..rows.planes() {
        let queries = &queries.plane(p)[at..].as_chunks::<HALF>().0[0];
        let rest = dot_rows::<T, L, FEW_SUMS>(l, (&mut out[..rows.rows()], rows.plane(p)), queries, at, p == 0);
        dot_rows::<T, L, 1>(l, rest, queries, at, p == 0);
    }
}

/// [`blend`] for one plane, `F` features at a time.
#[inline(always)]
fn blend_features<T: Real, L: Lanes<T>, const F: usize>(
    l: L,
    out: &mut [Block<T>],
    at: usize,
    weights: &[Block<T>],
    rows: &[Block<T>],
    scale: L::V,
) {
    for (part, out) in out[at..][..HALF].as_chunks_mut::<F>().0.iter_mut().enumerate() {
        let mut sums = [l.of(0.0); F];
        for (weight, row) in weights.iter().zip(rows) {
            for (sum, &x) in sums.iter_mut().zip(&row.0[(at & HALF) + part * F..][..F]) {
                *sum = l.mul_add(l.load(weight), l.splat(x), *sum);
            }
        }
        for (out, sum) in out.iter_mut().zip(sums) {
            *out = l.block(sum * scale);
        }
    }
}

/// `out[at + f] = scale Σ_j weights[j] rows[j][f]` over one head's features, in all planes.
#[inline(always)]
fn blend<T: Real, L: Lanes<T>>(
    l: L,
    out: &mut ViewMut<'_, T>,
    at: usize,
    weights: &[Block<T>],
    rows: View<'_, T>,
    scale: L::V,
) {
    for p in 0..rows.planes() {
        if l.is_roomy() {
            blend_features::<T, L, HALF>(l, out.plane(p), at, weights, rows.plane(p), scale);
        } else {
            blend_features::<T, L, FEW_SUMS>(l, out.plane(p), at, weights, rows.plane(p), scale);
        }
    }
}

/// The lanewise maximum, in two chains so that their latencies overlap.
#[inline(always)]
fn highest<T: Real, L: Lanes<T>>(l: L, blocks: &[Block<T>]) -> L::V {
    let mut tops = [l.load(&blocks[blocks.len() - 1]); 2];
    for [even, odd] in blocks.as_chunks::<2>().0 {
        tops = [l.max(tops[0], l.load(even)), l.max(tops[1], l.load(odd))];
    }
    l.max(tops[0], tops[1])
}

kernel! {
    /// Plane `2 · run + head` of `weights` gets the unnormalised softmax of that run of queries
    /// over the keys, and the same row of `inverses` gets 1 / its sum. If `weights` has one plane,
    /// all runs share it. `out` and `queries` are transposed.
    fn attend(l, out: ViewMut<'_, T>, tape: [ViewMut<'_, T>; 2], queries: View<'_, T>, keys: View<'_, T>, values: View<'_, T>) {
        let [mut weights, mut inverses] = tape;
        for (part, inverse) in inverses.plane(0).iter_mut().enumerate() {
            let weights = weights.plane(part.min(weights.planes() - 1));
            dots(l, weights, queries, part * HALF, keys);
            let (top, mut sum) = (highest(l, weights), l.of(0.0));
            for weight in weights.iter_mut() {
                let power = l.exp2(l.load(weight) - top);
                (*weight, sum) = (l.block(power), sum + power);
            }
            *inverse = l.block(l.of(1.0) / sum);
            blend(l, &mut out, part * HALF, weights, values, l.load(inverse));
        }
    }
}

kernel! {
    /// The pass over queries. It divides the transposed `dout` by the softmax sums, in place, and
    /// fills `dscores` and the transposed `dqueries`. `forward` is `[weights, inverses, out]`.
    fn queries_backward(l, d: [ViewMut<'_, T>; 3], forward: [View<'_, T>; 3], keys: View<'_, T>, values: View<'_, T>) {
        let ([mut dout, mut dscores, mut dqueries], [weights, inverses, out]) = (d, forward);
        for (part, inverse) in inverses.plane(0).iter().enumerate() {
            let (at, mut expected) = (part * HALF, l.of(0.0));
            for p in 0..out.planes() {
                for (dout, out) in dout.plane(p)[at..][..HALF].iter_mut().zip(&out.plane(p)[at..]) {
                    *dout = l.block(l.load(dout) * l.load(inverse));
                    expected = l.mul_add(l.load(dout), l.load(out), expected);
                }
            }
            let dscores = dscores.plane(part);
            dots(l, dscores, dout.view(), at, values);
            for (dscore, weight) in dscores.iter_mut().zip(weights.plane(part)) {
                *dscore = l.block(l.load(weight) * (l.load(dscore) - expected));
            }
            blend(l, &mut dqueries, at, dscores, keys, l.of(1.0));
        }
    }
}

/// The sum of each row's lanes, in the lane of that row's number. Each perfect shuffle halves the rows.
#[inline(always)]
fn totals<T: Real, L: Lanes<T>>(l: L, mut rows: [L::V; LANES]) -> L::V {
    for half in 0..4 {
        let count = 8 >> half;
        for i in 0..8 {
            if i < count {
                let [low, high] = l.zip(rows[i], rows[i + count]);
                rows[i] = low + high;
            }
        }
    }
    rows[0]
}

/// `Σ_i weights[i][j] x[i][f]` over all queries i, for one head's features f: those of the first of two
/// keys j, then those of the second.
#[inline(always)]
fn two_keys<T: Real, L: Lanes<T>>(l: L, weights: View<'_, T>, x: &[Block<T>], keys: [usize; 2], head: usize) -> L::V {
    let mut sums = [l.of(0.0); LANES];
    for (run, halves) in x.as_chunks::<HALF>().0.as_chunks::<2>().0.iter().enumerate() {
        let part = 2 * run + head;
        let (first, second) = (l.load(weights.block(keys[0], part)), l.load(weights.block(keys[1], part)));
        for (f, x) in halves[head].iter().enumerate() {
            sums[f] = l.mul_add(first, l.load(x), sums[f]);
            sums[HALF + f] = l.mul_add(second, l.load(x), sums[HALF + f]);
        }
    }
    totals(l, sums)
}

kernel! {
    /// The pass over keys: `out[j][f] = scale Σ_i weights[i][j] x[i][f]` over all queries i, with `x`
    /// transposed and each head's weights for that head's features.
    fn keys_backward(l, out: ViewMut<'_, T>, weights: View<'_, T>, x: View<'_, T>, scale: f64) {
        for p in 0..x.planes() {
            let out = out.plane(p);
            for first in (0..out.len()).step_by(2) {
                let keys = [first, (first + 1).min(out.len() - 1)];
                let rows = l.halves(two_keys(l, weights, x.plane(p), keys, 0), two_keys(l, weights, x.plane(p), keys, 1));
                out[keys[0]] = l.block(rows[0] * l.of(scale));
                out[keys[1]] = l.block(rows[1] * l.of(scale));
            }
        }
    }
}

/// `softmax(Q Kᵀ / √(d/2)) V` for two heads, on the first and second half of the features.
#[derive(Clone, Debug, Default)]
pub struct SelfAttention<T> {
    scale: f64,
    /// Transposed, and scaled so that the softmax is in powers of 2.
    queries: Matrix<T>,
    weights: Matrix<T>,
    inverses: Matrix<T>,
    /// Transposed, as are `dout` and `dqueries`.
    out: Matrix<T>,
    dout: Matrix<T>,
    dscores: Matrix<T>,
    dqueries: Matrix<T>,
}

fn thirds<T: Real>(qkv: View<'_, T>) -> [View<'_, T>; 3] {
    let planes = qkv.planes() / 3;
    [0, 1, 2].map(|part| qkv.only_planes(part * planes..(part + 1) * planes))
}

impl<T: Real> SelfAttention<T> {
    /// Attention over `width` features.
    pub fn new(width: usize) -> Self {
        Self { scale: 1.0 / (width as f64 / 2.0).sqrt(), ..Self::default() }
    }

    /// `qkv` is `[n, 3d]` and `y` becomes `[n, d]`. With `taped`, a backward pass may follow.
    pub fn forward(&mut self, qkv: View<'_, T>, y: &mut Matrix<T>, taped: bool) {
        let [queries, keys, values] = thirds(qkv);
        let (rows, padded, planes) = (qkv.rows(), qkv.rows().next_multiple_of(LANES), keys.planes());
        transpose_runs(self.queries.shaped(padded, planes), queries, self.scale * LOG2_E);
        let parts = padded / HALF;
        let tape = [self.weights.shaped(rows, if taped { parts } else { 1 }), self.inverses.shaped(parts, 1)];
        attend(self.out.shaped(padded, planes), tape, self.queries.view(), keys, values);
        transpose_runs(y.shaped(rows, planes), self.out.view(), 1.0);
    }

    /// Gives `dqkv` the shape of `qkv` and fills it with its gradient.
    pub fn backward(&mut self, qkv: View<'_, T>, dy: View<'_, T>, dqkv: &mut Matrix<T>) {
        let [_, keys, values] = thirds(qkv);
        let (rows, padded, planes) = (qkv.rows(), self.out.view().rows(), keys.planes());
        transpose_runs(self.dout.shaped(padded, planes), dy, 1.0);
        let d = [self.dout.view_mut(), self.dscores.shaped(rows, padded / HALF), self.dqueries.shaped(padded, planes)];
        queries_backward(d, [self.weights.view(), self.inverses.view(), self.out.view()], keys, values);
        let mut dqkv = dqkv.shaped(rows, 3 * planes);
        transpose_runs(dqkv.lend().only_planes(0..planes), self.dqueries.view(), self.scale);
        keys_backward(
            dqkv.lend().only_planes(planes..2 * planes),
            self.dscores.view(),
            self.queries.view(),
            1.0 / LOG2_E,
        );
        keys_backward(dqkv.only_planes(2 * planes..3 * planes), self.weights.view(), self.dout.view(), 1.0);
    }
}

#[inline(always)]
fn dot<T: Real, L: Lanes<T>>(l: L, a: View<'_, T>, i: usize, b: View<'_, T>, j: usize) -> T {
    let mut sum = l.of(0.0);
    for p in 0..a.planes() {
        sum = l.mul_add(l.load(a.block(i, p)), l.load(b.block(j, p)), sum);
    }
    l.sum(sum)
}

kernel! {
    /// Row b of `shares` becomes `softmax_t(x[t · batch + b] · queries[b])`, over that sequence's length.
    fn pooling_shares(l, shares: ViewMut<'_, T>, x: View<'_, T>, queries: View<'_, T>, lengths: &[usize]) {
        for (b, &length) in lengths.iter().enumerate() {
            let mut top = T::neg_infinity();
            for t in 0..length {
                *shares.at(b, t) = dot(l, x, t * lengths.len() + b, queries, b);
                top = top.max(*shares.at(b, t));
            }
            for t in length..length.next_multiple_of(LANES) {
                *shares.at(b, t) = top;
            }
            for p in 0..length.div_ceil(LANES) {
                *shares.block(b, p) = l.block(l.exp2((l.load(shares.block(b, p)) - l.splat(top)) * l.of(LOG2_E)));
            }
            let total = (0..length).fold(T::zero(), |total, t| total + *shares.at(b, t));
            for p in 0..length.div_ceil(LANES) {
                *shares.block(b, p) = l.block(l.load(shares.block(b, p)) / l.splat(total));
            }
        }
    }
}

kernel! {
    fn pool(l, out: ViewMut<'_, T>, x: View<'_, T>, shares: View<'_, T>, lengths: &[usize]) {
        for (b, &length) in lengths.iter().enumerate() {
            for p in 0..x.planes() {
                let mut sum = l.of(0.0);
                for t in 0..length {
                    sum = sum + l.splat(shares.at(b, t)) * l.load(x.block(t * lengths.len() + b, p));
                }
                *out.block(b, p) = l.block(sum);
            }
        }
    }
}

kernel! {
    /// `d` is `[dx, dqueries]` and `forward` is `[x, queries, shares, out]`.
    fn pool_backward(l, d: [ViewMut<'_, T>; 2], forward: [View<'_, T>; 4], dout: View<'_, T>, lengths: &[usize]) {
        let ([mut dx, mut dqueries], [x, queries, shares, out]) = (d, forward);
        for (b, &length) in lengths.iter().enumerate() {
            let expected = dot(l, out, b, dout, b);
            for t in 0..length {
                let (row, share) = (t * lengths.len() + b, shares.at(b, t));
                let dscore = l.splat(share * (dot(l, x, row, dout, b) - expected));
                for p in 0..x.planes() {
                    let direct = l.splat(share) * l.load(dout.block(b, p));
                    l.add_to(dx.block(row, p), l.mul_add(dscore, l.load(queries.block(b, p)), direct));
                    l.add_to(dqueries.block(b, p), dscore * l.load(x.block(row, p)));
                }
            }
        }
    }
}

/// `c = Σ softmax_t(x_t · u) x_t` for each sequence of a batch. Row `t · batch + b` of x is step t of
/// sequence b.
#[derive(Clone, Debug, Default)]
pub struct Pooling<T> {
    shares: Matrix<T>,
    out: Matrix<T>,
}

impl<T: Real> Pooling<T> {
    /// Pools the first `lengths[b]` steps of each sequence with its row of `queries`.
    pub fn forward(&mut self, x: View<'_, T>, queries: View<'_, T>, lengths: &[usize]) {
        let batch = lengths.len();
        pooling_shares(self.shares.shaped(batch, (x.rows() / batch).div_ceil(LANES)), x, queries, lengths);
        pool(self.out.shaped(batch, x.planes()), x, self.shares.view(), lengths);
    }

    /// The output of the last forward pass, a row for each sequence.
    pub fn output(&self) -> View<'_, T> {
        self.out.view()
    }

    /// Adds the gradients of `[x, queries]` to `d`.
    pub fn backward(
        &self,
        [x, queries]: [View<'_, T>; 2],
        lengths: &[usize],
        dout: View<'_, T>,
        d: [ViewMut<'_, T>; 2],
    ) {
        pool_backward(d, [x, queries, self.shares.view(), self.out.view()], dout, lengths);
    }
}
