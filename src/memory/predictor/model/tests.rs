use super::*;
use crate::nn::tests::assert_gradient;

/// Checks a loss, which is given the values of three descriptions and returns itself and its gradient by their logarithms.
pub fn assert_loss_gradient(name: &str, loss: impl Fn(&[f64]) -> (f64, Vec<f64>)) {
    let model =
        ValueModel::<f64, 3>::new(ModelDesign { name: "test", sections: &[("a", 12), ("b", 9), ("c", 41)], hashed: 1 });
    let mut batch = FeatureBatch::default();
    batch.push(&[0, 12, 20, 61], [0.3, 0.0, 0.1]);
    batch.push(&[3, 12, 40, 60], [2.0, 0.5, 0.2]);
    batch.push(&[8, 9, 20, 50], [0.0, 0.05, 0.01]);
    assert_gradient(name, &model.layout, |params, grads| {
        let (mut model, mut values) = (model.clone().with_params(params.clone()), Vec::new());
        model.value(&batch, &mut values);
        let (loss, dlogs) = loss(&values);
        model.descend(&batch, &dlogs, |_, found| grads.absorb(found));
        loss
    });
}

#[test]
fn the_loss_of_counts_passes_a_gradient_check() {
    assert_loss_gradient("counts", |means| {
        let samples = || means.iter().zip([0.0, 1.0, 4.0]);
        let loss = samples().map(|(&mean, y)| (1.0 + y) * libm::log(1.0 + mean) - y * libm::log(mean)).sum();
        (loss, samples().map(|(&mean, y)| gradient(mean, y)).collect())
    });
}
