"""Time a `Database` beside a plain SQLite table with the same durability, and measure what it holds in memory.

    python benches/peers/database.py locomo10.json [FOLDER]

The files go in FOLDER, by default the system's temporary one. The sides take turns, and each one's median round counts.
"""

import argparse
import multiprocessing
import random
import resource
import sqlite3
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from conversations import Conversation, locomo, locomo_turns
from fts5 import FullText
from recall import told, workloads

import kg_memory

ROUNDS, CALLS = 7, 300
USERS, FACTS_EACH = 10_000, 100


class Table:
    """One tail for each head and relation. Like ours, each write is in the log on the disk when it returns."""

    def __init__(self, path: Path, facts: list[Any]) -> None:
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.executescript("""
            PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
            CREATE TABLE facts (head, relation, tail, recalled, PRIMARY KEY (head, relation)) WITHOUT ROWID; BEGIN
        """)
        self.db.executemany("INSERT INTO facts VALUES (?, ?, ?, 0)", facts)
        self.db.execute("COMMIT")

    def observe(self, facts: list[Any]) -> None:
        """One insert."""
        self.db.execute("REPLACE INTO facts VALUES (?, ?, ?, 0)", facts[0])

    def ask(self, head: str, relation: str) -> Any:
        """One statement, which finds the answer and notes its use."""
        query = "UPDATE facts SET recalled = recalled + 1 WHERE head = ? AND relation = ? RETURNING tail"
        return self.db.execute(query, (head, relation)).fetchall()


def microseconds(call: Callable[..., object], arguments: Sequence[Any]) -> float:
    """For each call."""
    start = time.perf_counter()
    for each in arguments:
        call(*each)
    return 1e6 * (time.perf_counter() - start) / len(arguments)


def medians(theirs: Any, ours: Any, arguments: Callable[[], Sequence[Any]]) -> tuple[float, float]:
    """Each side's microseconds for a call. Both get the same arguments."""
    rounds = [[microseconds(call, each) for call in (theirs, ours)] for each in (arguments() for _ in range(ROUNDS))]
    slow, fast = map(median, zip(*rounds, strict=True))
    return slow, fast


def race(name: str, size: int, theirs: Any, ours: Any, arguments: Callable[[], Sequence[Any]]) -> None:
    """Print a row."""
    slow, fast = medians(theirs, ours, arguments)
    print(f"| {name} | {size:,} | {slow:,.0f} | {fast:,.1f} | {slow / fast:.2f} |")


def race_all(folder: Path, size: int, conversations: list[Conversation]) -> None:
    """Every call, in a full memory of this size."""
    rng = random.Random(0)

    def fact(number: int) -> tuple[str, str, str]:
        return f"entity {number}", f"relation {number % 8}", f"entity {rng.randrange(size)}"

    def steps() -> list[Any]:
        return [([fact(rng.randrange(size, 100 * size))],) for _ in range(CALLS)]

    facts, path = [fact(number) for number in range(size)], folder / f"ours-{size}.db"
    table, db = Table(folder / f"theirs-{size}.db", facts), kg_memory.open(path)
    memory = db.memory("facts", size, single="all")
    memory.observe(facts)
    race("`ask`", size, table.ask, memory.ask, lambda: [each[:2] for each in rng.choices(facts, k=10 * CALLS)])
    race("`observe`, which also evicts", size, table.observe, memory.observe, steps)

    turns, texts = next(iter(workloads(conversations, size).values()))
    with db.transaction():
        said = told(turns, db.memory("turns", many="all"))
    index = FullText([(*turn.fact, turn.source) for turn in turns], str(folder / f"index-{size}.db"))
    race("`recall`", size, index.recall, said.recall, lambda: [(text, 10) for text in rng.sample(texts, 30)])

    other, lags = kg_memory.open(path).memory("facts"), []
    for step in steps():
        memory.observe(*step)
        lags.append(microseconds(other.ask, [step[0][0][:2]]))
    print(f"| `ask` that catches up on another handle's write | {size:,} | | {median(lags):.1f} | |")
    for name in ("facts", "turns"):
        spent = [microseconds(lambda name=name: kg_memory.open(path).memory(name), [()]) for _ in range(ROUNDS)]
        print(f"| Opening the {name} | {size:,} | | {median(spent):,.0f} | |")


def serve(path: Path, call: str) -> None:
    """Make one kind of call on memories in random order, and print this process's peak."""
    rng, db = random.Random(0), kg_memory.open(path)
    calls = {
        "ask": lambda memory: memory.ask("user", f"relation {rng.randrange(FACTS_EACH)}"),
        "observe": lambda memory: memory.observe([("user", f"relation {rng.randrange(FACTS_EACH)}", "changed")]),
        "recall": lambda memory: memory.recall(f"thing {rng.randrange(FACTS_EACH)}"),
        "feedback": lambda memory: memory.feedback("user", "relation 0", "thing 1"),
    }
    names = [(f"user {rng.randrange(USERS)}",) for _ in range(2 * USERS)]
    spent = microseconds(lambda name: calls[call](db.memory(name)), names)
    print(f"| `{call}` | {spent:.0f} | {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} |")


def fill(path: Path) -> None:
    """Make the many memories."""
    with kg_memory.open(path) as db:
        for user in range(USERS):
            facts = [("user", f"relation {n}", f"thing {n} of user {user}") for n in range(FACTS_EACH)]
            db.memory(f"user {user}", FACTS_EACH, single="all").observe(facts)


def main() -> None:
    """Print both tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("folder", nargs="?")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=given.folder) as folder:
        print(
            f"| On one of {USERS:,} memories of {FACTS_EACH} entries | µs | The process's peak, MB |\n|---|---|---|",
            flush=True,
        )
        path = Path(folder) / "many.db"
        # Each has a process of its own, while this one is still small.
        for work, *arguments in [(fill,), *((serve, call) for call in ("ask", "observe", "recall", "feedback"))]:
            process = multiprocessing.Process(target=work, args=(path, *arguments))
            process.start()
            process.join()
        print("\n| Call | Entries | SQLite, µs | Ours, µs | Times as fast |\n" + "|---" * 5 + "|")
        for size in (1000, 100_000):
            race_all(Path(folder), size, locomo(given.locomo, locomo_turns))


if __name__ == "__main__":
    main()
