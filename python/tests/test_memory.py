import copy
import errno
import pickle
import random

import numpy as np
import pandas as pd
import pytest

from kg_memory import Entry, Fact, Memory, Policy

GARDEN = ("ann", "is_in", "garden")


def used(memory, seed, steps=300):
    """Uses a memory at random, and returns all that it said."""
    rng, said = random.Random(seed), []
    for _ in range(steps):
        said.append(memory.observe([(f"p{rng.randrange(60)}", "is_in", f"r{rng.randrange(9)}")], source="chat"))
        said.append(memory.ask(f"p{rng.randrange(12)}", "is_in"))
    return said


def test_a_question_may_lack_any_part():
    memory = Memory(10)
    memory.observe([GARDEN])
    assert memory.ask("ann", "is_in") == "garden"
    assert memory.ask(relation="is_in", tail="garden") == "ann"
    assert memory.ask("ann", tail="garden") == "is_in"
    assert memory.ask("bob", "is_in") is None
    [entry] = memory.answers(relation="is_in", tail="garden")
    assert entry == Entry(*GARDEN, 0, 1, 4, False, None, 0, True, entry.at, None)


def test_a_step_lists_what_it_did():
    memory = Memory(2, single="is_in", pinned=["likes"], policy=lambda fact, view: fact.head != "eve")
    memory.observe([GARDEN], source="I'm outside")
    step = memory.observe([("ann", "is_in", "attic"), ("eve", "is_in", "hall")])
    assert (step.kept, step.dropped) == ([("ann", "is_in", "attic")], [("eve", "is_in", "hall")])
    assert [(entry.fact, entry.source) for entry in step.replaced] == [(GARDEN, "I'm outside")]
    assert [decision.keep for decision in step.decisions] == [True, False]
    step = memory.observe([("ann", "likes", food) for food in ("tea", "jam", "pie")])
    assert ([entry.tail for entry in step.evicted], step.evicted_values) == (["attic"], [None])
    assert step.refused == [Fact("ann", "likes", "pie")]
    assert pickle.loads(pickle.dumps(step)) == step != memory.observe([])


def test_it_is_a_collection_of_its_entries():
    memory = Memory(10, many="all")
    memory.observe(fact for fact in [GARDEN, ["bob", "is_in", "hall"], np.array(["bob", "is_in", "école"])])
    assert len(memory) == 3 and GARDEN in memory and ("ann", "is_in", "hall") not in memory
    assert list(memory) == memory.entries() and all(entry in memory for entry in memory)
    assert repr(memory) == "<Memory: 3 of 10 entries, after 1 steps>"
    assert [entry.tail for entry in memory.answers("bob", "is_in", 1)] == ["école"]
    assert len(memory.about("bob")) == len(memory.matches("bob", "is_in")) == 2
    assert ":ann :is_in :garden" in memory.turtle()
    assert Memory(**memory.settings).settings == memory.settings and memory.settings["many"] == ["all"]
    assert [memory.forget(entry) for entry in memory] == [1, 1, 1] and len(memory) == 0


def test_a_pin_stays_until_it_is_undone():
    memory = Memory(1, policy="always")
    assert memory.pin(*GARDEN).kept == [GARDEN]
    with pytest.raises(ValueError, match="pins fill"):
        memory.pin(("bob", "is_in", "hall"))
    memory.observe([("bob", "is_in", "hall")])
    assert [(entry.fact, entry.pinned) for entry in memory] == [(GARDEN, True)]
    assert memory.unpin(GARDEN) and not memory.unpin(*GARDEN)
    assert memory.forget_name("garden") == 1


def test_a_saved_pickled_or_copied_memory_goes_on_as_the_original_does(tmp_path):
    # `int()` is 0, so this clock stands still, and it can be pickled.
    memory = Memory(20, single=["is_in"], clock=int)
    used(memory, 0)
    memory.save(tmp_path / "m")
    loaded = Memory.load(tmp_path / "m", clock=int)
    twins = [loaded, pickle.loads(pickle.dumps(memory)), copy.copy(memory), copy.deepcopy(memory)]
    said = used(memory, 1)
    assert all(used(twin, 1) == said and twin.entries() == memory.entries() for twin in twins)


def test_memories_that_rust_saved_open(data, tmp_path):
    files = sorted(data.glob("format-*/*.memory"))
    assert len(files) > 5
    for file in files:
        memory = Memory.load(file, rule=(lambda fact, view: True) if file.stem == "rule" else None)
        assert len(memory) > 0
        memory.save(tmp_path / "again")
        assert Memory.load(tmp_path / "again", rule=max).entries() == memory.entries()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda m: Memory(-1), ValueError, "capacity is -1"),
        (lambda m: Memory(10**9), ValueError, "at most"),
        (lambda m: Memory(10**30), ValueError, "capacity"),
        (lambda m: Memory(1.5), TypeError, "not float"),
        (lambda m: Memory(True), TypeError, "not bool"),
        (lambda m: Memory(5, single=["a"], many="a"), ValueError, "both single and many"),
        (lambda m: Memory(5, single=[1]), TypeError, "not int"),
        (lambda m: Memory(5, policy="allways"), ValueError, 'did you mean "always"'),
        (lambda m: Memory(5, policy=3), TypeError, "a Policy, a rule's name or a function"),
        (lambda m: Memory(5, evicts="lru"), TypeError, 'did you mean "evict"'),
        (lambda m: Memory(5, evict="lru"), ValueError, 'add the rule "always"'),
        (lambda m: m.observe(GARDEN), TypeError, "holds a str"),
        (lambda m: m.observe(None), TypeError, "not NoneType"),
        (lambda m: m.observe([("a", "b", "c"), ("a", "b")]), ValueError, "2 parts"),
        (lambda m: m.observe([("a", "b", "c"), ("a", "b", 3)]), TypeError, "not int"),
        (lambda m: m.observe([{"a", "b", "c"}]), TypeError, "not set"),
        (lambda m: m.observe([("a", "b", "\ud800")]), UnicodeError, "surrogate"),
        (lambda m: m.observe(("a", "b", str(1 / n)) for n in (1, 0)), ZeroDivisionError, "zero"),
        (lambda m: m.observe([("a", "b", "c")], source=1), TypeError, "str"),
        (lambda m: m.ask("ann"), TypeError, "exactly two"),
        (lambda m: m.ask(*GARDEN), TypeError, "exactly two"),
        (lambda m: m.ask("ann", 1), TypeError, "str"),
        (lambda m: m.answers("ann", "is_in", limit=-1), ValueError, "limit is -1"),
        (lambda m: m.forget("ann", "is_in"), TypeError, "whole fact"),
        (lambda m: "ann" in m, TypeError, "not str"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, error, words):
    memory = Memory(10)
    memory.observe([GARDEN])
    before = pickle.dumps(memory)
    with pytest.raises(error, match=words):
        call(memory)
    assert pickle.dumps(memory) == before


def test_files_that_cannot_be_used_raise_the_usual_errors(tmp_path, data):
    with pytest.raises(FileNotFoundError) as missing:
        Memory.load(tmp_path / "absent")
    assert (missing.value.errno, missing.value.filename) == (errno.ENOENT, str(tmp_path / "absent"))
    with pytest.raises(IsADirectoryError):
        Policy.load(tmp_path)
    with pytest.raises(IsADirectoryError):
        Memory(1).save(tmp_path)
    with pytest.raises(FileNotFoundError):
        Memory(1).save(tmp_path / "absent" / "m")
    with pytest.raises(ValueError, match="holds a policy, not a memory"):
        Memory.load(data / "format-2" / "adaptive.policy")
    with pytest.raises(ValueError, match="keeps no memory"):
        Memory(5, policy=Policy.load(data / "format-1" / "lstm.policy"))


@pytest.mark.parametrize(("kind", "name"), [(Memory, "adaptive.memory"), (Policy, "gcn-local-stm.policy")])
def test_a_damaged_file_is_refused(kind, name, data, tmp_path):
    whole, rng = (data / "format-2" / name).read_bytes(), random.Random(0)
    for place in [*range(32), *rng.sample(range(len(whole)), 50)]:
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x40]) + whole[place + 1 :]):
            (tmp_path / name).write_bytes(damaged)
            with pytest.raises(ValueError, match=name):
                kind.load(tmp_path / name)


@pytest.mark.parametrize("key", ["single", "many", "pinned"])
def test_a_name_with_a_comma_is_declared_only_in_a_list(key):
    with pytest.raises(ValueError, match="pass a list"):
        Memory(2, **{key: "allergic_to,blood"})
    assert Memory(2, **{key: ["a,b"]}).settings[key] == ["a,b"]


def test_a_type_error_names_the_argument_and_the_mend():
    memory, frame = Memory(9), pd.DataFrame([{"head": "a", "relation": "b", "tail": "c"}])
    for call, words in [
        (lambda: Memory(9, pin=["a"]), 'unknown keyword "pin".*pinned'),
        (lambda: memory.ask(1, "r"), "head must be a str, not int"),
        (lambda: memory.feedback("a", "b", 1), "truth must be a str"),
        (lambda: memory.observe(frame), "to_numpy"),
    ]:
        with pytest.raises(TypeError, match=words):
            call()
    assert memory.observe(frame[["head", "relation", "tail"]].to_numpy()).kept == [("a", "b", "c")]


@pytest.mark.parametrize(("window", "stays"), [(None, 2), (6, 6), (0, 0)])
def test_the_window_holds_the_newest_facts_though_only_others_are_asked_for(window, stays):
    memory = Memory(8, window=window)
    for step in range(300):
        for head in (f"asked{i}" for i in range(8)):
            if memory.ask(head, "is_in") is None:
                memory.observe([(head, "is_in", "den")])
        memory.observe([(f"remark{step}.{i}", "said", "hi") for i in range(6)])
    assert sum(entry.fact.relation == "said" for entry in memory.entries()) == stays
