//! Batch and layer normalisation: `γ (z - μ) / √(σ² + 10⁻⁵) + β`, with the biased variance.

use crate::memory::nn::level::kernel;
use crate::nn::{Axis, Init, Layout, Matrix, Params, Real, Tensor, View, ViewMut};

const EPSILON: f64 = 1e-5;
const MOMENTUM: f64 = 0.1;

/// γ and β.
#[derive(Clone, Copy, Debug)]
struct Affine([Tensor; 2]);

impl Affine {
    fn new(layout: &mut Layout, name: &str, features: Axis) -> Self {
        Self(
            [("weight", 1.0), ("bias", 0.0)]
                .map(|(part, first)| layout.vector(&format!("{name}.{part}"), features, Init::Constant(first))),
        )
    }

    fn get<T: Real>(self, params: &Params<T>) -> [View<'_, T>; 2] {
        self.0.map(|tensor| params.get(tensor))
    }

    /// Adds `sums`, whose two rows are the gradients of γ and β, to `grads`.
    fn backward<T: Real>(self, grads: &mut Params<T>, sums: View<'_, T>) {
        (0..2).for_each(|row| crate::nn::add(grads.get_mut(self.0[row]), sums.only_rows(row..row + 1)));
    }
}

kernel! {
    /// The two rows of `sums` become `Σ dy ẑ` and `Σ dy`, over the rows.
    fn affine_sums(l, sums: ViewMut<'_, T>, dy: View<'_, T>, normal: View<'_, T>) {
        for p in 0..dy.planes() {
            let (mut scale, mut shift) = (l.of(0.0), l.of(0.0));
            for (dy, normal) in dy.plane(p).iter().zip(normal.plane(p)) {
                (scale, shift) = (scale + l.load(dy) * l.load(normal), shift + l.load(dy));
            }
            (*sums.block(0, p), *sums.block(1, p)) = (l.block(scale), l.block(shift));
        }
    }
}

kernel! {
    /// The two rows of `moments` become each column's mean and variance.
    fn column_moments(l, moments: ViewMut<'_, T>, z: View<'_, T>) {
        let share = l.of(1.0 / z.rows().max(1) as f64);
        for p in 0..z.planes() {
            let (mut sum, mut squares) = (l.of(0.0), l.of(0.0));
            for z in z.plane(p) {
                sum = sum + l.load(z);
            }
            let mean = sum * share;
            for z in z.plane(p) {
                squares = squares + (l.load(z) - mean) * (l.load(z) - mean);
            }
            (*moments.block(0, p), *moments.block(1, p)) = (l.block(mean), l.block(squares * share));
        }
    }
}

kernel! {
    fn normalise_columns(l, z: ViewMut<'_, T>, normal: ViewMut<'_, T>, moments: [View<'_, T>; 2], affine: [View<'_, T>; 2]) {
        for p in 0..z.planes() {
            let mean = l.load(moments[0].block(0, p));
            let inverse = l.of(1.0) / l.sqrt(l.load(moments[1].block(0, p)) + l.of(EPSILON));
            let (scale, shift) = (l.load(affine[0].block(0, p)), l.load(affine[1].block(0, p)));
            for (z, normal) in z.plane(p).iter_mut().zip(normal.plane(p)) {
                let value = (l.load(z) - mean) * inverse;
                (*normal, *z) = (l.block(value), l.block(l.mul_add(value, scale, shift)));
            }
        }
    }
}

kernel! {
    /// `dz = γ / σ · (dy - mean(dy) - ẑ mean(dy ẑ))`, with means over the rows.
    fn columns_backward(l, d: ViewMut<'_, T>, normal: View<'_, T>, sums: View<'_, T>, variance: View<'_, T>, scale: View<'_, T>) {
        let share = l.of(1.0 / d.rows().max(1) as f64);
        for p in 0..d.planes() {
            let factor = l.load(scale.block(0, p)) / l.sqrt(l.load(variance.block(0, p)) + l.of(EPSILON));
            let (along, mean) = (l.load(sums.block(0, p)) * share, l.load(sums.block(1, p)) * share);
            for (d, normal) in d.plane(p).iter_mut().zip(normal.plane(p)) {
                *d = l.block(factor * (l.load(d) - l.mul_add(l.load(normal), along, mean)));
            }
        }
    }
}

/// Normalises each feature over the rows, in place.
#[derive(Clone, Debug)]
pub struct BatchNorm<T> {
    features: Axis,
    affine: Affine,
    running: [Tensor; 2],
    moments: Matrix<T>,
    normal: Matrix<T>,
    sums: Matrix<T>,
}

impl<T: Real> BatchNorm<T> {
    /// Declares γ, β and the running mean and variance.
    pub fn new(layout: &mut Layout, name: &str, features: Axis) -> Self {
        let affine = Affine::new(layout, name, features);
        let running = [("running_mean", 0.0), ("running_var", 1.0)]
            .map(|(part, first)| layout.statistic(&format!("{name}.{part}"), features, first));
        let [moments, normal, sums] = Default::default();
        Self { features, affine, running, moments, normal, sums }
    }

    /// Uses the batch's moments in `training`, and the running ones otherwise.
    pub fn forward(&mut self, params: &Params<T>, z: ViewMut<'_, T>, training: bool) {
        let moments = if training {
            column_moments(self.moments.shaped(2, z.planes()), z.view());
            [0, 1].map(|row| self.moments.view().only_rows(row..row + 1))
        } else {
            self.running.map(|tensor| params.get(tensor))
        };
        let normal = self.normal.shaped(z.rows(), z.planes());
        normalise_columns(z, normal, moments, self.affine.get(params));
    }

    /// Moves the running moments toward those of the last training pass.
    pub fn track(&self, params: &mut Params<T>) {
        let rows = self.normal.view().rows() as f64;
        for (row, correction) in [1.0, rows / (rows - 1.0).max(1.0)].into_iter().enumerate() {
            let mut running = params.get_mut(self.running[row]);
            for column in 0..self.features.stored() {
                let (old, new) = (running.at(0, column), self.moments.view().at(row, column));
                *old = T::of(1.0 - MOMENTUM) * *old + T::of(MOMENTUM * correction) * new;
            }
        }
    }

    /// Turns the output's gradient into the input's, in place, after a training pass.
    pub fn backward(&mut self, params: &Params<T>, grads: &mut Params<T>, d: ViewMut<'_, T>) {
        affine_sums(self.sums.shaped(2, d.planes()), d.view(), self.normal.view());
        self.affine.backward(grads, self.sums.view());
        let variance = self.moments.view().only_rows(1..2);
        columns_backward(d, self.normal.view(), self.sums.view(), variance, self.affine.get(params)[0]);
    }
}

kernel! {
    /// `real` has 1 in each feature's place and 0 in the padding. Each step is a loop of its own
    /// over the rows, so that the long waits of one row overlap with the next rows'.
    fn normalise_rows(
        l, z: ViewMut<'_, T>, normal: ViewMut<'_, T>, inverses: &mut [T], real: View<'_, T>, share: T, affine: [View<'_, T>; 2],
    ) {
        for (row, spread) in inverses.iter_mut().enumerate() {
            let mut sum = l.load(z.block(row, 0));
            for p in 1..z.planes() {
                sum = sum + l.load(z.block(row, p));
            }
            *spread = l.sum(sum) * share;
        }
        for (row, spread) in inverses.iter_mut().enumerate() {
            let mut squares = l.of(0.0);
            for p in 0..z.planes() {
                let centred = l.load(z.block(row, p)) - l.splat(*spread) * l.load(real.block(0, p));
                *normal.block(row, p) = l.block(centred);
                squares = l.mul_add(centred, centred, squares);
            }
            *spread = l.sum(squares) * share;
        }
        for spread in inverses.iter_mut() {
            *spread = (*spread + T::of(EPSILON)).sqrt().recip();
        }
        for p in 0..z.planes() {
            let (scale, shift) = (l.load(affine[0].block(0, p)), l.load(affine[1].block(0, p)));
            for ((z, normal), &inverse) in z.plane(p).iter_mut().zip(normal.plane(p)).zip(inverses.iter()) {
                let value = l.load(normal) * l.splat(inverse);
                (*normal, *z) = (l.block(value), l.block(l.mul_add(value, scale, shift)));
            }
        }
    }
}

kernel! {
    /// With `g = γ dy`: `dz = (g - mean(g) - ẑ mean(g ẑ)) / σ`, with means over the features.
    fn rows_backward(l, d: ViewMut<'_, T>, normal: View<'_, T>, inverses: &[T], real: View<'_, T>, share: T, scale: View<'_, T>) {
        for (row, &inverse) in inverses.iter().enumerate() {
            let (mut sum, mut along) = (l.of(0.0), l.of(0.0));
            for p in 0..d.planes() {
                let g = l.load(d.block(row, p)) * l.load(scale.block(0, p));
                (sum, along) = (sum + g, l.mul_add(g, l.load(normal.block(row, p)), along));
            }
            let (mean, along) = (l.splat(l.sum(sum) * share), l.splat(l.sum(along) * share));
            for p in 0..d.planes() {
                let g = l.load(d.block(row, p)) * l.load(scale.block(0, p));
                let removed = l.mul_add(l.load(normal.block(row, p)), along, mean * l.load(real.block(0, p)));
                *d.block(row, p) = l.block((g - removed) * l.splat(inverse));
            }
        }
    }
}

/// Normalises each row over its features, in place.
#[derive(Clone, Debug)]
pub struct LayerNorm<T> {
    affine: Affine,
    real: Matrix<T>,
    /// 1 / the number of features.
    share: T,
    normal: Matrix<T>,
    inverses: Vec<T>,
    sums: Matrix<T>,
}

impl<T: Real> LayerNorm<T> {
    /// Declares γ and β.
    pub fn new(layout: &mut Layout, name: &str, features: Axis) -> Self {
        let [mut real, normal, sums]: [Matrix<T>; 3] = Default::default();
        let mut ones = real.zeroed(1, features.planes());
        (0..features.size()).for_each(|feature| *ones.at(0, features.position(feature)) = T::one());
        let share = T::of(1.0 / features.size() as f64);
        Self { affine: Affine::new(layout, name, features), real, share, normal, inverses: Vec::new(), sums }
    }

    /// Normalises `z`.
    pub fn forward(&mut self, params: &Params<T>, z: ViewMut<'_, T>) {
        self.inverses.resize(z.rows(), T::zero());
        let normal = self.normal.shaped(z.rows(), z.planes());
        normalise_rows(z, normal, &mut self.inverses, self.real.view(), self.share, self.affine.get(params));
    }

    /// Turns the output's gradient into the input's, in place.
    pub fn backward(&mut self, params: &Params<T>, grads: &mut Params<T>, d: ViewMut<'_, T>) {
        affine_sums(self.sums.shaped(2, d.planes()), d.view(), self.normal.view());
        self.affine.backward(grads, self.sums.view());
        rows_backward(d, self.normal.view(), &self.inverses, self.real.view(), self.share, self.affine.get(params)[0]);
    }
}
