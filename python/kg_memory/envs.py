"""RoomKG for Gymnasium: `kg_memory/Room-v0` and `kg_memory/Transfer-v0`, single and in vectors.

An observation is a dict of arrays, in which a name is its index in `names`:

    facts        int64 (F, 3)   The facts in view: head, relation and tail. F is the most that the world ever shows.
    mask         int8  (F,)     1 for each row that holds a fact. The others hold 0.
    step         int64 (1,)     The steps played so far.
    question     int64 (2,)     Room-v0: the head and relation whose tail is asked for.
    memory       int64 (C, 3)   Transfer-v0 with `observe_memory`: long-term memory, oldest first.
    annotations  int64 (C, 3)   Each entry's time_added, last_accessed and num_recalled.
    memory_mask  int8  (C,)     1 for each row that holds an entry.
"""

import operator
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._sources import native_source

__all__ = ["RoomEnv", "RoomVectorEnv", "TransferEnv", "TransferVectorEnv"]

Observation: TypeAlias = dict[str, NDArray[Any]]
World: TypeAlias = str | os.PathLike[str]


def register() -> None:
    """Adds the environments to Gymnasium's registry. Importing `kg_memory` does this."""
    for name in ("Room", "Transfer"):
        if f"kg_memory/{name}-v0" not in gymnasium.registry:
            entry = f"kg_memory.envs:{name}"
            gymnasium.register(f"kg_memory/{name}-v0", f"{entry}Env", vector_entry_point=f"{entry}VectorEnv")


def _whole_numbers(action: ArrayLike) -> NDArray[np.int64]:
    array = np.asarray(action)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"an action must be an array of integers, not {action!r}")
    # Some libraries send MultiBinary actions as floats.
    if array.dtype.kind == "f" and not ((np.floor(array) == array) & (np.abs(array) < 2**15)).all():
        raise ValueError(f"an action must hold small whole numbers, not {action!r}")
    return array.astype(np.int64, copy=False)


class _Episodes:
    """What single and vector environments share."""

    names: tuple[str, ...]
    """The table of names, which observations index."""
    rooms: tuple[str, ...]
    """The rooms, which an answer indexes. They come first in `names`."""
    moves: tuple[str, ...]
    """What each move is called."""
    render_mode: str | None

    def _open(
        self,
        world: World,
        memory: dict[str, Any] | None,
        observe_memory: bool,
        render_mode: str | None,
        num_envs: int | None = None,
        autoreset: str = "Disabled",
    ) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """Makes the native episodes, and returns the spaces of one."""
        if render_mode not in (None, "ansi"):
            raise ValueError(f'render_mode is {render_mode!r}; it must be "ansi" or None')
        if not isinstance(world, str | os.PathLike):
            raise TypeError(f"world must be a preset's name or a path, not {type(world).__name__}")
        self.render_mode = render_mode
        self._recipe = (world, memory, observe_memory, num_envs, autoreset)
        self._batch = batch = _native.Batch(native_source(world), *self._recipe[1:])
        self.names, self.rooms, self.moves = tuple(batch.names), tuple(batch.rooms), tuple(batch.moves)
        fields: dict[str, spaces.Space[Any]] = {
            key: spaces.MultiBinary(shape[0]) if high is None else spaces.Box(0, high, shape, np.int64)
            for key, shape, high in batch.fields
        }
        actions = spaces.MultiDiscrete(batch.choices) if memory is None else spaces.MultiBinary(len(batch.choices))
        return spaces.Dict(fields), actions

    def _reset(self, seeds: list[int | None], chosen: list[bool], generator: np.random.Generator) -> Observation:
        """An episode that has no seed, and none before it to follow from, draws one."""
        for index, last in enumerate(self._batch.seeds[: len(seeds)]):
            if seeds[index] is None and last is None:
                seeds[index] = int(generator.integers(2**63))
        return self._batch.reset(seeds, chosen)

    def _step(
        self, action: ArrayLike
    ) -> tuple[Observation, NDArray[np.float64], NDArray[np.bool_], Observation | None]:
        try:
            return self._batch.step(_whole_numbers(action))
        except ValueError as error:
            if self._batch.is_running:
                raise
            raise ResetNeeded(str(error)) from None

    def _render(self) -> list[str]:
        if None in self._batch.seeds:
            raise ResetNeeded("no episode has begun; call reset first")
        return self._batch.render()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_batch": self._batch.histories()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._batch = _native.Batch(native_source(self._recipe[0]), *self._recipe[1:])
        self._batch.replay(state["_batch"])


class _Env(_Episodes, gymnasium.Env[Observation, ArrayLike]):
    metadata = {"render_modes": ["ansi"], "render_fps": 4}

    @property
    def episode_seed(self) -> int | None:
        """The seed of the episode under way."""
        return self._batch.seeds[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts the episode that the command plays with this seed. With none, the seed follows from the last."""
        observation = self._reset([seed], [True], self.np_random)
        super().reset(seed=None if seed is None else operator.index(seed))
        return observation, {}

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Takes one of the episode's 100 steps. The reward is 1 for a right answer."""
        observation, rewards, terminated, _ = self._step(action)
        return observation, rewards.item(), terminated.item(), False, {}

    def render(self) -> Any:
        """With `render_mode="ansi"`: a map of the true world, above what is observed."""
        return self._render()[0] if self.render_mode else None


class RoomEnv(_Env):
    """RoomKG itself. The action is `[answer, move]`: an index in `rooms`, and one in `moves`.

    `world` is a preset's name, the path of a world file, or a generated world such as "generated:7..8".
    """

    def __init__(self, world: World = "large-02", render_mode: str | None = None) -> None:
        self.observation_space, self.action_space = self._open(world, None, False, render_mode)


class TransferEnv(_Env):
    """The paper's problem. The action is 1 to keep each row of `facts`; rows that hold no fact are ignored.

    Answering, exploring and eviction are the paper's, unless the settings `answer`, `explore`, `evict` or `repeats`
    say otherwise. With `window`, that many of the newest facts stay, and a drop waits until its fact leaves them.
    With `observe_memory`, the observation includes long-term memory.
    """

    def __init__(
        self,
        world: World = "large-02",
        capacity: int = 128,
        observe_memory: bool = False,
        render_mode: str | None = None,
        **settings: str | int | None,
    ) -> None:
        memory = {"capacity": operator.index(capacity), **settings}
        self.observation_space, self.action_space = self._open(world, memory, observe_memory, render_mode)


if TYPE_CHECKING:
    _Vector = gymnasium.vector.VectorEnv[Observation, Any, NDArray[Any]]
else:
    # It takes no parameters in Gymnasium 0.29, which room-env installs.
    _Vector = gymnasium.vector.VectorEnv


class _VectorEnv(_Episodes, _Vector):
    def __init__(
        self,
        num_envs: int,
        world: World,
        memory: dict[str, Any] | None,
        observe_memory: bool,
        render_mode: str | None,
        autoreset_mode: object,
    ) -> None:
        mode = str(getattr(autoreset_mode, "value", autoreset_mode))
        self.num_envs = operator.index(num_envs)
        single = self._open(world, memory, observe_memory, render_mode, num_envs, mode)
        self.single_observation_space, self.single_action_space = single
        self.observation_space, self.action_space = (batch_space(space, self.num_envs) for space in single)
        # Gymnasium 1.0 has no names for the modes.
        self.metadata = {**_Env.metadata, "autoreset_mode": getattr(gymnasium.vector, "AutoresetMode", str)(mode)}

    @property
    def episode_seeds(self) -> list[int | None]:
        """The seed of each episode under way."""
        return self._batch.seeds

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts the episodes seeded `seed`, `seed + 1`, …, or those of a list of seeds.

        With `options={"reset_mask": mask}`, the others go on.
        """
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.dtype != np.bool_ or chosen.ndim != 1:
            raise TypeError("reset_mask must be an array with a bool for each environment")
        if seed is None:
            return self._reset([None] * self.num_envs, chosen.tolist(), self.np_random), {}
        if isinstance(seed, Sequence) or np.ndim(seed):
            return self._reset(list(seed), chosen.tolist(), self.np_random), {}  # type: ignore[arg-type]
        first = operator.index(seed)
        observations = self._reset([*range(first, first + self.num_envs)], chosen.tolist(), self.np_random)
        self._np_random, self._np_random_seed = np_random(first)
        return observations, {}

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        """Takes a step in every environment, in one native call."""
        observations, rewards, terminated, last = self._step(actions)
        infos: dict[str, Any] = {}
        if last is not None:
            final = np.full(self.num_envs, None)
            for index in np.flatnonzero(terminated):
                final[index] = {key: array[index] for key, array in last.items()}
            infos = {"final_obs": final, "_final_obs": terminated.copy()}
            infos |= {"final_info": {}, "_final_info": terminated.copy()}
        return observations, rewards, terminated, np.zeros(self.num_envs, np.bool_), infos

    def render(self) -> Any:
        """With `render_mode="ansi"`: the text of each environment."""
        return tuple(self._render()) if self.render_mode else None


class RoomVectorEnv(_VectorEnv):
    """`num_envs` of `RoomEnv`. `autoreset_mode` is one of `gymnasium.vector.AutoresetMode`."""

    def __init__(
        self,
        num_envs: int = 1,
        world: World = "large-02",
        render_mode: str | None = None,
        autoreset_mode: object = "NextStep",
    ) -> None:
        super().__init__(num_envs, world, None, False, render_mode, autoreset_mode)


class TransferVectorEnv(_VectorEnv):
    """`num_envs` of `TransferEnv`. `autoreset_mode` is one of `gymnasium.vector.AutoresetMode`."""

    def __init__(
        self,
        num_envs: int = 1,
        world: World = "large-02",
        capacity: int = 128,
        observe_memory: bool = False,
        render_mode: str | None = None,
        autoreset_mode: object = "NextStep",
        **settings: str | int | None,
    ) -> None:
        memory = {"capacity": operator.index(capacity), **settings}
        super().__init__(num_envs, world, memory, observe_memory, render_mode, autoreset_mode)
