"""An assistant's memory: told far more than it can hold, it keeps what is pinned and what is asked for."""

import tempfile
from pathlib import Path

from kg_memory import Memory

memory = Memory(50, single=["lives_in"], many=["allergic_to"], pinned=["allergic_to"])
memory.observe([("ann", "allergic_to", "nuts")], source="I can't eat nuts.")
memory.observe([("ann", "lives_in", "Leeds")], source="I live in Leeds.")
step = memory.observe([("ann", "lives_in", "Oslo")], source="We have moved to Oslo!")
print("No longer true:", step.replaced[0].fact)

for turn in range(2000):
    memory.observe([("ann", "mentioned", f"topic {turn}")])
    if turn % 20 == 0:
        assert memory.ask("ann", "lives_in") == "Oslo"

print("For the prompt:")
for entry in memory.about("ann", limit=2):
    print(f"  {entry.head} {entry.relation} {entry.tail}, from {entry.source!r}")

with tempfile.TemporaryDirectory() as folder:
    memory.save(Path(folder) / "ann.memory")
    memory = Memory.load(Path(folder) / "ann.memory")
assert ("ann", "allergic_to", "nuts") in memory

print(f"Forgot {memory.forget_name('ann')} facts about ann:", memory)
