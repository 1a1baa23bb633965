"""Read LoCoMo, BEAM and MQuAKE-hard, as their authors publish them, into steps and questions."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

Fact = tuple[str, str, str]


@dataclass(frozen=True)
class Turn:
    """One step."""

    fact: Fact
    source: str | None
    at: datetime | None
    covers: set[str]
    """The evidence that its entry counts as."""


@dataclass(frozen=True)
class Conversation:
    """Steps, and then questions, each with its evidence."""

    turns: list[Turn]
    questions: list[tuple[str, set[str]]]


def ids(value: Any) -> set[str]:
    """The ids in a value, however it is nested. A string may list several."""
    if isinstance(value, list | dict):
        return set().union(*map(ids, value.values() if isinstance(value, dict) else value))
    return set() if value is None else set(re.findall(r"[^ ,;]+", str(value)))


def with_evidence(asked: list[Any], key: str) -> list[tuple[str, set[str]]]:
    """The questions that name any."""
    return [(each["question"], ids(each[key])) for each in asked if ids(each.get(key))]


def utc(text: str, layout: str) -> datetime:
    """The sets give no zone."""
    return datetime.strptime(text, layout).replace(tzinfo=timezone.utc)


def locomo_turns(sample: Any, session: str, at: datetime) -> Iterator[Turn]:
    """What was said, with any picture's caption."""
    for turn in sample["conversation"].get(session, []):
        said = " ".join(turn[key] for key in ("text", "blip_caption") if key in turn)
        yield Turn((turn["speaker"], "said", turn["dia_id"]), said, at, {turn["dia_id"]})


def locomo_observations(sample: Any, session: str, at: datetime) -> Iterator[Turn]:
    """The sentences that its authors drew from the turns."""
    for speaker, notes in sample["observation"].get(f"{session}_observation", {}).items():
        yield from (Turn((speaker, "noted", note[0]), None, at, ids(note[1])) for note in notes)


def locomo(path: Path, steps: Any) -> list[Conversation]:
    """Each conversation of locomo10.json, with one of the two functions above making its steps."""

    def conversation(sample: Any) -> Conversation:
        turns: list[Turn] = []
        for number in range(1, len(sample["conversation"])):
            if start := sample["conversation"].get(f"session_{number}_date_time"):
                turns += steps(sample, f"session_{number}", utc(start, "%I:%M %p on %d %B, %Y"))
        # Category 5 asks about what was never said.
        return Conversation(turns, with_evidence([each for each in sample["qa"] if each["category"] != 5], "evidence"))

    return [conversation(sample) for sample in json.loads(path.read_bytes())]


def beam(folder: Path) -> Conversation:
    """One chat."""
    turns, at = [], None
    for batch in json.loads((folder / "chat.json").read_bytes()):
        for message in (message for exchange in batch["turns"] for message in exchange):
            if anchor := message.get("time_anchor") or batch.get("time_anchor"):
                at = utc(anchor, "%B-%d-%Y")
            number = str(message["id"])
            turns.append(Turn((message["role"], "said", number), message["content"].split("->->")[0], at, {number}))
    kinds = json.loads((folder / "probing_questions/probing_questions.json").read_bytes())
    return Conversation(turns, with_evidence([each for kind in kinds.values() for each in kind], "source_chat_ids"))


def mquake(path: Path) -> Conversation:
    """All the cases' facts, and then all their edits."""
    cases = json.loads(path.read_bytes())
    keys = ("triples_labeled", "new_triples_labeled")
    facts = [tuple(fact) for key in keys for case in cases for fact in case["orig"][key]]
    questions = [(case["questions"][0], {"|".join(fact) for fact in case["orig"][keys[1]]}) for case in cases]
    return Conversation([Turn(fact, None, None, {"|".join(fact)}) for fact in facts], questions)
