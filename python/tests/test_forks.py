"""Forks, and processes that die. Each program runs in an interpreter of its own, so that a hang fails only its test."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

from kg_memory import Memory

pytestmark = pytest.mark.skipif(os.name != "posix", reason="forks")

PRELUDE = """
import os, signal, sys, threading, time
from kg_memory import Memory

def in_child(work):
    if os.fork() == 0:
        signal.alarm(20)
        work()
        sys.exit()
    assert os.wait()[1] == 0

def is_refused(call):
    try:
        call()
    except RuntimeError as error:
        assert "forked" in str(error), error
        return True
    return False
"""

# Leaves a thread inside `observe`, and so with the lock of `busy`, until `release` is set.
BLOCKED = """
inside, release = threading.Event(), threading.Event()

def rule(fact, view):
    inside.set()
    return release.wait()

busy = Memory(10, policy=rule)
threading.Thread(target=busy.observe, args=([("ann", "is_in", "garden")],), daemon=True).start()
inside.wait()
"""


def run(folder, *parts):
    program = "".join(map(textwrap.dedent, (PRELUDE, *parts)))
    return subprocess.run([sys.executable, "-c", program], cwd=folder, timeout=120).returncode


def test_a_memory_that_was_in_use_at_a_fork_raises_in_the_child_and_others_answer(tmp_path):
    program = """
        idle = Memory(10)
        idle.observe([("bob", "is_in", "hall")])

        def child():
            assert is_refused(lambda: busy.ask("ann", "is_in")) and is_refused(lambda: busy.save("file"))
            assert idle.ask("bob", "is_in") == "hall"

        in_child(child)
        release.set()
        assert busy.ask("ann", "is_in") == "garden"
    """
    assert run(tmp_path, BLOCKED, program) == 0


def test_a_child_that_is_forked_while_another_thread_saves_answers_or_raises(tmp_path):
    program = """
        memory = Memory(20_000, policy="always")
        memory.observe([(f"thing {n}", "is_in", "hall") for n in range(20_000)])
        done = threading.Event()

        def save():
            while not done.is_set():
                memory.save("file")

        def ask():
            assert memory.ask("thing 7", "is_in") == "hall"

        saver = threading.Thread(target=save)
        saver.start()
        try:
            for _ in range(10):
                in_child(lambda: is_refused(ask))
        finally:
            done.set()
    """
    assert run(tmp_path, program) == 0


def test_a_child_does_not_wait_at_exit_for_its_parents_rules(tmp_path):
    program = """
        start = time.monotonic()
        in_child(lambda: None)
        assert time.monotonic() - start < 5
        release.set()
    """
    assert run(tmp_path, BLOCKED, program) == 0


def test_a_rule_that_forks_leaves_both_processes_a_whole_memory(tmp_path):
    program = """
        children = []
        memory = Memory(10, policy=lambda fact, view: children.append(os.fork()) is None)
        memory.observe([("ann", "is_in", "garden")])
        assert memory.ask("ann", "is_in") == "garden"
        assert children == [0] or os.wait()[1] == 0
    """
    assert run(tmp_path, program) == 0


def test_forked_workers_that_save_into_one_folder_each_get_their_own_file(tmp_path):
    program = """
        import multiprocessing

        def save(number):
            memory = Memory(10)
            memory.observe([("file", "belongs_to", str(number))])
            memory.save(f"{number}.memory")

        # Whatever the first save sets up is then inherited by every worker.
        save(0)
        with multiprocessing.get_context("fork").Pool(8) as pool:
            pool.map(save, range(400), chunksize=1)
    """
    assert run(tmp_path, program) == 0
    owners = {path.name: Memory.load(path).ask("file", "belongs_to") for path in tmp_path.iterdir()}
    assert owners == {f"{number}.memory": str(number) for number in range(400)}


def test_a_save_leaves_no_draft_of_a_process_that_was_killed_in_an_earlier_one(tmp_path):
    # The system kills a process that writes past its limit on a file's size, so this one dies inside its draft.
    program = """
        import resource

        memory = Memory.load("file")
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize("file") - 1,) * 2)
        memory.save("file")
    """
    path, memory = tmp_path / "file", Memory(10)
    memory.observe([("ann", "is_in", "garden"), ("bob", "is_in", "hall")])
    memory.save(path)
    assert run(tmp_path, program) == -signal.SIGXFSZ
    assert any(b"bob" in draft.read_bytes() for draft in tmp_path.iterdir() if draft != path)

    memory = Memory.load(path)
    assert memory.forget_name("bob") == 1
    memory.save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert b"bob" not in path.read_bytes()
