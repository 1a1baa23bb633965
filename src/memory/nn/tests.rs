//! The gradient check that every model takes, and the kernels against plain arithmetic.

use approx::relative_eq;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::*;

/// Values with no zeros, ones or symmetry, behind which a wrong gradient could hide.
pub(crate) fn random_params<T: Real>(layout: &Layout, seed: u64) -> Params<T> {
    let (mut tensors, mut rng) = (layout.export(&layout.zeros::<T>()), Pcg64Mcg::seed_from_u64(seed));
    for tensor in &mut tensors {
        let centre = if tensor.name.contains("norm") && !tensor.name.ends_with("bias") { 1.0 } else { 0.0 };
        tensor.values.fill_with(|| T::of(centre + f64::from(rng.random_range(-0.4f32..0.4))));
    }
    layout.import(&tensors).unwrap()
}

/// Checks `loss`, which adds its gradient to its second argument, against central differences: in
/// each tensor, along a random direction and at the largest entry.
pub(crate) fn assert_gradient(
    what: &str,
    layout: &Layout,
    mut loss: impl FnMut(&Params<f64>, &mut Params<f64>) -> f64,
) {
    const STEP: f64 = 1e-6;
    let (params, mut grads, mut rng) = (random_params(layout, 1), layout.zeros(), Pcg64Mcg::seed_from_u64(7));
    loss(&params, &mut grads);
    let (tensors, gradients) = (layout.export(&params), layout.export(&grads));
    assert_eq!(layout.import(&gradients).ok(), Some(grads), "{what}: padding got a gradient");
    assert!(gradients.iter().flat_map(|tensor| &tensor.values).any(|g| g.abs() > 1e-3), "{what}: no gradient");
    for (index, SavedTensor { name, values: gradient, .. }) in gradients.iter().enumerate() {
        let largest = (0..gradient.len()).max_by(|&a, &b| gradient[a].abs().total_cmp(&gradient[b].abs()));
        let random: Vec<f64> = gradient.iter().map(|_| rng.random_range(-1.0..1.0)).collect();
        for direction in [random, (0..gradient.len()).map(|i| f64::from(Some(i) == largest)).collect()] {
            let [above, below] = [STEP, -STEP].map(|step| {
                let mut moved = tensors.clone();
                moved[index].values.iter_mut().zip(&direction).for_each(|(value, way)| *value += step * way);
                loss(&layout.import(&moved).unwrap(), &mut layout.zeros())
            });
            let numeric = (above - below) / (2.0 * STEP);
            let analytic: f64 = gradient.iter().zip(&direction).map(|(g, way)| g * way).sum();
            assert!(
                relative_eq!(numeric, analytic, epsilon = 1e-6, max_relative = 1e-6),
                "{what}, {name}: {analytic} is not {numeric}"
            );
        }
    }
}

#[test]
fn silu_is_accurate_far_from_zero_and_lets_a_nan_through() {
    for level in SimdLevel::available() {
        for x in (-300..300).map(|i| i as f32 * 0.37).chain([-1e6, 1e6, f32::NAN]) {
            let mut y = Matrix::default();
            *y.zeroed(1, 1).at(0, 0) = x;
            level.run(|| Activation::new(Function::Silu).forward(y.view_mut(), false));
            let (ours, exact) = (y.view().at(0, 0), x / (1.0 + libm::expf(-x)));
            assert!(
                if x.is_nan() { ours.is_nan() } else { relative_eq!(ours, exact, epsilon = 1e-6, max_relative = 1e-6) },
                "{x}"
            );
        }
    }
}
