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
