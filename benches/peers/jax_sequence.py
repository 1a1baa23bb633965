"""What the JAX LSTM and Transformer share: tokens, pooling by the question, the head and the loss.

A state is the last 128 facts, or fewer early in an episode, and the answers seen so far.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax_dqn import DISCOUNT, ENTITIES, REPLAY, WIDTH, Tree, rewards, rng

WINDOW, RELATIONS, ANSWERS, MOVES, FACTS_PER_STEP = 128, 5, 49, 5, 5.6
SHAPES = {
    "entity": (ENTITIES, WIDTH),
    "relation": (RELATIONS, WIDTH),
    "token": (3, WIDTH, WIDTH),
    "token_b": (WIDTH,),
    "query": (2, WIDTH, WIDTH),
    "query_b": (WIDTH,),
    "hidden": (WIDTH, WIDTH),
    "hidden_b": (WIDTH,),
    "out": (WIDTH, ANSWERS * MOVES),
    "out_b": (ANSWERS * MOVES,),
}

# From the weights, the tokens [batch, step, width] and their mask [batch, step], to the tokens' shape.
Encoder = Callable[[Tree, jax.Array, jax.Array], jax.Array]


def states() -> Tree:
    length = FACTS_PER_STEP * rng.integers(1, 101, (REPLAY, 1))
    return {
        "facts": rng.integers(0, [ENTITIES, RELATIONS, ENTITIES], (REPLAY, WINDOW, 3), np.uint8),
        "question": rng.integers(0, [ENTITIES, RELATIONS], (REPLAY, 2), np.uint8),
        "mask": np.arange(WINDOW) < length,
        "allowed": np.repeat(rng.random((REPLAY, ANSWERS)) < 0.5, MOVES, axis=1),
    }


def transitions() -> Tree:
    action = rng.integers(0, ANSWERS * MOVES, REPLAY)
    return {"state": states(), "next": states(), "action": action, "reward": rewards()}


def embed(p: Tree, name: str, rows: jax.Array) -> jax.Array:
    """Linear([head ; relation ; tail]), with each table multiplied once and then looked up."""
    tables = [p["entity"], p["relation"], p["entity"]]
    parts = [(tables[part] @ p[name][part])[rows[..., part]] for part in range(rows.shape[-1])]
    return sum(parts, p[f"{name}_b"])


def q_values(encode: Encoder, p: Tree, s: Tree) -> jax.Array:
    x = encode(p, embed(p, "token", s["facts"]), s["mask"])
    scores = (x * embed(p, "query", s["question"])[:, None]).sum(-1)
    pooled = (jax.nn.softmax(jnp.where(s["mask"], scores, -1e9))[..., None] * x).sum(1)
    return jax.nn.silu(pooled @ p["hidden"] + p["hidden_b"]) @ p["out"] + p["out_b"]


def loss(encode: Encoder, p: Tree, target: Tree, b: Tree) -> jax.Array:
    def pick(q: jax.Array, action: jax.Array) -> jax.Array:
        return jnp.take_along_axis(q, action[:, None], axis=1)[:, 0]

    choosing = q_values(encode, jax.lax.stop_gradient(p), b["next"])
    best = jnp.where(b["next"]["allowed"], choosing, -jnp.inf).argmax(-1)
    y = b["reward"] + DISCOUNT * pick(q_values(encode, target, b["next"]), best)
    return ((pick(q_values(encode, p, b["state"]), b["action"]) - y) ** 2).mean()
