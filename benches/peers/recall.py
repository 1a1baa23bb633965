"""How much of the evidence `recall` finds on three published sets, beside SQLite's FTS5, and how fast.

    python benches/peers/recall.py --locomo locomo10.json --mquake MQuAKE-hard.json --beam BEAM/chats/100K/*

Each conversation has its own memory, and its questions come after it.
"""

import argparse
import itertools
import random
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any

from conversations import Conversation, Turn, beam, locomo, locomo_observations, locomo_turns, mquake
from fts5 import FullText

from kg_memory import Memory

# The ranking was tuned on this many of LoCoMo's conversations and of MQuAKE-hard's cases, the first.
TUNED_CONVERSATIONS, TUNED_CASES = 5, 100
# The bounds in bytes, in percent of what a whole conversation takes.
SHARES = (5, 10, 25, 50, 75, 100)
POLICIES = {"adaptive": "adaptive", "first in, first out": "always"}
ROUNDS = 5


def told(turns: list[Turn], memory: Any) -> Any:
    """The memory, after these steps."""
    for turn in turns:
        memory.observe([turn.fact], turn.source, turn.at)
    return memory


def ours(turns: list[Turn], percent: int = 100, policy: str = "adaptive") -> Any:
    """A memory with this share of the bytes that the turns take."""
    whole = told(turns, Memory(len(turns), many="all"))
    if percent == 100:
        return whole
    return told(turns, Memory(len(turns), many="all", max_bytes=whole.nbytes * percent // 100, policy=policy))


def theirs(turns: list[Turn]) -> FullText:
    """A table with a row for each turn."""
    return FullText([(*turn.fact, turn.source) for turn in turns])


def shares(conversation: Conversation, memory: Any, limit: int = 10) -> list[float]:
    """For each question, the share of its evidence that is recalled."""
    covers = defaultdict(set)
    for turn in conversation.turns:
        covers[turn.fact] |= turn.covers
    found = (
        set().union(*(covers[row[:3]] for row in memory.recall(text, limit))) for text, _ in conversation.questions
    )
    return [
        len(each & evidence) / len(evidence) for each, (_, evidence) in zip(found, conversation.questions, strict=True)
    ]


def score(conversations: list[Conversation], make: Callable[..., Any], *settings: Any) -> float:
    """In percent, over all their questions."""
    return 100 * mean(share for each in conversations for share in shares(each, make(each.turns, *settings)))


def print_scores(sets: dict[str, list[Conversation]], cases: Conversation | None) -> None:
    """With room for everything."""
    print("| Set | Questions | FTS5 | `recall` |\n|---|---|---|---|")
    for name, each in sets.items():
        questions = sum(len(conversation.questions) for conversation in each)
        print(f"| {name} | {questions} | {score(each, theirs):.1f} | {score(each, ours):.1f} |")
    if cases:
        memory = told(cases.turns, Memory(len(cases.turns), single="all"))
        table = FullText([(*entry.fact, None) for entry in memory])
        # Only a whole chain counts.
        wholes = [[share == 1 for share in shares(cases, each, 20)] for each in (table, memory)]
        for name, first in (("MQuAKE-hard", 0), ("MQuAKE-hard, never tuned on", TUNED_CASES)):
            print(f"| {name} | {len(wholes[0]) - first} |", *(f"{100 * mean(each[first:]):.1f} |" for each in wholes))


def print_bounded(sets: dict[str, list[Conversation]], chart: Path | None) -> None:
    """With a share of the bytes."""
    curves = {
        (name, label): [score(conversations, ours, percent, policy) for percent in SHARES]
        for name, conversations in sets.items()
        for label, policy in POLICIES.items()
    }
    print("\n| Set | Keeping |", *(f"{percent}% |" for percent in SHARES), "\n" + "|---" * (2 + len(SHARES)) + "|")
    for (name, label), curve in curves.items():
        print(f"| {name} | {label} |", *(f"{point:.1f} |" for point in curve))
    if chart:
        from matplotlib import pyplot

        pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "recall"})
        figure, panels = pyplot.subplots(1, len(sets), figsize=(3.3 * len(sets), 3), sharey=True, squeeze=False)
        for panel, name in zip(panels[0], sets, strict=True):
            for label in POLICIES:
                panel.plot(SHARES, curves[name, label], marker="o", markersize=3, label=label)
            panel.set(xlabel="max_bytes, % of the conversation", ylim=(0, 100))
            panel.set_title(name, size=10)
        panels[0, 0].set_ylabel("Evidence in ten entries, %")
        panels[0, 0].legend(frameon=False)
        figure.savefig(chart, bbox_inches="tight", metadata={"Date": None})


def workloads(conversations: list[Conversation], size: int) -> dict[str, tuple[list[Turn], list[str]]]:
    """Each has this many turns, and some texts to recall from."""
    rng = random.Random(0)
    said = itertools.cycle(turn for conversation in conversations for turn in conversation.turns)
    # A number makes each repeat a text of its own.
    turns = [
        Turn((t.fact[0], "said", str(n)), f"{t.source} {n}", t.at, set())
        for n, t in zip(range(size), said, strict=False)
    ]
    # The questions are those of the conversations that are stored, wholly or in part.
    starts = itertools.accumulate((len(each.turns) for each in conversations), initial=0)
    asked = [
        text for each, start in zip(conversations, starts, strict=False) if start < size for text, _ in each.questions
    ]
    relations = ("lives_in", "works_at", "likes", "knows")
    facts = [(f"person{n // 4}", relations[n % 4], f"thing{rng.randrange(size // 4)}") for n in range(size)]
    bare = [Turn(fact, None, None, set()) for fact in facts]
    heads = [head for head, _, _ in rng.sample(facts, 100)]
    return {
        "LoCoMo's turns and questions": (turns, rng.sample(asked, 100)),
        "The same, with a word that is in every entry": (turns, [f"{text} said" for text in rng.sample(asked, 30)]),
        "Only that word": (turns, ["said"] * 30),
        'Bare facts, "where does X live?"': (bare, [f"where does {head} live?" for head in heads]),
        "Bare facts, one rare word": (bare, heads),
    }


def microseconds(memory: Any, texts: list[str]) -> float:
    """For one recall of ten entries."""
    start = time.perf_counter()
    for text in texts:
        memory.recall(text, 10)
    return 1e6 * (time.perf_counter() - start) / len(texts)


def print_speed(conversations: list[Conversation]) -> None:
    """The two sides take turns, and each one's best round counts."""
    print("\n| Workload | Entries | FTS5, µs | `recall`, µs | Times as fast | First call, ms |\n" + "|---" * 6 + "|")
    for size in (600, 100_000):
        for name, (turns, texts) in workloads(conversations, size).items():
            table, memory = theirs(turns), ours(turns)
            first = microseconds(memory, texts[:1]) / 1000
            rounds = [(microseconds(table, texts), microseconds(memory, texts)) for _ in range(ROUNDS)]
            slow, fast = map(min, zip(*rounds, strict=True))
            print(f"| {name} | {size:,} | {slow:,.0f} | {fast:,.1f} | {slow / fast:.1f} | {first:,.0f} |")


def main() -> None:
    """Run on whichever sets are given."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--locomo", type=Path, help="locomo10.json")
    parser.add_argument("--mquake", type=Path, help="MQuAKE-hard.json")
    parser.add_argument("--beam", type=Path, nargs="+", help="folders, each of one chat")
    parser.add_argument("--chart", type=Path, help="where to draw recall against the bound; it needs matplotlib")
    parser.add_argument("--speed", action="store_true", help="time it instead; this needs --locomo")
    given = parser.parse_args()
    if not given.locomo and (given.speed or not (given.mquake or given.beam)):
        parser.error("give --locomo or, unless it is to be timed, another set")
    if given.speed:
        return print_speed(locomo(given.locomo, locomo_turns))
    sets = {}
    for name, steps in (("turns", locomo_turns), ("observations", locomo_observations)) if given.locomo else ():
        sets[f"LoCoMo's {name}"] = locomo(given.locomo, steps)
        sets[f"LoCoMo's {name}, never tuned on"] = sets[f"LoCoMo's {name}"][TUNED_CONVERSATIONS:]
    sets["BEAM"] = [beam(folder) for folder in given.beam or []]
    sets = {name: conversations for name, conversations in sets.items() if conversations}
    print_scores(sets, given.mquake and mquake(given.mquake))
    print_bounded({name: each for name, each in sets.items() if "observations" not in name}, given.chart)


if __name__ == "__main__":
    main()
