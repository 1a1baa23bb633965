"""A database under processes that write together, are killed, run out of disk, and fork."""

import asyncio
import copy
import multiprocessing
import os
import pickle
import random
import resource
import signal
import subprocess
import sys
import threading
import time

import pytest

import kg_memory
from kg_memory import Memory

FORK = multiprocessing.get_context("fork")
HOME = ("ann", "lives_in", "rome")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "assistant.db"


def in_child(work):
    child = FORK.Process(target=work)
    child.start()
    return child


def succeeds(child):
    child.join(60)
    return child.exitcode == 0


def test_four_processes_lose_none_of_their_writes(path):
    def write(worker):
        with kg_memory.open(path, timeout=60) as db:
            memory = db.memory("shared")
            for n in range(1000):
                memory.observe([(f"{worker} {n}", "is", "here")])

    # They also race to make the file and the memory.
    children = [in_child(lambda worker=worker: write(worker)) for worker in range(4)]
    assert all([succeeds(child) for child in children])
    memory = kg_memory.open(path).memory("shared")
    assert {entry.head for entry in memory} == {f"{worker} {n}" for worker in range(4) for n in range(1000)}
    assert memory.steps == 4000


def test_after_each_of_100_kills_every_acknowledged_step_is_there_and_none_is_half(path):
    def write(acknowledge):
        memory = kg_memory.open(path).memory("m", many="all", single="reached")
        while True:
            step = str(memory.steps)
            memory.observe([(step, "has", part) for part in "abc"] + [("count", "reached", step)], source=step * 50)
            os.write(acknowledge, f"{step} ".encode())

    rng, acknowledged = random.Random(0), 0
    for kill in range(100):
        reading, writing = os.pipe()
        child = in_child(lambda writing=writing: write(writing))
        os.close(writing)
        with open(reading, "rb", buffering=0) as pipe:
            # Some are killed as they open the file.
            heard = pipe.read(1) if kill % 4 else b""
            time.sleep(rng.uniform(0, 0.01))
            child.kill()
            child.join()
            acknowledged = max([acknowledged, *(int(step) + 1 for step in (heard + pipe.read()).split())])
        assert child.exitcode == -signal.SIGKILL
        with kg_memory.open(path) as db:
            memory = db.memory("m", many="all", single="reached")
            steps = memory.steps
            whole = {(str(step), "has", part) for step in range(steps) for part in "abc"}
            assert steps >= acknowledged
            assert {entry.fact for entry in memory} == whole | (
                {("count", "reached", str(steps - 1))} if steps else set()
            )
            assert all(entry.source == str(entry.time_added) * 50 for entry in memory)
    assert acknowledged >= 75


def test_a_full_disk_leaves_the_file_and_the_open_memory_as_they_were(path):
    def fill():
        memory = kg_memory.open(path).memory("m", single="all")
        memory.observe([HOME])
        memory.ask("ann", "lives_in")
        before = memory.entries()
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, most))
        # The first fails as it commits, and the second as it is written.
        for size in (1_000_000, 20_000_000):
            with pytest.raises(OSError, match="assistant.db"):
                memory.observe([("ann", "lives_in", "oslo")], source="x" * size)
            assert memory.entries() == before
            assert [entry.fact for entry in kg_memory.open(path).memory("m")] == [HOME]
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
        memory.observe([("bob", "lives_in", "bern")])

    assert succeeds(in_child(fill))
    assert [entry.tail for entry in kg_memory.open(path).memory("m")] == ["rome", "bern"]


def test_a_handle_works_in_a_child_even_after_the_parent_has_closed_the_file(path):
    db = kg_memory.open(path)
    memory = db.memory("m")
    memory.observe([HOME])
    memory.ask("ann", "lives_in")
    has_written, has_closed = FORK.Event(), FORK.Event()

    def write():
        memory.observe([("a", "is", "here")])
        has_written.set()
        has_closed.wait(30)
        memory.observe([("b", "is", "here")])

    child = in_child(write)
    has_written.wait(30)
    db.close()
    has_closed.set()
    assert succeeds(child)
    entries = kg_memory.open(path).memory("m").entries()
    assert [(entry.head, entry.num_recalled) for entry in entries] == [("ann", 1), ("a", 0), ("b", 0)]


def test_a_child_that_is_forked_inside_a_transaction_raises_and_spoils_nothing(path):
    def use():
        for call in (lambda: len(memory), lambda: kg_memory.open(path)):
            with pytest.raises(ValueError, match="forked during"):
                call()

    with kg_memory.open(path) as db:
        memory = db.memory("m")
        with db.transaction():
            memory.observe([HOME])
            assert succeeds(in_child(use))
    assert HOME in kg_memory.open(path).memory("m")


def test_a_block_that_raises_changes_nothing_and_others_wait_for_one_that_does_not(path):
    db = kg_memory.open(path)
    memory, impatient = db.memory("m"), kg_memory.open(path, timeout=0.05).memory("m")
    with pytest.raises(KeyError), db.transaction():
        memory.observe([HOME])
        raise KeyError
    assert len(memory) == 0
    with db.transaction():
        memory.observe([HOME])
        with pytest.raises(TimeoutError, match="after 50ms"):
            impatient.observe([("a", "is", "here")])
        waiting = threading.Thread(target=memory.observe, args=([("b", "is", "here")],))
        waiting.start()
        assert len(impatient) == 0
    waiting.join()
    assert [entry.head for entry in impatient] == ["ann", "b"]


def test_another_tasks_write_cannot_be_lost_with_a_transaction(path):
    db = kg_memory.open(path)
    memory = db.memory("m")

    async def inside():
        with db.transaction():
            with db.transaction():
                copy.deepcopy(memory).observe([HOME])
            await asyncio.sleep(0)
            assert HOME in memory

    async def outside():
        memory.observe([("b", "is", "here")])

    async def both():
        return await asyncio.gather(inside(), outside(), return_exceptions=True)

    kept, refused = asyncio.run(both())
    assert kept is None and "do not await" in str(refused) and len(memory) == 1 and "m" in db


def test_a_copy_or_a_pickle_is_another_handle_and_an_export_is_not(path, tmp_path):
    db = kg_memory.open(path)
    memory = db.import_memory("m", Memory(5, history="lives_in"))
    exported = db.export_memory("m")
    for town, handle in [("rome", copy.deepcopy(memory)), ("oslo", pickle.loads(pickle.dumps(memory)))]:
        handle.observe([("ann", "lives_in", town)])
    memory.save(tmp_path / "file")
    assert len(exported) == 0 and len(Memory.load(tmp_path / "file").history("ann", "lives_in")) == 2
    with pytest.raises(ValueError, match="cannot hold a function"):
        db.memory("own", policy=lambda fact, view: True)
    assert db.names() == ["m"] and db.delete("m") and not db.delete("m")


def test_what_questions_taught_is_written_at_exit(path):
    kg_memory.open(path).memory("m").observe([HOME])
    program = f"import kg_memory; memory = kg_memory.open({str(path)!r}).memory('m'); memory.ask('ann', 'lives_in')"
    subprocess.run([sys.executable, "-c", program], check=True)
    assert kg_memory.open(path).memory("m").entries()[0].num_recalled == 1
