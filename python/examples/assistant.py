"""An assistant's memory, from the first message to erasure. docs/assistant.md goes through it."""

import tempfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

from kg_memory import Memory

# A clock of our own lets the example skip ahead. Leave it out to use the system's.
now = datetime(2026, 5, 8, tzinfo=timezone.utc)
memory = Memory(
    200, max_bytes=30_000, history=["lives_in"], many=["allergic_to", "said"], pinned=["allergic_to"], clock=lambda: now
)

# Your own extractor turns each message into facts.
memory.observe([("ann", "lives_in", "Leeds"), ("ann", "allergic_to", "nuts")], source="I'm in Leeds. Nuts make me ill.")
memory.observe([("ann", "coach", "Tom"), ("Tom", "born_in", "Bergen")], source="Tom coaches me. He's from Bergen.")

# An update.
now += timedelta(days=30)
step = memory.observe([("ann", "lives_in", "Oslo")], source="We have moved to Oslo!")
print("Replaced:", step.replaced[0])

# A correction.
memory.observe([("ann", "lives_in", "Rome")], source="Rome would be a fine place to live.")
memory.forget("ann", "lives_in", "Rome")
assert memory.ask("ann", "lives_in") == "Oslo"

# A temporary fact.
memory.observe([("ann", "is_visiting", "Paris")], until=now + timedelta(days=3))
assert memory.ask("ann", "is_visiting") == "Paris"
now += timedelta(days=3)
assert memory.ask("ann", "is_visiting") is None

# The past.
memory.observe([("ann", "lives_in", "York")], at=datetime(2019, 9, 1, tzinfo=timezone.utc))
print("Ann's homes:", *memory.history("ann", "lives_in"), sep="\n  ")

# Far more chatter than it can hold, and a prompt of bounded size.
for turn in range(2000):
    memory.observe([("ann", "said", str(turn))], source="OK, thanks!")
prompt = [str(entry) for entry in memory.recall("Which town does Ann's coach come from?", max_chars=130)]
print("For the prompt:", *prompt, sep="\n  ")
assert prompt[1].startswith("(Tom, born_in, Bergen)") and ("ann", "allergic_to", "nuts") in memory

# Erasure.
memory.forget_name("Tom")
with tempfile.TemporaryDirectory() as folder:
    memory.save(Path(folder) / "ann.memory")
    assert b"Bergen" not in (Path(folder) / "ann.memory").read_bytes()
