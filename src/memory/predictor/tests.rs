use super::softmax_gradient;
use crate::memory::predictor::model::tests::assert_loss_gradient;
use crate::memory::{Memory, Query};

#[test]
fn the_loss_of_a_ranking_passes_a_gradient_check() {
    assert_loss_gradient("ranking", |values| {
        let mut gradients = values.to_vec();
        softmax_gradient(&mut gradients, 1);
        (-libm::log(values[1] / values.iter().sum::<f64>()), gradients)
    });
}

#[test]
fn the_example_in_the_modules_comment_is_true() {
    let mut memory = Memory::builder(10).many(["all"]).build().unwrap();
    memory.observe([
        ("ann", "calls", "bob"),
        ("ann", "emails", "cy"),
        ("cy", "emails", "dee"),
        ("eve", "calls", "fay"),
    ]);
    let likely = memory.predict(Query::Tail("ann", "calls"), 10);
    let lines: Vec<_> = likely.iter().map(|likely| format!("{} {:.2}", likely.answer, likely.probability)).collect();
    assert_eq!(lines, ["bob 0.71", "fay 0.04", "cy 0.02", "dee 0.01"]);
}
