//! Dense products.

use super::lanes::Lanes;
use super::level::kernel;
use super::matrix::{Block, LANES};
use super::{Real, View, ViewMut};

/// What a product is added to.
#[derive(Clone, Copy)]
pub enum Start<'a, T> {
    /// Nothing: the output is overwritten.
    Zero,
    /// This row vector, in every row.
    Bias(View<'a, T>),
    /// What the output holds.
    Output,
}

/// `out = first + x w` for one 16×16 tile, `R` rows at a time; `first` defaults to `out`. Returns
/// the rows left over.
#[inline(always)]
fn tile_rows<'o, 'x, T: Real, L: Lanes<T>, const R: usize>(
    l: L,
    (out, x): (&'o mut [Block<T>], &'x [Block<T>]),
    w: &[Block<T>; LANES],
    first: Option<L::V>,
) -> (&'o mut [Block<T>], &'x [Block<T>]) {
    let ((outs, out_rest), (xs, x_rest)) = (out.as_chunks_mut::<R>(), x.as_chunks::<R>());
    for (out, x) in outs.iter_mut().zip(xs) {
        let mut sums = [first.unwrap_or(l.of(0.0)); R];
        if first.is_none() {
            for r in 0..R {
                sums[r] = l.load(&out[r]);
            }
        }
        for (k, w) in w.iter().enumerate() {
            let w = l.load(w);
            for r in 0..R {
                sums[r] = l.mul_add(l.splat(x[r].0[k]), w, sums[r]);
            }
        }
        for r in 0..R {
            out[r] = l.block(sums[r]);
        }
    }
    (out_rest, x_rest)
}

#[inline(always)]
pub(crate) fn tile<T: Real, L: Lanes<T>>(
    l: L,
    out: &mut [Block<T>],
    x: &[Block<T>],
    w: &[Block<T>; LANES],
    first: Option<L::V>,
) {
    let rest = if l.is_roomy() {
        tile_rows::<T, L, 8>(l, (out, x), w, first)
    } else {
        tile_rows::<T, L, 4>(l, (out, x), w, first)
    };
    tile_rows::<T, L, 1>(l, rest, w, first);
}

kernel! {
    /// `out = start + x w`, with `x` of `[n, i]`, `w` of `[i, o]` and `out` of `[n, o]`.
    pub fn product(l, out: ViewMut<'_, T>, x: View<'_, T>, w: View<'_, T>, start: Start<'_, T>) {
        assert!(out.rows() == x.rows() && w.rows() == x.planes() * LANES && w.planes() == out.planes());
        for o in 0..w.planes() {
            let mut first = match start {
                Start::Zero => Some(l.of(0.0)),
                Start::Bias(bias) => Some(l.load(bias.block(0, o))),
                Start::Output => None,
            };
            for (i, w) in w.plane(o).as_chunks::<LANES>().0.iter().enumerate() {
                tile(l, out.plane(o), x.plane(i), w, first.take());
            }
        }
    }
}

#[inline(always)]
pub(crate) fn transposed<T: Real, L: Lanes<T>>(l: L, tile: &[Block<T>]) -> [Block<T>; LANES] {
    let (rows, mut blocks) = (l.load_transposed(tile), [Block::default(); LANES]);
    for k in 0..LANES {
        blocks[k] = l.block(rows[k]);
    }
    blocks
}

kernel! {
    /// Adds the sum of the rows of `x` to the row vector `out`.
    pub(crate) fn sum_rows(l, out: ViewMut<'_, T>, x: View<'_, T>) {
        for p in 0..x.planes() {
            let (pairs, rest) = x.plane(p).as_chunks::<2>();
            let mut sums = [l.of(0.0), l.load(out.block(0, p))];
            for [even, odd] in pairs {
                sums = [sums[0] + l.load(even), sums[1] + l.load(odd)];
            }
            for last in rest {
                sums[0] = sums[0] + l.load(last);
            }
            *out.block(0, p) = l.block(sums[0] + sums[1]);
        }
    }
}

kernel! {
    /// `out += x`.
    pub fn add(l, out: ViewMut<'_, T>, x: View<'_, T>) {
        assert!(out.rows() == x.rows() && out.planes() == x.planes());
        for p in 0..x.planes() {
            for (out, x) in out.plane(p).iter_mut().zip(x.plane(p)) {
                l.add_to(out, l.load(x));
            }
        }
    }
}

/// A layer with no more outputs than this would leave most lanes of a tile product idle. The two
/// kernels below turn it on its side, and keep the order of every sum.
pub(crate) const NARROW: usize = 2;

kernel! {
    /// `out = bias + x w` for a `w` of few `columns`, with sixteen rows of `x` along the lanes.
    fn narrow_product(l, out: ViewMut<'_, T>, x: View<'_, T>, w: View<'_, T>, bias: View<'_, T>, columns: usize) {
        let (bias, tiles) = (bias.block(0, 0), w.plane(0).as_chunks::<LANES>().0);
        for (run, out) in out.plane(0).chunks_mut(LANES).enumerate() {
            let mut sums = [l.splat(bias.0[0]), l.splat(bias.0[1])];
            for (i, tile) in tiles.iter().enumerate() {
                let features = l.load_transposed(&x.plane(i)[run * LANES..]);
                for (column, sum) in sums.iter_mut().enumerate().take(columns) {
                    for k in 0..LANES {
                        *sum = l.mul_add(features[k], l.splat(tile[k].0[column]), *sum);
                    }
                }
            }
            let sums: [Block<T>; NARROW] = [l.block(sums[0]), l.block(sums[1])];
            for (row, out) in out.iter_mut().enumerate() {
                *out = Block::default();
                out.0[..NARROW].copy_from_slice(&[sums[0].0[row], sums[1].0[row]]);
            }
        }
    }
}

kernel! {
    /// `dx += dy wᵀ` and `dw += xᵀ dy`, with each of the few `columns` of `w` along the lanes. `d` is `[dx, dw]`.
    pub(crate) fn narrow_backward(
        l, d: [ViewMut<'_, T>; 2], x: View<'_, T>, w: View<'_, T>, dy: View<'_, T>, columns: usize,
    ) {
        let [mut dx, mut dw] = d;
        for (i, (tile, dtile)) in w.plane(0).chunks(LANES).zip(dw.plane(0).chunks_mut(LANES)).enumerate() {
            for (column, &w) in transposed(l, tile)[..columns].iter().enumerate() {
                let mut sum = l.of(0.0);
                for ((dx, x), dy) in dx.plane(i).iter_mut().zip(x.plane(i)).zip(dy.plane(0)) {
                    let dy = l.splat(dy.0[column]);
                    *dx = l.block(l.mul_add(dy, l.load(&w), l.load(dx)));
                    sum = l.mul_add(l.load(x), dy, sum);
                }
                for (dw, sum) in dtile.iter_mut().zip(l.block(sum).0) {
                    dw.0[column] += sum;
                }
            }
        }
    }
}

/// `y = x w + bias`, for a `w` with this many `columns`.
#[inline]
pub(crate) fn affine<T: Real>(y: ViewMut<'_, T>, x: View<'_, T>, w: View<'_, T>, bias: View<'_, T>, columns: usize) {
    // Turning a few rows on their side costs more than it saves.
    if columns <= NARROW && x.rows() >= LANES / 2 {
        narrow_product(y, x, w, bias, columns);
    } else {
        product(y, x, w, Start::Bias(bias));
    }
}
