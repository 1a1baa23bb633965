"""Time each command on logs, from its start to its exit.

    python benches/command.py kg-memory LOG...

The program needs the feature `sqlite`, and the Python package must be installed. The best round counts.
"""

import argparse
import csv
import io
import subprocess
import tempfile
import time
from pathlib import Path

import kg_memory

ROUNDS, CAPACITY = 3, 1000


def seconds(words: list[str | Path]) -> float:
    """For one run."""
    start = time.perf_counter()
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def time_all(program: str, log: Path, folder: Path) -> None:
    """Print a log's row. The database holds all of its facts."""
    printed = subprocess.check_output([program, "filter", "--log", log], text=True, stderr=subprocess.DEVNULL)
    facts = [(row["head"], row["relation"], row["tail"]) for row in csv.DictReader(io.StringIO(printed))]
    with kg_memory.open(folder / "facts.db") as db:
        db.memory("all", many="all").observe(facts)
    source: list[str | Path] = ["--log", log, "--capacity", str(CAPACITY)]
    commands: list[list[str | Path]] = [
        ["eval", *source],
        ["filter", *source],
        ["explain", *source, "--out", folder / "page"],
        ["train", *source, "--out", folder / "policy", "--force"],
        ["db", "recall", folder / "facts.db", "all", facts[0][0]],
        ["db", "export", folder / "facts.db", "all"],
    ]
    best = (min(seconds([program, *words]) for _ in range(ROUNDS)) for words in commands)
    print(f"| {log.name} | {len(facts):,} |", *(f"{1000 * each:,.0f} |" for each in best))


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("logs", type=Path, nargs="+")
    given = parser.parse_args()
    print("| ms | Facts | `eval` | `filter` | `explain` | `train` | `db recall` | `db export` |\n" + "|---" * 8 + "|")
    for log in given.logs:
        with tempfile.TemporaryDirectory() as folder:
            time_all(given.program, log, Path(folder))


if __name__ == "__main__":
    main()
