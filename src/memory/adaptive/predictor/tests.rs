use super::softmax_gradient;
use crate::memory::adaptive::model::tests::assert_loss_gradient;

#[test]
fn the_loss_of_a_ranking_passes_a_gradient_check() {
    assert_loss_gradient("ranking", |values| {
        let mut gradients = values.to_vec();
        softmax_gradient(&mut gradients, 1);
        (-libm::log(values[1] / values.iter().sum::<f64>()), gradients)
    });
}
