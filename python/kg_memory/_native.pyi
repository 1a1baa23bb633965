import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._records import CurvePoint, Decision, Entry, Fact, Prediction
from ._watch import Watch

__all__ = [
    "VERSION",
    "Batch",
    "Database",
    "Memory",
    "NotClearedError",
    "Policy",
    "Source",
    "Step",
    "Transaction",
    "View",
    "after_fork",
    "close",
    "compare",
    "estimate",
    "evaluate",
    "explain",
    "forecast",
    "line",
    "open",
    "train",
]

_Episode: TypeAlias = tuple[str, int | None, float]
_Path: TypeAlias = str | os.PathLike[str]
_Fact: TypeAlias = Sequence[str] | Entry
_Rule: TypeAlias = Callable[[Fact, View], object]
_Names: TypeAlias = str | Iterable[str] | None
_Time: TypeAlias = datetime | float
_Shown: TypeAlias = tuple[dict[str, NDArray[Any]], NDArray[np.uintp]]
_Stepped: TypeAlias = tuple[_Shown, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], _Shown | None]
_Histories: TypeAlias = list[tuple[int, int, list[int], list[float]] | None]

VERSION: str

@final
class Memory:
    """A bounded memory of facts, each a (head, relation, tail) of strings. Threads may share one.

    The settings are `window`, `answer`, `evict` and `repeats`. `window` is how many of the newest facts cannot be
    dropped or evicted. By default only "adaptive" has any, and 0 turns that off.
    """

    def __new__(
        cls,
        capacity: int,
        *,
        single: _Names = None,
        many: _Names = None,
        pinned: _Names = None,
        history: _Names = None,
        max_bytes: int | None = None,
        policy: str | Policy | _Rule | None = None,
        clock: Callable[[], _Time] | None = None,
        **settings: str | int | None,
    ) -> Memory: ...
    def observe(
        self,
        facts: Iterable[_Fact],
        source: str | None = None,
        at: _Time | None = None,
        until: _Time | None = None,
        importance: float = 1.0,
    ) -> Step:
        """Takes one step: decides on each fact, stores those kept, and evicts down to the bounds."""
    def recall(self, text: str, limit: int | None = 10, max_chars: int | None = None) -> list[Entry]:
        """The current entries that bear most on a free text. `max_chars` bounds the sum of `len(str(entry))`."""
    def touch(self, entries: Iterable[_Fact]) -> int:
        """Counts entries or facts as used, and says how many of them are stored and current."""
    def get(self, id: int) -> Entry | None:
        """The entry with this id, if it is still stored."""
    def history(self, head: str, relation: str) -> list[Entry]:
        """All the stored tails of a head and a relation, newest first, true or not."""
    def resize(self, capacity: int | None = None, **bound: int | None) -> Step:
        """Changes the capacity or, by that keyword, `max_bytes`, and evicts down to them."""
    def declare(
        self, *, single: _Names = None, many: _Names = None, pinned: _Names = None, history: _Names = None
    ) -> Step:
        """Adds to the declarations, and holds the stored facts to them."""
    def ask(self, head: str | None = None, relation: str | None = None, tail: str | None = None) -> str | None:
        """The best stored answer. Give two of head, relation and tail; the third is asked for."""
    def answers(
        self, head: str | None = None, relation: str | None = None, limit: int | None = None, *, tail: str | None = None
    ) -> list[Entry]:
        """The entries that answer, best first."""
    def about(self, name: str, limit: int | None = None) -> list[Entry]:
        """The entries with this name as head or tail: the pinned first, then the most valuable."""
    def predict(
        self, head: str | None = None, relation: str | None = None, limit: int | None = 10, *, tail: str | None = None
    ) -> list[Prediction]:
        """Likely answers, stored or not, each with its probability and the entries behind it."""
    def feedback(
        self, head: str | None = None, relation: str | None = None, truth: str | None = None, *, tail: str | None = None
    ) -> None:
        """Tells the memory what the right answer was. Call it before you observe the fact."""
    def matches(self, head: str | None = None, relation: str | None = None, tail: str | None = None) -> list[Entry]:
        """Every entry that matches, newest first. It does not count as use."""
    def entries(self) -> list[Entry]:
        """Every entry, oldest first."""
    def pin(self, head: str | _Fact, relation: str | None = None, tail: str | None = None) -> Step:
        """Makes a fact safe from eviction, observing it first if need be. Give it whole, or as three arguments."""
    def unpin(self, head: str | _Fact, relation: str | None = None, tail: str | None = None) -> bool:
        """Lets a fact be evicted again, and says whether it was pinned."""
    def forget(self, head: str | _Fact, relation: str | None = None, tail: str | None = None) -> int:
        """Removes every entry that holds this fact, and says how many there were."""
    def forget_name(self, name: str) -> int:
        """Removes every entry with this name, and erases every source that has all its words."""
    def turtle(self) -> str:
        """The entries as RDF 1.2 Turtle."""
    def save(self, path: _Path) -> None:
        """Writes the memory to a file, atomically, with all that it has learned."""
    @staticmethod
    def load(path: _Path, rule: _Rule | None = None, *, clock: Callable[[], _Time] | None = None) -> Memory:
        """Reads a saved memory, which goes on exactly as it would have."""
    @property
    def capacity(self) -> int: ...
    @property
    def max_bytes(self) -> int | None: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def steps(self) -> int: ...
    @property
    def settings(self) -> dict[str, Any]: ...
    def __len__(self) -> int: ...
    def __contains__(self, fact: _Fact, /) -> bool: ...
    def __iter__(self) -> Iterator[Entry]: ...

class NotClearedError(OSError):
    """An erasure is committed, but its text may be on the disk until another `forget`."""

def open(path: _Path, timeout: float = 5.0) -> Database:
    """Opens a database of memories in one SQLite file, or makes one. A call waits `timeout` seconds for a writer."""

@final
class Database:
    """Any number of named memories in one file, which threads and processes may share."""

    def memory(self, name: str, capacity: int | None = None, **settings: Any) -> Memory:
        """The memory of this name, which is made if it is missing. It takes the keywords of `Memory`."""
    def names(self) -> list[str]:
        """The names of its memories, in order."""
    def delete(self, name: str) -> bool:
        """Erases a memory from the disk, and says whether there was one."""
    def import_memory(self, name: str, memory: Memory) -> Memory:
        """Stores a copy of a memory under a new name, and gives that."""
    def export_memory(self, name: str) -> Memory:
        """A copy of a memory, which has no more to do with the database."""
    def transaction(self) -> Transaction:
        """A context in which this thread's calls, on any of its memories, are kept or lost together."""
    def close(self) -> None:
        """Writes what questions have taught, and closes the file."""
    @property
    def path(self) -> Path: ...
    @property
    def closed(self) -> bool: ...
    def __contains__(self, name: str, /) -> bool: ...
    def __deepcopy__(self, _memo: object) -> Database: ...
    def __enter__(self) -> Database: ...
    def __exit__(self, *_exception: object) -> None: ...

@final
class Transaction:
    """What `Database.transaction` gives, for a `with` statement."""

    def __enter__(self) -> None: ...
    def __exit__(self, kind: object, *_exception: object) -> None: ...

@final
class Step:
    """What one `Memory.observe` did."""

    __hash__: ClassVar[None]  # type: ignore[assignment]
    @property
    def kept(self) -> list[Fact]: ...
    @property
    def dropped(self) -> list[Fact]: ...
    @property
    def replaced(self) -> list[Entry]: ...
    @property
    def evicted(self) -> list[Entry]: ...
    @property
    def refused(self) -> list[Fact]: ...
    @property
    def decisions(self) -> list[Decision]: ...
    @property
    def evicted_values(self) -> list[float | None]: ...
    @property
    def refused_source(self) -> str | None: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class View:
    """What a rule sees: the step's facts, and long-term memory as it was before any of them."""

    @property
    def step(self) -> int: ...
    @property
    def capacity(self) -> int: ...
    @property
    def facts(self) -> list[Fact]: ...
    def count(self, fact: _Fact) -> int: ...
    def matches(self, head: str | None = None, relation: str | None = None, tail: str | None = None) -> list[Entry]: ...
    def entries(self) -> list[Entry]: ...
    def __len__(self) -> int: ...
    def __contains__(self, fact: _Fact, /) -> bool: ...

@final
class Policy:
    """A trained policy, from `train` or `Policy.load`."""

    @staticmethod
    def load(path: _Path) -> Policy: ...
    def save(self, path: _Path) -> None: ...
    @property
    def method(self) -> str: ...
    @property
    def parameters(self) -> int: ...
    @property
    def settings(self) -> dict[str, Any]: ...
    @property
    def memory(self) -> dict[str, Any]: ...
    @property
    def curve(self) -> list[CurvePoint]:
        """Its held-out score against the steps of the environment that it had trained on, from step 0."""
    def weights(self) -> dict[str, list[list[float]]]: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Source:
    @staticmethod
    def named(text: str) -> Source: ...
    @staticmethod
    def file(path: _Path) -> Source: ...
    @staticmethod
    def rows(labels: list[str], strict: bool, rows: Iterable[list[object]]) -> Source: ...

@final
class Batch:
    def __new__(
        cls,
        world: Source | tuple[str, str],
        name: str,
        settings: dict[str, Any],
        shows_memory: bool,
        num_envs: int | None,
        autoreset: str,
        max_facts: int | None,
        max_episode_steps: int | None,
    ) -> Batch: ...
    @property
    def worlds(self) -> list[str]: ...
    @property
    def world_file(self) -> str | None: ...
    @property
    def action_width(self) -> int: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def rooms(self) -> list[str]: ...
    @property
    def moves(self) -> list[str]: ...
    @property
    def choices(self) -> list[int]: ...
    @property
    def fields(self) -> list[tuple[str, list[int], int | None]]: ...
    @property
    def seeds(self) -> list[int | None]: ...
    @property
    def is_running(self) -> bool: ...
    def reset(self, worlds: list[int | None], seeds: list[int | None], chosen: list[bool]) -> _Shown: ...
    def step(self, actions: NDArray[np.int64]) -> _Stepped: ...
    def step_by_values(self, actions: NDArray[np.float32]) -> _Stepped: ...
    def pictures(self) -> list[NDArray[np.uint8]]: ...
    def render(self) -> list[str]: ...
    def histories(self) -> _Histories: ...
    def replay(self, histories: _Histories) -> None: ...

def line(
    fact: tuple[str, str, str], source: str | None, current: bool, at: datetime | None, until: datetime | None
) -> str: ...
def after_fork() -> None: ...
def close() -> None: ...
def train(
    source: Source, test: Source | None, method: str | None, seed: int, given: dict[str, Any], caller: Watch
) -> Policy: ...
def compare(
    source: Source, test: Source | None, policy: Policy, given: dict[str, Any], caller: Watch
) -> tuple[str, str]: ...
def evaluate(
    source: Source,
    policy: str | Policy | _Rule | None,
    seeds: Iterable[int] | None,
    episodes: int,
    given: dict[str, Any],
    caller: Watch,
) -> tuple[float, float, list[float], tuple[float, float] | None, float, list[_Episode], str]: ...
def estimate(
    episodes: list[_Episode], others: list[_Episode] | None
) -> tuple[float, tuple[float, float] | None, str]: ...
def explain(
    source: Source,
    policy: str | Policy | _Rule | None,
    out: _Path,
    seed: int,
    figures: list[int],
    given: dict[str, Any],
    caller: Watch,
) -> tuple[int, int, list[tuple[str, int]]]: ...
def forecast(
    source: _Path | list[Source],
    capacity: int | None,
    transfer: str,
    ask: str,
    ranks: _Path | None,
    validation: bool,
    given: dict[str, Any],
    caller: Watch,
) -> tuple[
    float,
    float,
    float,
    float,
    int,
    list[tuple[int, int, float, float]],
    list[tuple[str, int, float, float, float, float]],
    str,
]: ...
