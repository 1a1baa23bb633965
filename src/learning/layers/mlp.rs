//! A perceptron with one hidden layer.

use crate::nn::{Activation, Axis, Function, Init, Layout, Linear, Matrix, Params, Real, View, ViewMut};

/// `y = Linear(f(Linear(x)))`.
#[derive(Clone, Debug)]
pub struct Mlp<T> {
    layers: [Linear; 2],
    activation: Activation<T>,
    hidden: Matrix<T>,
    dhidden: Matrix<T>,
    /// The output of the last forward pass.
    pub out: Matrix<T>,
}

impl<T: Real> Mlp<T> {
    /// A perceptron made of these two layers.
    pub fn new(layers: [Linear; 2], function: Function) -> Self {
        let [hidden, dhidden, out] = Default::default();
        Self { layers, activation: Activation::new(function), hidden, dhidden, out }
    }

    /// A perceptron of `[inputs, hidden, outputs]` with silu, whose biases start at zero.
    pub fn silu(layout: &mut Layout, name: &str, [inputs, hidden, outputs]: [Axis; 3], init: Init) -> Self {
        let first = Linear::new(layout, &format!("{name}.hidden"), [inputs, hidden], init);
        Self::new([first, Linear::new(layout, &format!("{name}.out"), [hidden, outputs], init)], Function::Silu)
    }

    /// With `taped`, a backward pass may follow.
    #[inline]
    pub fn forward(&mut self, params: &Params<T>, x: View<'_, T>, taped: bool) {
        self.layers[0].forward(params, x, &mut self.hidden);
        self.activation.forward(self.hidden.view_mut(), taped);
        self.layers[1].forward(params, self.hidden.view(), &mut self.out);
    }

    /// Adds the gradients of the parameters to `grads`, and that of `x` to `dx`.
    pub fn backward(
        &mut self,
        params: &Params<T>,
        grads: &mut Params<T>,
        x: View<'_, T>,
        dy: View<'_, T>,
        dx: ViewMut<'_, T>,
    ) {
        let mut dhidden = self.dhidden.zeroed_like(self.hidden.view());
        self.layers[1].backward(params, grads, self.hidden.view(), dy, dhidden.lend());
        self.activation.backward(dhidden.lend());
        self.layers[0].backward(params, grads, x, dhidden.view(), dx);
    }
}
