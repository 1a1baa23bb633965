"""Time each of a memory's other calls from Python, beside an indexed SQLite table that does the same.

    python benches/peers/calls.py locomo10.json [FOLDER]

A `Memory` meets a table in memory that never commits. A database meets a table on disk with the same durability and
erasure. The files go in FOLDER, by default the system's temporary one. The median of the rounds counts.
"""

import argparse
import contextlib
import random
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from conversations import Fact, locomo, locomo_turns
from database import medians

import kg_memory

FACTS_OF_A_HEAD, RELATIONS, FACTS_OF_A_SOURCE = 10, 5, 2
Step = tuple[list[Fact], str]


class Table:
    """Facts with their sources, times, pins and counts of use."""

    def __init__(self, steps: list[Step], path: Path | None) -> None:
        self.db = sqlite3.connect(path or ":memory:")
        self.run = self.db.execute
        self.is_durable = path is not None
        self.db.executescript("""
            PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
            CREATE TABLE facts (id INTEGER PRIMARY KEY, head, relation, tail, source, at, pinned, recalled);
            CREATE INDEX by_head ON facts (head, relation); CREATE INDEX by_tail ON facts (tail, relation);
            CREATE INDEX by_source ON facts (source)
        """)
        rows = ((*fact, source, time.time()) for facts, source in steps for fact in facts)
        self.db.executemany("INSERT INTO facts VALUES (NULL, ?, ?, ?, ?, ?, 0, 0)", rows)
        self.db.commit()

    def change(self, query: str, arguments: Sequence[Any]) -> list[Any]:
        rows = self.run(query, arguments).fetchall()
        if self.is_durable:
            self.db.commit()
        return rows

    def answers(self, head: str, relation: str) -> list[Any]:
        query = "UPDATE facts SET recalled = recalled + 1 WHERE head = ? AND relation = ? RETURNING *"
        return self.change(query, (head, relation))

    def about(self, name: str) -> list[Any]:
        return self.change("UPDATE facts SET recalled = recalled + 1 WHERE head = ?1 OR tail = ?1 RETURNING *", (name,))

    def history(self, head: str, relation: str) -> list[Any]:
        query = "SELECT * FROM facts WHERE head = ? AND relation = ? ORDER BY at DESC"
        return self.run(query, (head, relation)).fetchall()

    def pin(self, *fact: str) -> None:
        self.change("UPDATE facts SET pinned = 1 WHERE head = ? AND relation = ? AND tail = ?", fact)

    def erase(self, sources: list[Any]) -> None:
        self.db.executemany("UPDATE facts SET source = NULL WHERE source = ?", sources)
        if self.is_durable:
            self.db.commit()
            self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def forget(self, *fact: str) -> None:
        query = "DELETE FROM facts WHERE head = ? AND relation = ? AND tail = ? RETURNING source"
        self.erase(self.run(query, fact).fetchall())

    def forget_name(self, name: str) -> None:
        sources = self.run("DELETE FROM facts WHERE head = ?1 OR tail = ?1 RETURNING source", (name,)).fetchall()
        self.run("UPDATE facts SET source = NULL WHERE source LIKE ?", (f"%{name}%",))
        self.erase(sources)

    def entries(self) -> list[Any]:
        return self.run("SELECT * FROM facts").fetchall()

    def save(self, path: Path) -> None:
        self.db.commit()
        with contextlib.closing(sqlite3.connect(f"{path}.db")) as file:
            self.db.backup(file)


def steps_of(size: int, texts: list[str], rng: random.Random) -> list[Step]:
    """Facts among people, each pair with a turn of a conversation as its source."""
    people = [f"person{number:06}" for number in range(size // FACTS_OF_A_HEAD)]
    facts = [(people[n % len(people)], f"relation {rng.randrange(RELATIONS)}", rng.choice(people)) for n in range(size)]
    starts = range(0, size, FACTS_OF_A_SOURCE)
    return [(facts[start : start + FACTS_OF_A_SOURCE], f"{rng.choice(texts)} {start}") for start in starts]


def race(table: Table, memory: Any, steps: list[Step], folder: Path) -> Iterator[tuple[str, float, float]]:
    """Each call's name, and the microseconds of the table and of the memory."""
    rng = random.Random(1)
    facts = [fact for each, _ in steps for fact in each]
    doomed_facts = iter(rng.sample(facts, 100))
    doomed_names = iter(rng.sample(sorted({fact[0] for fact in facts}), 20))
    calls: dict[str, Callable[[], Sequence[Any]]] = {
        "answers": lambda: [fact[:2] for fact in rng.sample(facts, 300)],
        "about": lambda: [fact[:1] for fact in rng.sample(facts, 300)],
        "history": lambda: [fact[:2] for fact in rng.sample(facts, 300)],
        "entries": lambda: [()],
        "save": lambda: [(folder / f"saved-{rng.random()}",)],
        "pin": lambda: rng.sample(facts, 50),
        "forget": lambda: [next(doomed_facts) for _ in range(10)],
        "forget_name": lambda: [(next(doomed_names),) for _ in range(2)],
    }
    for name, arguments in calls.items():
        yield name, *medians(getattr(table, name), getattr(memory, name), arguments)


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("folder", nargs="?")
    given = parser.parse_args()
    texts = [turn.source for each in locomo(given.locomo, locomo_turns) for turn in each.turns]
    cells: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory(dir=given.folder) as name:
        folder = Path(name)
        for is_durable, size in ((False, 1000), (False, 100_000), (True, 1000), (True, 100_000)):
            steps = steps_of(size, texts, random.Random(0))
            table = Table(steps, folder / f"theirs-{size}.db" if is_durable else None)
            memory = kg_memory.Memory(size, many="all")
            for step in steps:
                memory.observe(*step)
            if is_durable:
                db = kg_memory.open(folder / f"ours-{size}.db")
                db.import_memory("facts", memory)
                memory = db.memory("facts")
            for call, slow, fast in race(table, memory, steps, folder):
                cells.setdefault(call, []).append(f"{fast:,.1f} ({slow / fast:.1f})")
    print(
        "| µs (times as fast) | `Memory` of 1,000 | Of 100,000 | In a database: 1,000 | 100,000 |\n" + "|---" * 5 + "|"
    )
    for call, row in cells.items():
        print(f"| `{call}` |", " | ".join(row), "|")


if __name__ == "__main__":
    main()
