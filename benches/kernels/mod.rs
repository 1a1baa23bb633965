//! Each kernel, or the layer that wraps it, on 128 rows of 16 features at each SIMD level.

use kg_memory::nn::{
    self, Activation, Adam, Axis, BatchNorm, Function, Init, LayerNorm, Layout, Lstm, Matrix, Pooling, SelfAttention,
    SimdLevel, Start,
};
use rand::SeedableRng;

use crate::common::{best, time};

const ROWS: usize = 128;

fn row(name: &str, mut work: impl FnMut()) {
    let cells: String =
        SimdLevel::available().iter().map(|level| format!(" {} |", time(level.run(|| best(&mut work))))).collect();
    println!("| {name} |{cells}");
}

pub fn table() {
    let titles: Vec<String> = SimdLevel::available().iter().map(|level| format!(" {level} |")).collect();
    println!("\n| Kernel, {ROWS} rows |{}\n|---|{}", titles.concat(), "---|".repeat(titles.len()));
    let (mut layout, features, init) = (Layout::default(), Axis::features(16), Init::Uniform(1.0));
    let [x, qkv] = [1, 3].map(|parts| layout.add("x", Axis::Plain(ROWS), features.times(parts), init));
    let (mut batch_norm, mut layer_norm) =
        (BatchNorm::new(&mut layout, "a", features), LayerNorm::new(&mut layout, "b", features));
    let (mut lstm, mut attention, mut pooling) =
        (Lstm::new(&mut layout, "c", 16), SelfAttention::new(16), Pooling::default());
    let (params, mut grads) = (layout.initial::<f32>(&mut rand_pcg::Pcg64Mcg::seed_from_u64(0)), layout.zeros());
    let (x, qkv) = (params.get(x), params.get(qkv));
    let (w, first, links) =
        (x.only_rows(0..16), x.only_rows(0..1), (0..ROWS as u32).map(|i| (i * 37 % ROWS as u32, i)));
    let turns = links.clone().map(|(to, from)| ([to, from, to], 0.5));
    let [mut y, mut a, mut b]: [Matrix<f32>; 3] = Default::default();

    row("product with a 16×16 tile", || nn::product(y.shaped(ROWS, 1), x, w, Start::Zero));
    row("its backward pass", || nn::product_backward(a.zeroed_like(x), b.zeroed_like(w), x, w, x));
    row("add", || nn::add(y.copy(x), x));
    row("scale", || nn::scale(y.copy(x), 0.5));
    row("gather", || nn::gather(y.shaped(ROWS, 1), x, links.clone().map(|(row, _)| row)));
    row("accumulate", || nn::accumulate(y.zeroed_like(x), x, links.clone()));
    row("accumulate, scaled", || {
        nn::accumulate_scaled(y.zeroed_like(x), x, links.clone().map(|(to, from)| (to, from, 0.5)))
    });
    let bags: Vec<[u16; 16]> =
        (0..ROWS as u16).map(|i| std::array::from_fn(|j| (i * 7 + j as u16 * 11) % ROWS as u16)).collect();
    row("sum bags of 16", || nn::sum_bags(y.shaped(ROWS, 1), x, bags.iter()));
    row("its backward pass", || nn::sum_bags_backward(y.zeroed_like(x), x, bags.iter()));
    row("rotate", || nn::rotate(y.zeroed_like(x), x, x, turns.clone()));
    row("its backward pass", || nn::rotate_backward([a.zeroed_like(x), b.zeroed_like(x)], [x, x], x, turns.clone()));
    row("mix 8 bases", || nn::mix(y.shaped(16, 1), x, first));
    row("its backward pass", || nn::mix_backward(a.zeroed_like(x), &mut [0.0; 8], x, first, w));
    for function in [Function::Silu, Function::Relu, Function::SiluOfTanh] {
        let mut activation = Activation::new(function);
        row(&format!("{function:?}, both passes"), || {
            activation.forward(y.copy(x), true);
            activation.backward(y.view_mut());
        });
    }
    row("batch norm, both passes", || {
        batch_norm.forward(&params, y.copy(x), true);
        batch_norm.backward(&params, &mut grads, y.copy(x));
    });
    row("layer norm, both passes", || {
        layer_norm.forward(&params, y.copy(x));
        layer_norm.backward(&params, &mut grads, y.copy(x));
    });
    row("LSTM over 8 sequences, both passes", || {
        lstm.forward(&params, x, 8);
        lstm.backward(&params, &mut grads, x, y.copy(x), a.zeroed_like(x));
    });
    row("self-attention", || attention.forward(qkv, &mut y, true));
    row("its backward pass", || attention.backward(qkv, x, &mut a));
    row("pooling, both passes", || {
        pooling.forward(x, first, &[ROWS]);
        pooling.backward([x, first], &[ROWS], first, [a.zeroed_like(x), b.zeroed_like(first)]);
    });
    let (mut adam, mut weights) = (Adam::new(&layout), params.clone());
    row(&format!("clip and Adam, {} parameters", layout.parameters()), || {
        adam.step(&mut weights, &mut grads, 1e-4, 10.0);
    });
}
