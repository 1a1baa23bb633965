"""SQLite's full-text search, set up as well as we know how, to stand beside `Memory.recall`."""

import re
import sqlite3
from pathlib import Path
from typing import Any

# Our own stop words, so that both sides ignore the same ones.
WORDS = (Path(__file__).parents[2] / "src/memory/recall/words.rs").read_text(encoding="utf-8")
STOP_WORDS = set(re.findall(r'"([a-z]+)"', WORDS.split("fn is_stop_word")[1].split("}")[0]))


class FullText:
    """FTS5 with the Porter stemmer and BM25. A text's words are joined by OR."""

    def __init__(self, rows: list[tuple[str, str, str, str | None]], path: str = ":memory:") -> None:
        self.db = sqlite3.connect(path)
        self.db.execute("CREATE VIRTUAL TABLE facts USING fts5(head, relation, tail, source, tokenize=porter)")
        self.db.executemany("INSERT INTO facts VALUES (?, ?, ?, ?)", rows)
        self.db.execute("INSERT INTO facts(facts) VALUES ('optimize')")
        self.db.commit()

    def recall(self, text: str, limit: int) -> list[Any]:
        """The best rows, each as head, relation, tail and source."""
        words = re.findall(r"\w+", text.lower().replace("'s", ""))
        query = " OR ".join(f'"{word}"' for word in [word for word in words if word not in STOP_WORDS] or words)
        return self.db.execute("SELECT * FROM facts(?) ORDER BY bm25(facts) LIMIT ?", (query, limit)).fetchall()
