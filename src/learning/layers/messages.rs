//! Message passing: moving rows along lists of links, and the weights of each kind of link.
//!
//! The backward pass of a linear move is the same move with its ends swapped.

use crate::memory::nn::lanes::Lanes;
use crate::memory::nn::level::kernel;
use crate::nn::{Real, View, ViewMut};

kernel! {
    /// `out[i] = x[rows[i]]`.
    pub fn gather(_l, out: ViewMut<'_, T>, x: View<'_, T>, rows: impl Iterator<Item = u32> + Clone) {
        for p in 0..x.planes() {
            let x = x.plane(p);
            for (out, row) in out.plane(p).iter_mut().zip(rows.clone()) {
                *out = x[row as usize];
            }
        }
    }
}

kernel! {
    /// `out[to] += x[from]` for each `(to, from)`.
    pub fn accumulate(l, out: ViewMut<'_, T>, x: View<'_, T>, links: impl Iterator<Item = (u32, u32)> + Clone) {
        for p in 0..x.planes() {
            let (out, x) = (out.plane(p), x.plane(p));
            for (to, from) in links.clone() {
                l.add_to(&mut out[to as usize], l.load(&x[from as usize]));
            }
        }
    }
}

kernel! {
    /// `out[to] += weight x[from]` for each `(to, from, weight)`.
    pub fn accumulate_scaled(l, out: ViewMut<'_, T>, x: View<'_, T>, links: impl Iterator<Item = (u32, u32, T)> + Clone) {
        for p in 0..x.planes() {
            let (out, x) = (out.plane(p), x.plane(p));
            for (to, from, weight) in links.clone() {
                l.add_to(&mut out[to as usize], l.splat(weight) * l.load(&x[from as usize]));
            }
        }
    }
}

/// The complex product of `a` and `b`, or of `a` and the conjugate of `b`. The first eight lanes
/// are the real parts.
#[inline(always)]
fn complex_product<T: Real, L: Lanes<T>>(l: L, a: L::V, b: L::V, conjugate: bool) -> L::V {
    let [a_re, a_im] = l.halves(a, a);
    let [b_re, b_im] = l.halves(b, b);
    let zero = l.of(0.0);
    let turned = if conjugate { l.halves(a_im, zero - a_re) } else { l.halves(zero - a_im, a_re) };
    l.mul_add(a, b_re, turned[0] * b_im)
}

kernel! {
    /// `out[to] += weight rot(a[i], b[j])` for each `([to, i, j], weight)`; rot is the complex product.
    pub fn rotate(
        l, out: ViewMut<'_, T>, a: View<'_, T>, b: View<'_, T>, links: impl Iterator<Item = ([u32; 3], T)> + Clone,
    ) {
        for p in 0..a.planes() {
            let (out, a, b) = (out.plane(p), a.plane(p), b.plane(p));
            for ([to, i, j], weight) in links.clone() {
                let product = complex_product(l, l.load(&a[i as usize]), l.load(&b[j as usize]), false);
                l.add_to(&mut out[to as usize], l.splat(weight) * product);
            }
        }
    }
}

kernel! {
    /// For [`rotate`]: `da[i] += weight rot(dout[to], conj b[j])`, and likewise for `db[j]`.
    pub fn rotate_backward(
        l,
        d: [ViewMut<'_, T>; 2],
        inputs: [View<'_, T>; 2],
        dout: View<'_, T>,
        links: impl Iterator<Item = ([u32; 3], T)> + Clone,
    ) {
        let ([mut da, mut db], [a, b]) = (d, inputs);
        for p in 0..a.planes() {
            let (da, db, a, b, dout) = (da.plane(p), db.plane(p), a.plane(p), b.plane(p), dout.plane(p));
            for ([to, i, j], weight) in links.clone() {
                let (i, j, dout) = (i as usize, j as usize, l.splat(weight) * l.load(&dout[to as usize]));
                l.add_to(&mut da[i], complex_product(l, dout, l.load(&b[j]), true));
                l.add_to(&mut db[j], complex_product(l, dout, l.load(&a[i]), true));
            }
        }
    }
}

kernel! {
    /// `out = Σ_b shares[b] bases[b]`: `bases` stacks matrices of the shape of `out`, and `shares` is a row.
    pub fn mix(l, out: ViewMut<'_, T>, bases: View<'_, T>, shares: View<'_, T>) {
        let rows = out.rows();
        for p in 0..out.planes() {
            for (part, out) in out.plane(p).as_chunks_mut::<8>().0.iter_mut().enumerate() {
                let mut sums = [l.of(0.0); 8];
                for (b, basis) in bases.plane(p).chunks_exact(rows).enumerate() {
                    let share = l.splat(shares.at(0, b));
                    for (sum, block) in sums.iter_mut().zip(&basis[8 * part..][..8]) {
                        *sum = l.mul_add(share, l.load(block), *sum);
                    }
                }
                for (out, sum) in out.iter_mut().zip(sums) {
                    *out = l.block(sum);
                }
            }
        }
    }
}

kernel! {
    /// For [`mix`]: `dbases[b] += shares[b] dout` and `dshare[b] += ⟨dout, bases[b]⟩`.
    pub fn mix_backward(
        l, dbases: ViewMut<'_, T>, dshare: &mut [T], bases: View<'_, T>, shares: View<'_, T>, dout: View<'_, T>,
    ) {
        for p in 0..dout.planes() {
            let pairs = dbases.plane(p).chunks_exact_mut(dout.rows()).zip(bases.plane(p).chunks_exact(dout.rows()));
            for (b, (dbasis, basis)) in pairs.enumerate() {
                let (share, mut dot) = (l.splat(shares.at(0, b)), l.of(0.0));
                for ((dbasis, basis), dout) in dbasis.iter_mut().zip(basis).zip(dout.plane(p)) {
                    dot = l.mul_add(l.load(dout), l.load(basis), dot);
                    *dbasis = l.block(l.mul_add(share, l.load(dout), l.load(dbasis)));
                }
                dshare[b] += l.sum(dot);
            }
        }
    }
}
