"""Time one update of the two-layer Transformer in JAX, in microseconds.

Four sequences go through at a time, so that their attention weights stay in the cache.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax_dqn import DEPTH, WIDTH, Tree, report
from jax_sequence import SHAPES, WINDOW, loss, transitions

HEADS = 2
PRODUCTS = {"qkv": (WIDTH, 3 * WIDTH), "mix": (WIDTH, WIDTH), "up": (WIDTH, 4 * WIDTH), "down": (4 * WIDTH, WIDTH)}
LAYERS = (
    {name: (DEPTH, *shape) for name, shape in PRODUCTS.items()}
    | {f"{name}_b": (DEPTH, shape[1]) for name, shape in PRODUCTS.items()}
    | {"scale": (DEPTH, 2, WIDTH), "shift": (DEPTH, 2, WIDTH)}
)
ANGLES = np.arange(WINDOW)[:, None] / 10_000 ** (np.arange(WIDTH) // 2 * 2 / WIDTH)
POSITIONS = np.where(np.arange(WIDTH) % 2 == 0, np.sin(ANGLES), np.cos(ANGLES)).astype(np.float32)


def attend(qkv: jax.Array, mask: jax.Array) -> jax.Array:
    q, k, v = qkv.reshape(*mask.shape, 3, HEADS, -1).transpose(2, 0, 3, 1, 4)
    scores = (q / np.sqrt(WIDTH // HEADS)) @ k.swapaxes(-1, -2) + jnp.where(mask, 0.0, -1e9)[:, None, None]
    # Dividing after the product with the values spares a pass over the weights.
    weights = jnp.exp(scores - jax.lax.stop_gradient(scores.max(-1, keepdims=True)))
    heads = weights @ v / weights.sum(-1, keepdims=True)
    return heads.swapaxes(1, 2).reshape(*mask.shape, WIDTH)


def encode(p: Tree, tokens: jax.Array, mask: jax.Array) -> jax.Array:
    def linear(name: str, layer: int, x: jax.Array) -> jax.Array:
        return x @ p[name][layer] + p[f"{name}_b"][layer]

    def norm(layer: int, which: int, x: jax.Array) -> jax.Array:
        return jax.nn.standardize(x, epsilon=1e-5) * p["scale"][layer, which] + p["shift"][layer, which]

    x = tokens + POSITIONS
    for layer in range(DEPTH):
        x = norm(layer, 0, x + linear("mix", layer, attend(linear("qkv", layer, x), mask)))
        x = norm(layer, 1, x + linear("down", layer, jax.nn.relu(linear("up", layer, x))))
    return x


if __name__ == "__main__":
    report(partial(loss, encode), SHAPES | LAYERS, transitions(), updates=3, part=4)
