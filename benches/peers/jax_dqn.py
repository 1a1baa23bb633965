"""What the JAX peers share: clipped Adam on a loss, compiled into one scan, and its timing.

The replay and the batches' rows are made in advance, so no Python runs in the timed part.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

BATCH, WIDTH, DEPTH, ENTITIES, REPLAY, DISCOUNT = 32, 16, 2, 87, 20_000, 0.95
ROUNDS = 7
rng = np.random.default_rng(0)

Tree = dict[str, Any]
# From the online weights, the target weights and a batch of transitions.
Loss = Callable[[Tree, Tree, Tree], jax.Array]


def gradient(loss: Loss, params: Tree, target: Tree, replay: Tree, rows: jax.Array) -> Tree:
    """The gradient of a batch whose `rows` come in parts, each small enough to stay in the cache."""

    def of_part(part: jax.Array) -> Tree:
        return jax.grad(loss)(params, target, jax.tree.map(lambda x: x[part], replay))

    if len(rows) == 1:
        return of_part(rows[0])
    return jax.tree.map(lambda parts: parts.mean(0), jax.lax.map(of_part, rows))


@partial(jax.jit, static_argnums=0, donate_argnums=1)
def train(loss: Loss, params: Tree, target: Tree, replay: Tree, batches: jax.Array) -> Tree:
    def update(carry: tuple[Tree, Tree, Tree, jax.Array], rows: jax.Array) -> tuple[tuple[Any, ...], None]:
        p, m, v, t = carry
        g = gradient(loss, p, target, replay, rows)
        norm = jnp.sqrt(sum((x**2).sum() for x in jax.tree.leaves(g)))
        g = jax.tree.map(lambda x: x * jnp.minimum(1.0, 10.0 / (norm + 1e-6)), g)
        m = jax.tree.map(lambda a, x: 0.9 * a + 0.1 * x, m, g)
        v = jax.tree.map(lambda a, x: 0.999 * a + 0.001 * x * x, v, g)
        rate, spread = 1e-4 / (1 - 0.9**t), 1 - 0.999**t
        p = jax.tree.map(lambda w, a, b: w - rate * a / (jnp.sqrt(b / spread) + 1e-8), p, m, v)
        return (p, m, v, t + 1), None

    zeros = jax.tree.map(jnp.zeros_like, params)
    return jax.lax.scan(update, (params, zeros, zeros, jnp.float32(1)), batches)[0][0]


def rewards(*shape: int) -> np.ndarray:
    return (rng.random((REPLAY, *shape)) < 0.3).astype(np.float32)


def report(loss: Loss, shapes: dict[str, tuple[int, ...]], replay: Tree, updates: int, part: int = BATCH) -> None:
    """Print the microseconds per update, in the best of seven rounds of this many updates.

    A batch goes through `part` transitions at a time.
    """
    target = {name: jnp.asarray(rng.normal(0, 0.2, shape)) for name, shape in shapes.items()}
    params = jax.tree.map(jnp.copy, target)
    replay = jax.tree.map(jnp.asarray, replay)
    batches = jnp.asarray(rng.integers(0, REPLAY, (updates, BATCH // part, part)))
    rounds = []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        params = jax.block_until_ready(train(loss, params, target, replay, batches))
        rounds.append(time.perf_counter() - start)
    if not all(jnp.isfinite(weights).all() for weights in params.values()):
        raise SystemExit("the weights are not finite, so the time means nothing")
    print(f"{min(rounds[1:]) / updates * 1e6:.1f}")
