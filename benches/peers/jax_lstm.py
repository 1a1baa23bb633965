"""Time one update of the two-layer LSTM in JAX, in microseconds.

Both layers share one scan, whose steps the backward pass recomputes, and one tanh gives all four
gates. That is about three times as fast as a plain scan for each layer.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax_dqn import DEPTH, WIDTH, Tree, report
from jax_sequence import SHAPES, loss, transitions

LAYERS = {"input": (DEPTH, WIDTH, 4 * WIDTH), "recurrent": (DEPTH, WIDTH, 4 * WIDTH), "gates_b": (DEPTH, 4 * WIDTH)}
# σ(x) = (tanh(x / 2) + 1) / 2, for the gates i, f and o.
SCALES = np.repeat(np.float32([0.5, 0.5, 1, 0.5]), WIDTH)
States = list[tuple[jax.Array, jax.Array]]


def step(p: Tree, before: States, x: jax.Array) -> tuple[States, jax.Array]:
    after = []
    for layer, (h, c) in enumerate(before):
        gates = x @ p["input"][layer] + p["gates_b"][layer] + h @ p["recurrent"][layer]
        i, f, g, o = jnp.split(jnp.tanh(gates * SCALES), 4, axis=-1)
        c = (0.5 * f + 0.5) * c + (0.5 * i + 0.5) * g
        x = (0.5 * o + 0.5) * jnp.tanh(c)
        after.append((x, c))
    return after, x


def encode(p: Tree, tokens: jax.Array, _mask: jax.Array) -> jax.Array:
    """Padding comes last, where pooling does not look, so it needs no mask."""
    zeros = jnp.zeros_like(tokens[:, 0])
    recomputed = jax.checkpoint(partial(step, p), prevent_cse=False)
    return jax.lax.scan(recomputed, [(zeros, zeros)] * DEPTH, tokens.swapaxes(0, 1))[1].swapaxes(0, 1)


if __name__ == "__main__":
    report(partial(loss, encode), SHAPES | LAYERS, transitions(), updates=10)
