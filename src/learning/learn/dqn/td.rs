//! The per-item double-DQN loss with variable-size matching (paper §3.3), and its gradient.

use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::design::QDesign;
use super::replay::Transition;
use crate::learning::network::q::{Pass, QNetwork};
use crate::nn::{Layout, Params, Real};

pub(super) struct Td<T> {
    /// Two copies of the network, so that the pass over the next states spares the first's tape.
    now: Box<dyn QNetwork<T>>,
    next: Box<dyn QNetwork<T>>,
    discount: T,
    /// The online network's best action in each row of the next states.
    best: Vec<u32>,
    dq: Vec<T>,
    /// The order in which to pair the items of a state and of the next.
    orders: [Vec<usize>; 2],
}

/// The weights that a loss depends on, and where its gradient goes.
pub(super) struct Weights<'a, T> {
    /// Only its running statistics change.
    pub online: &'a mut Params<T>,
    pub target: &'a Params<T>,
    pub grads: &'a mut Params<T>,
}

impl<T: Real> Td<T> {
    pub fn new(design: &QDesign, discount: f64) -> Self {
        let [now, next] = [(); 2].map(|()| design.network(&mut Layout::default()));
        Self { now, next, discount: T::of(discount), best: Vec::new(), dq: Vec::new(), orders: Default::default() }
    }

    /// The mean over `count` transitions of each one's mean `(Q(s)[j, a_j] - y_j)²`, where
    /// `y_j = r + γ (1 - done) Q_target(s')[j, argmax Q(s')[j]]`. Adds its gradient to `grads`.
    ///
    /// Items are paired in order, or by draws from `shuffle`.
    pub fn loss<'a>(
        &mut self,
        Weights { online, target, grads }: Weights<'_, T>,
        count: usize,
        transition: impl Fn(usize) -> Transition<'a>,
        mut shuffle: Option<&mut Pcg64Mcg>,
    ) -> f64 {
        let (limit, mut loss) = (self.now.batch_limit().min(count), 0.0);
        for start in (0..count).step_by(limit) {
            let part = (start..count.min(start + limit)).map(&transition);
            self.now.load(&mut part.clone().map(|t| t.state));
            self.now.forward(online, Pass::Train);
            self.now.track(online);

            self.next.load(&mut part.clone().map(|t| t.next));
            self.next.forward(online, Pass::Select);
            self.next.track(online);
            let choosing = self.next.values();
            self.best.clear();
            self.best.extend((0..(choosing.q.len() / choosing.actions) as u32).map(|row| choosing.best(row)));
            self.next.forward(target, Pass::Evaluate);

            self.dq.clear();
            self.dq.resize(self.now.values().q.len(), T::zero());
            for (state, transition) in part.enumerate() {
                loss += self.errors(state, transition, count, shuffle.as_deref_mut()).wide();
            }
            self.now.backward(online, grads, &self.dq);
        }
        loss
    }

    /// One transition's part of the loss. Adds its part of the gradient to `dq`.
    #[inline]
    fn errors(&mut self, state: usize, transition: Transition<'_>, count: usize, shuffle: Option<&mut Pcg64Mcg>) -> T {
        let (now, next) = (self.now.values(), self.next.values());
        let (rows, next_rows) = (now.rows_of(state), next.rows_of(state));
        // With nothing to pair with, as at the end of a log, each item learns the reward alone.
        let matched = if next_rows.is_empty() { rows.len() } else { rows.len().min(next_rows.len()) };
        let shuffled = shuffle.is_some();
        if let Some(rng) = shuffle {
            for (order, items) in self.orders.iter_mut().zip([rows.len(), next_rows.len()]) {
                order.clear();
                order.extend(0..items.max(matched));
                order.shuffle(rng);
            }
        }
        let (reward, share) = (T::of(transition.reward.into()), T::of((matched * count).max(1) as f64).recip());
        let (discount, mut loss) = (if transition.done { T::zero() } else { self.discount }, T::zero());
        for j in 0..matched {
            let (item, partner) = if shuffled { (self.orders[0][j], self.orders[1][j]) } else { (j, j) };
            let future =
                next_rows.get(partner).map_or(T::zero(), |&row| next.q[next.index(row, self.best[row as usize])]);
            let taken = now.index(rows[item], transition.actions[item]);
            let error = now.q[taken] - (reward + discount * future);
            loss += error * error;
            self.dq[taken] += (share + share) * error;
        }
        loss * share
    }
}
