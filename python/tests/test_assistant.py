"""Recall, times and bounds, as far as Python has its own forms of them."""

import copy
import pickle
import time
from datetime import date, datetime, timedelta, timezone

import pytest

from kg_memory import Memory

UTC = timezone.utc
MAY = datetime(2023, 5, 8, 13, 56, 0, 123456, tzinfo=UTC)
HOME = ("ann", "lives_in", "rome")


def may():
    return MAY


@pytest.mark.parametrize(
    "at",
    [MAY, MAY.timestamp(), MAY.astimezone(timezone(timedelta(hours=9))), MAY.astimezone().replace(tzinfo=None)],
)
def test_a_time_comes_back_in_utc_to_the_microsecond(at):
    memory = Memory(5)
    memory.observe([HOME], at=at)
    assert memory.entries()[0].at == MAY and memory.entries()[0].at.tzinfo == UTC


@pytest.mark.parametrize("at", [datetime.min, datetime(1969, 12, 31, 23, 59, 59, 999999), datetime.max])
def test_any_datetime_can_be_stored(at):
    memory = Memory(5)
    memory.observe([HOME], at=at.replace(tzinfo=UTC))
    assert memory.entries()[0].at == at.replace(tzinfo=UTC)


def test_a_fact_is_dated_now_by_default():
    memory, before = Memory(5), time.time()
    memory.observe([HOME])
    assert before - 0.001 <= memory.entries()[0].at.timestamp() <= time.time()


def test_a_clock_makes_facts_expire_and_goes_with_a_copy():
    now = [MAY]
    memory = Memory(5, history="lives_in", clock=lambda: now[0])
    memory.observe([HOME])
    memory.observe([("ann", "lives_in", "oslo")], until=MAY + timedelta(days=1))
    twin = copy.copy(memory)
    assert memory.ask("ann", "lives_in") == twin.ask("ann", "lives_in") == "oslo"
    now[0] += timedelta(days=1)
    assert memory.ask("ann", "lives_in") is twin.ask("ann", "lives_in") is None
    assert [(entry.tail, entry.until) for entry in twin.history("ann", "lives_in")] == [("oslo", now[0]), ("rome", MAY)]


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"at": "2023-05-08"}, TypeError, "at must be a datetime or seconds"),
        ({"until": date(2099, 1, 1)}, TypeError, "until must be a datetime"),
        ({"at": True}, TypeError, "not bool"),
        ({"at": float("nan")}, ValueError, "no time"),
        ({"at": 1000 * MAY.timestamp()}, ValueError, "seconds since 1970"),
        ({"at": MAY, "until": MAY - timedelta(seconds=1)}, ValueError, "before the facts were said"),
        ({"importance": -1}, ValueError, "importance is -1"),
        ({"importance": float("nan")}, ValueError, "importance is NaN"),
    ],
)
def test_bad_details_change_nothing(keywords, error, words):
    memory = Memory(5)
    with pytest.raises(error, match=words):
        memory.observe([HOME], **keywords)
    assert (len(memory), memory.steps) == (0, 0)


def test_max_chars_bounds_the_lines_of_a_prompt():
    memory = Memory(5, many="all", clock=may)
    memory.observe([("zoë", "likes", "tea")], source='I like "tea"\n', until=MAY + timedelta(days=1))
    line = '(zoë, likes, tea) [said 2023-05-08, until 2023-05-09] from "I like \\"tea\\" "'
    assert [str(entry) for entry in memory.recall("Zoe?", max_chars=len(line))] == [line]
    assert [entry.source for entry in memory.recall("Zoe?", max_chars=len(line) - 1)] == [None]
    assert memory.recall("Zoe?", max_chars=20) == []


def test_an_id_survives_a_repeat_and_a_pickle_and_leads_to_touch():
    memory = Memory(5, clock=may)
    memory.observe([("bob", "likes", "tea"), HOME])
    entry = memory.entries()[1]
    memory.observe([HOME])
    memory = pickle.loads(pickle.dumps(memory))
    assert memory.touch([memory.get(entry.id), ("no", "such", "fact")]) == 1
    assert memory.get(entry.id).num_recalled == 1 and memory.get(99) is None


def test_entries_share_one_copy_of_a_source():
    memory = Memory(1000)
    memory.observe([(str(n), "in", "book") for n in range(1000)], source="x" * 1_000_000)
    assert len({id(entry.source) for entry in memory.entries()}) == 1


def test_each_bound_stays_unless_it_is_given():
    memory = Memory(5, max_bytes=1000)
    memory.observe([(name, "r", "t") for name in "abcd"])
    assert len(memory.resize(3).evicted) == 1 and (memory.nbytes, memory.max_bytes) == (609, 1000)
    assert len(memory.resize(max_bytes=500).evicted) == 1 and memory.capacity == 3
    memory.declare(history="r")
    assert Memory(**memory.settings).settings == memory.settings
    assert memory.resize(max_bytes=None).evicted == [] and memory.max_bytes is None
    with pytest.raises(TypeError, match="max_bytes"):
        memory.resize(maxbytes=5)


def test_a_paste_that_would_empty_the_memory_is_handed_back_and_its_facts_stay():
    memory = Memory(1000, single=["lives_in"], max_bytes=100_000)
    assert memory.observe([(f"p{n}", "lives_in", "Rome") for n in range(400)], "hello").refused_source is None
    assert memory.observe([("p0", "lives_in", "Oslo")], "x" * 60_000).refused_source == "x" * 60_000
    assert (memory.ask("p0", "lives_in"), len(memory)) == ("Oslo", 400)
