"""REINFORCE in NumPy: learns which facts to keep in Transfer-v0, and is tested beside keeping them all."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

import kg_memory  # noqa: F401 (registers the environments)

ENVS, UPDATES, LEARNING_RATE = 256, 40, 1.0
Array = NDArray[Any]

envs: Any = gymnasium.make_vec("kg_memory/Transfer-v0", num_envs=ENVS, world="large-02")
names, rng = envs.names, np.random.default_rng(0)
AGENT, WALL, AT_LOCATION = (names.index(name) for name in ("agent", "wall", "at_location"))
KINDS = ["open way", "wall", "object's place", "own place"]


def kinds(facts: Array) -> Array:
    head, relation, tail = np.moveaxis(facts, -1, 0)
    kind: Array = np.where(relation == AT_LOCATION, 2 + (head == AGENT), tail == WALL)
    return kind


def play(envs: Any, seed: int, decide: Callable[[Array, Array], Array]) -> Array:
    """The right answers of one episode in each environment."""
    observations, _ = envs.reset(seed=seed)
    returns, terminated = np.zeros(ENVS), np.zeros(ENVS, bool)
    while not terminated.all():
        actions = decide(kinds(observations["facts"]), observations["mask"])
        observations, rewards, terminated, _, _ = envs.step(actions)
        returns += rewards
    return returns


# The policy keeps each fact with the probability sigmoid(logits[kind]).
logits, gradients = np.zeros(len(KINDS)), np.zeros((ENVS, len(KINDS)))


def sample(kind: Array, mask: Array) -> Array:
    """Draws the decisions, and adds the gradient of their log-probability to each episode's."""
    probability = 1 / (1 + np.exp(-logits))[kind]
    keep: Array = rng.random(kind.shape) < probability
    np.add.at(gradients, (np.arange(ENVS)[:, None], kind), mask * (keep - probability))
    return keep


for update in range(UPDATES):
    gradients[:] = 0
    returns = play(envs, 10_000 + update * ENVS, sample)
    advantages = (returns - returns.mean()) / returns.std()
    logits += LEARNING_RATE * advantages @ gradients / ENVS / 10

test = gymnasium.make_vec("kg_memory/Transfer-v0", num_envs=ENVS, world="large-02-q")
learned, always = play(test, 1000, sample), play(test, 1000, lambda kind, mask: mask)
lead = learned - always
print(", ".join(f"{kind} {1 / (1 + np.exp(-logit)):.0%}" for kind, logit in zip(KINDS, logits, strict=True)))
print(f"Right answers on {ENVS} test episodes: learned {learned.mean():.1f}, always {always.mean():.1f}")
assert lead.mean() > 5 * lead.std() / np.sqrt(ENVS), "the lead is within five standard errors"
