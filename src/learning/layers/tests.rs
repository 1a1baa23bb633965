//! Each layer against central differences, and each kernel at each SIMD level against plain lanes.

use approx::relative_eq;

use crate::nn::tests::{assert_gradient, random_params};
use crate::nn::*;

const ROWS: usize = 21;
const LAYERS: [&str; 14] = [
    "linear",
    "mlp",
    "silu",
    "relu",
    "silu of tanh",
    "batch norm",
    "layer norm",
    "lstm",
    "attention",
    "pooling",
    "messages",
    "bags",
    "rotation",
    "mix",
];

/// Half the sum of squares of a layer's output. Its input is the tensor `x`, so that the input's
/// gradient is checked like any other.
type Loss<T> = Box<dyn FnMut(&Params<T>, &mut Params<T>) -> f64>;

fn half_squares<T: Real>(y: View<'_, T>) -> f64 {
    (0..y.planes()).flat_map(|p| y.plane(p)).flat_map(|block| block.0).map(|y| y.wide().powi(2) / 2.0).sum()
}

/// A layer that works in place, given as its forward and its backward pass.
macro_rules! in_place {
    ($x:ident, $layer:expr, |$l:ident, $p:pat_param, $g:pat_param, $y:ident| $forward:expr, $backward:expr) => {{
        let (mut $l, mut out) = ($layer, Matrix::default());
        Box::new(move |params: &Params<T>, grads: &mut Params<T>| {
            let ($p, $g, $y) = (params, &mut *grads, out.copy(params.get($x)));
            $forward;
            let (loss, $y) = (half_squares(out.view()), out.view_mut());
            $backward;
            add(grads.get_mut($x), out.view());
            loss
        })
    }};
}

fn layer<T: Real>(name: &str, width: usize) -> (Layout, Loss<T>) {
    let (mut layout, features, init) = (Layout::default(), Axis::features(width), Init::XavierUniform);
    let x = layout.add("x", Axis::Plain(ROWS), features.times(if name == "attention" { 3 } else { 1 }), init);
    let [mut y, mut dx, mut other]: [Matrix<T>; 3] = Default::default();
    let links = (0..40).map(|i| (i * 5 % 17, i * 7 % ROWS as u32, T::of(f64::from(i) / 16.0)));
    let loss: Loss<T> = match name {
        "linear" => {
            let linear = Linear::new(&mut layout, "linear", [features, Axis::Plain(19)], init);
            Box::new(move |params, grads| {
                linear.forward(params, params.get(x), &mut y);
                linear.backward(params, grads, params.get(x), y.view(), dx.zeroed_like(params.get(x)));
                add(grads.get_mut(x), dx.view());
                half_squares(y.view())
            })
        }
        "mlp" => {
            let mut mlp = Mlp::silu(&mut layout, "mlp", [features, features.times(2), Axis::Plain(3)], init);
            Box::new(move |params, grads| {
                mlp.forward(params, params.get(x), true);
                y.copy(mlp.out.view());
                mlp.backward(params, grads, params.get(x), y.view(), dx.zeroed_like(params.get(x)));
                add(grads.get_mut(x), dx.view());
                half_squares(y.view())
            })
        }
        "silu" | "relu" | "silu of tanh" => {
            let function = [Function::Silu, Function::Relu, Function::SiluOfTanh]
                [LAYERS[2..].iter().position(|&n| n == name).unwrap()];
            in_place!(x, Activation::new(function), |l, _, _, y| l.forward(y, true), l.backward(y))
        }
        "batch norm" => in_place!(
            x,
            BatchNorm::new(&mut layout, "norm", features),
            |l, p, g, y| l.forward(p, y, true),
            l.backward(p, g, y)
        ),
        "layer norm" => in_place!(
            x,
            LayerNorm::new(&mut layout, "norm", features),
            |l, p, g, y| l.forward(p, y),
            l.backward(p, g, y)
        ),
        "lstm" => {
            let mut lstm = Lstm::new(&mut layout, "lstm", width);
            Box::new(move |params, grads| {
                lstm.forward(params, params.get(x), 3);
                let dy = y.copy(lstm.output());
                lstm.backward(params, grads, params.get(x), dy, dx.zeroed_like(params.get(x)));
                add(grads.get_mut(x), dx.view());
                half_squares(lstm.output())
            })
        }
        "attention" => {
            let mut attention = SelfAttention::new(width);
            Box::new(move |params, grads| {
                attention.forward(params.get(x), &mut y, true);
                attention.backward(params.get(x), y.view(), &mut dx);
                add(grads.get_mut(x), dx.view());
                half_squares(y.view())
            })
        }
        "pooling" | "rotation" => {
            let (u, mut pooling, pools) =
                (layout.add("u", Axis::Plain(3), features, init), Pooling::default(), name == "pooling");
            let turns = links.map(|(to, from, weight)| ([to, from, to % 3], weight));
            Box::new(move |params, grads| {
                let inputs = [params.get(x), params.get(u)];
                let d = [dx.zeroed_like(inputs[0]), other.zeroed_like(inputs[1])];
                if pools {
                    pooling.forward(inputs[0], inputs[1], &[7, 1, 4]);
                    pooling.backward(inputs, &[7, 1, 4], y.copy(pooling.output()).view(), d);
                } else {
                    rotate(y.zeroed(17, x.planes()), inputs[0], inputs[1], turns.clone());
                    rotate_backward(d, inputs, y.view(), turns.clone());
                }
                add(grads.get_mut(x), dx.view());
                add(grads.get_mut(u), other.view());
                half_squares(y.view())
            })
        }
        "messages" => Box::new(move |params, grads| {
            gather(y.shaped(17, x.planes()), params.get(x), (0..17).rev());
            accumulate_scaled(y.view_mut(), params.get(x), links.clone());
            accumulate(grads.get_mut(x), y.view(), (0..17).rev().zip(0..));
            accumulate_scaled(grads.get_mut(x), y.view(), links.clone().map(|(to, from, weight)| (from, to, weight)));
            half_squares(y.view())
        }),
        "bags" => Box::new(move |params, grads| {
            let bags = [&[3u16, 3, 8][..], &[20]].into_iter();
            sum_bags(y.shaped(2, x.planes()), params.get(x), bags.clone());
            sum_bags_backward(grads.get_mut(x), y.view(), bags);
            half_squares(y.view())
        }),
        _ => {
            let (bases, shares) =
                (layout.add("bases", features.times(3), features, init), layout.vector("shares", Axis::Plain(3), init));
            Box::new(move |params, grads| {
                let mut dshares = [T::zero(); 3];
                mix(y.shaped(features.stored(), x.planes()), params.get(bases), params.get(shares));
                mix_backward(grads.get_mut(bases), &mut dshares, params.get(bases), params.get(shares), y.view());
                (0..3).for_each(|b| *grads.get_mut(shares).at(0, b) += dshares[b]);
                half_squares(y.view())
            })
        }
    };
    (layout, loss)
}

#[test]
fn every_layer_passes_a_gradient_check() {
    for (name, width) in LAYERS.into_iter().flat_map(|name| [(name, 16), (name, 22)]) {
        let (layout, loss) = layer::<f64>(name, width);
        assert_gradient(name, &layout, loss);
    }
}

/// The loss, the gradients, and the weights after one step of Adam and a scaling of `x`.
fn outcome<T: Real>(name: &str, width: usize) -> Vec<f64> {
    let (layout, mut loss) = layer::<T>(name, width);
    let (mut params, mut grads) = (random_params(&layout, 1), layout.zeros());
    let flat = |params: &Params<T>| layout.export(params).into_iter().flat_map(|tensor| tensor.values).map(T::wide);
    let mut all = vec![loss(&params, &mut grads)];
    all.extend(flat(&grads));
    all.push(Adam::new(&layout).step(&mut params, &mut grads, 1e-3, 1e-6));
    scale(
        params.get_mut(Layout::default().add("x", Axis::Plain(ROWS), Axis::features(width), Init::XavierUniform)),
        T::of(0.5),
    );
    all.extend(flat(&params));
    all
}

#[test]
fn every_kernel_at_every_simd_level_agrees_with_plain_lanes() {
    for (name, width) in LAYERS.into_iter().flat_map(|name| [(name, 16), (name, 22)]) {
        let plain = outcome::<f64>(name, width);
        for level in SimdLevel::available() {
            for (fast, plain) in level.run(|| outcome::<f32>(name, width)).iter().zip(&plain) {
                assert!(
                    relative_eq!(fast, plain, epsilon = 2e-5, max_relative = 2e-5),
                    "{name} at {level}: {fast} is not {plain}"
                );
            }
        }
    }
}

#[test]
fn a_product_equals_ndarrays() {
    let (mut layout, mut y) = (Layout::default(), Matrix::default());
    let x = layout.add("x", Axis::Plain(ROWS), Axis::features(22), Init::XavierUniform);
    let linear = Linear::unbiased(&mut layout, "linear", [Axis::features(22), Axis::Plain(19)], Init::XavierUniform);
    let params = random_params::<f32>(&layout, 1);
    linear.forward(&params, params.get(x), &mut y);
    let arrays: Vec<_> = layout
        .export(&params)
        .into_iter()
        .map(|t| ndarray::Array2::from_shape_vec(t.shape, t.values).unwrap())
        .collect();
    for ((row, column), expected) in arrays[0].dot(&arrays[1]).indexed_iter() {
        approx::assert_abs_diff_eq!(y.view().at(row, column), expected, epsilon = 1e-6);
    }
}
