"""Time the Python package beside room-env and SQLite, in one process on one core, and print the ratios.

    pip install '.[gym]' matplotlib networkx rdflib pyyaml ipython torch && pip install --no-deps room-env==3.0.6
    python benches/peers/from_python.py

The two sides take turns, and each one's best round counts.
"""

import json
import os
import random
import sqlite3
import time
from collections.abc import Callable
from typing import Any

import gymnasium
from room_env.envs.room3 import RoomEnv3
from room_env_step import STEPS, one_round

from kg_memory import Memory

ROUNDS, ENVS, CALLS = 7, 256, 20_000
Round = Callable[[], float]
Fact = tuple[str, str, str]


def vector_round(name: str, **keywords: Any) -> Round:
    """Seconds for a step of one environment under random actions. Unlike room-env's, its resets are included."""
    envs = gymnasium.make_vec(name, num_envs=ENVS, world="large-02", **keywords)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    actions = [envs.action_space.sample() for _ in range(STEPS + 1)]

    def run() -> float:
        start = time.perf_counter()
        for action in actions * 5:
            envs.step(action)
        return (time.perf_counter() - start) / (5 * STEPS * ENVS)

    return run


class Table:
    """A bounded memory in SQLite: one tail for each head and relation, and the least recently used evicted.

    With `commits`, each call is atomic, as a Memory's is. Without, all calls share one transaction, which is faster.
    """

    def __init__(self, capacity: int, commits: bool) -> None:
        self.room, self.now, self.commits = capacity, 0, commits
        self.db = sqlite3.connect(":memory:")
        self.db.executescript("""
            CREATE TABLE facts (head, relation, tail, used, recalled, PRIMARY KEY (head, relation)) WITHOUT ROWID;
            CREATE INDEX by_use ON facts (used);
        """)
        self.run = self.db.cursor().execute

    def observe(self, facts: list[Fact]) -> None:
        self.now += 1
        for head, relation, tail in facts:
            row = (tail, self.now, head, relation)
            if self.run("UPDATE facts SET tail = ?, used = ? WHERE head = ? AND relation = ?", row).rowcount:
                continue
            self.run("INSERT INTO facts (tail, used, head, relation, recalled) VALUES (?, ?, ?, ?, 0)", row)
            if self.room:
                self.room -= 1
            else:
                oldest = self.run("SELECT head, relation FROM facts ORDER BY used LIMIT 1").fetchone()
                self.run("DELETE FROM facts WHERE head = ? AND relation = ?", oldest)
        if self.commits:
            self.db.commit()

    def ask(self, head: str, relation: str) -> Any:
        found = self.run("SELECT tail FROM facts WHERE head = ? AND relation = ?", (head, relation)).fetchone()
        if found:
            touch = "UPDATE facts SET used = ?, recalled = recalled + 1 WHERE head = ? AND relation = ?"
            self.run(touch, (self.now, head, relation))
        if self.commits:
            self.db.commit()
        return found and found[0]

    def keys(self) -> list[tuple[str, str]]:
        return self.run("SELECT head, relation FROM facts").fetchall()


def memory_rounds(memory: Any, keys: Callable[[], list[tuple[str, str]]], capacity: int) -> tuple[Round, Round]:
    """Seconds for an ask that finds its answer, and for observing one fact in a full memory that has been asked."""
    rng = random.Random(0)

    def facts(count: int) -> list[list[Fact]]:
        heads = (rng.randrange(10 * capacity) for _ in range(count))
        return [[(f"entity {head}", f"relation {head % 8}", f"entity {rng.randrange(capacity)}")] for head in heads]

    def ask() -> float:
        # New strings, laid out in the order of their use, so that fetching them is no part of the time.
        questions = json.loads(json.dumps(rng.choices(keys(), k=CALLS)))
        start = time.perf_counter()
        for head, relation in questions:
            memory.ask(head, relation)
        return (time.perf_counter() - start) / CALLS

    def observe() -> float:
        steps = facts(CALLS)
        start = time.perf_counter()
        for step in steps:
            memory.observe(step)
        return (time.perf_counter() - start) / CALLS

    for step in facts(2 * capacity):
        memory.observe(step)
    return ask, observe


def best_times(runs: list[Round]) -> list[float]:
    """In microseconds."""
    rounds = [[run() for run in runs] for _ in range(ROUNDS)]
    return [1e6 * min(times) for times in zip(*rounds, strict=True)]


def race_environments() -> None:
    world = RoomEnv3(terminates_at=STEPS - 1, room_size="large-02")
    rows = {
        "`Room-v0`": vector_round("kg_memory/Room-v0"),
        "`Transfer-v0`": vector_round("kg_memory/Transfer-v0"),
        "`Transfer-v0` with `observe_memory`": vector_round("kg_memory/Transfer-v0", observe_memory=True),
    }
    theirs, *ours = best_times([lambda: one_round(world), *rows.values()])
    print(f"| One environment's step | Time | Times as fast |\n|---|---|---|\n| `room-env` | {theirs:.1f} µs | |")
    for name, spent in zip(rows, ours, strict=True):
        print(f"| {name} | {spent:.2f} µs | {theirs / spent:.1f} |")


def race_memories(capacity: int) -> None:
    memories = [Memory(capacity, single="all"), Memory(capacity, single="all", policy="always", evict="lru")]
    pairs = [memory_rounds(memory, lambda of=memory: [entry[:2] for entry in of], capacity) for memory in memories]
    pairs += [memory_rounds(table, table.keys, capacity) for table in (Table(capacity, True), Table(capacity, False))]
    times = best_times([run for pair in pairs for run in pair])
    for call, (adaptive, lru, *tables) in (("ask", times[::2]), ("observe", times[1::2])):
        ours = (f"{spent:.2f} µs | {tables[0] / spent:.1f}, {tables[1] / spent:.1f}" for spent in (lru, adaptive))
        print(f"| `{call}` | {capacity:,} |", *(f"{cell} |" for cell in [*(f"{t:.1f} µs" for t in tables), *ours]))


if __name__ == "__main__":
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    race_environments()
    ours = (f"{name} | Times as fast as each |" for name in ("`Memory` with LRU", "Default `Memory`"))
    print("\n| Call | Entries | SQLite | SQLite, never committing |", *ours)
    print("|---" * 8 + "|")
    for capacity in (1000, 100_000):
        race_memories(capacity)
