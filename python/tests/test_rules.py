import gc
import os
import pickle
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from kg_memory import Memory, evaluate, explain


def novel(fact, view):
    return fact not in view


def picky(fact, view):
    if fact.tail == "cellar":
        raise LookupError("no cellars")
    return True


@pytest.mark.parametrize(
    ("rule", "name"), [(novel, "novel"), (lambda fact, _: fact.relation == "at_location", "locations")]
)
def test_a_function_scores_as_the_rule_that_it_spells(rule, name, helpdesk, tmp_path):
    assert evaluate("large-02-q", rule) == evaluate("large-02-q", name)
    assert evaluate(helpdesk, rule, capacity=12) == evaluate(helpdesk, name, capacity=12)
    ours, theirs = (explain("large-02", either, tmp_path / str(n)).page.parent for n, either in enumerate([rule, name]))
    assert (ours / "decisions.csv").read_text() == (theirs / "decisions.csv").read_text()


def test_a_rule_is_called_in_order_on_the_callers_thread():
    calls = []
    evaluate("small-01", lambda _, view: not calls.append((threading.get_ident(), view.step)), seeds=[0], episodes=3)
    assert {thread for thread, _ in calls} == {threading.get_ident()}
    steps = [step for _, step in calls]
    assert sum(later < earlier for earlier, later in zip(steps, steps[1:], strict=False)) == 2


def test_a_view_shows_the_memory_before_the_step_and_only_during_it():
    seen, views = [], []

    def rule(fact, view):
        views.append(view)
        tails = [entry.tail for entry in view.matches("ann", "is_in")]
        seen.append(
            (view.step, len(view), view.capacity, view.count(fact), tails, len(view.facts), len(view.entries()))
        )
        if view.step:
            with pytest.raises(RuntimeError, match="only while"):
                len(views[0])
        return True

    memory = Memory(5, policy=rule)
    memory.observe([("ann", "is_in", "hall")])
    memory.observe([("ann", "is_in", "attic"), ("ann", "is_in", "hall")])
    assert seen == [(0, 0, 5, 0, [], 1, 0), (1, 1, 5, 0, ["hall"], 2, 1), (1, 1, 5, 1, ["hall"], 2, 1)]
    with pytest.raises(RuntimeError, match="only while"):
        views[-1].entries()


def test_an_exception_in_a_rule_reaches_the_caller_and_changes_nothing(capfd):
    memory = Memory(5, single="is_in", policy=picky)
    memory.observe([("ann", "is_in", "hall")])
    before = pickle.dumps(memory)
    with pytest.raises(LookupError, match="no cellars") as raised:
        memory.observe([("bob", "is_in", "attic"), ("ann", "is_in", "cellar")])
    assert raised.traceback[-1].name == "picky"
    assert pickle.dumps(memory) == before
    assert memory.observe([("bob", "is_in", "attic")]).kept and memory.ask("ann", "is_in") == "hall"
    assert capfd.readouterr().err == ""


def test_an_exception_in_a_rule_ends_a_long_call(tmp_path):
    with pytest.raises(ZeroDivisionError):
        evaluate("large-02", lambda fact, view: 1 / (50 - view.step) > 0)
    with pytest.raises(TypeError, match="positional argument"):
        explain("large-02", lambda fact: True, tmp_path / "page")
    assert not (tmp_path / "page").exists()


def test_a_rule_is_pickled_with_its_memory_and_passed_to_load(tmp_path):
    memory = Memory(5, policy=novel)
    memory.observe([("a", "b", "c")])
    memory.save(tmp_path / "m")
    with pytest.raises(ValueError, match="pass that as `rule`"):
        Memory.load(tmp_path / "m")
    for twin in (pickle.loads(pickle.dumps(memory)), Memory.load(tmp_path / "m", rule=novel)):
        assert twin.observe([("a", "b", "c"), ("d", "e", "f")]).dropped == [("a", "b", "c")]


def test_a_rule_may_use_a_plain_memory_and_not_its_own():
    blocked = Memory(5)
    blocked.observe([("eve", "is", "blocked")])
    memory = Memory(5, policy=lambda fact, view: blocked.ask(fact.head, "is") is None if fact.tail else len(memory))
    assert memory.observe([("eve", "says", "hi"), ("ann", "says", "hi")]).kept == [("ann", "says", "hi")]
    with pytest.raises(RuntimeError, match="`view`"):
        memory.observe([("ann", "says", "")])
    assert len(memory) == 1


def test_a_memory_whose_rule_refers_to_it_is_collected():
    class Agent:
        def __init__(self):
            self.memory = Memory(5, policy=self.keep)

        def keep(self, fact, view):
            return True

    memory = weakref.ref(Agent().memory)
    gc.collect()
    assert memory() is None


def yielding(fact, view):
    time.sleep(0)
    return True


@pytest.mark.parametrize("policy", ["adaptive", yielding])
def test_threads_share_a_memory(policy, tmp_path):
    memory = Memory(100_000, single="is_in", policy=policy)

    def work(thread):
        for turn in range(100):
            memory.observe([(f"{thread} {place}", "is_in", str(turn)) for place in range(1000 if turn == 50 else 2)])
            assert memory.ask(f"{thread} 1", "is_in") == str(turn)
            if turn % 25 == 0:
                memory.save(tmp_path / "shared")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert (memory.steps, len(memory)) == (600, 6000)


@pytest.mark.parametrize("returned", [None, "no", 0.3, [], np.array([True]), (letter for letter in "ab")])
def test_a_rule_that_returns_no_bool_is_refused(returned):
    memory = Memory(5, policy=lambda fact, view: returned)
    with pytest.raises(TypeError, match=f"True or False, not {type(returned).__name__}"):
        memory.observe([("a", "b", "c")])
    assert memory.steps == 0


@pytest.mark.parametrize("kind", [bool, int, np.bool_, np.int64])
def test_a_rule_may_return_any_bool_or_int(kind):
    memory = Memory(5, policy=lambda fact, view: kind(fact.head == "a"))
    assert memory.observe([("a", "b", "c"), ("d", "e", "f")]).kept == [("a", "b", "c")]


@pytest.mark.parametrize(
    "call",
    [
        "Memory(5, policy=slow).observe([('a', 'b', 'c')])",
        "Memory(5, policy=slow).observe([('a', 'b', 'c')] * 1000)",
        "Memory(5).observe(('a', 'b', 'c') for _ in range(5) if slow())",
        "evaluate('small-01', slow)",
        "train('small-01', steps=10**8, threads=1, progress=slow)",
    ],
)
def test_the_interpreter_exits_cleanly_while_a_daemon_thread_is_in_a_callback(call):
    program = f"""
import threading, time
from kg_memory import *
inside = threading.Event()
def slow(*_):
    inside.set()
    for _ in range(200):
        time.sleep(0.0005)
    return True
def work():
    while True:
        {call}
threading.Thread(target=work, daemon=True).start()
inside.wait()
"""
    child = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (child.returncode, child.stderr) == (0, b"")


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize("call", ["repr(memory)", "memory.turtle()"])
def test_ctrl_c_ends_a_wait_for_a_memory_whose_rule_is_blocked(call):
    program = f"""
import signal, threading
from kg_memory import Memory
signal.signal(signal.SIGALRM, signal.default_int_handler)
lock, inside = threading.Lock(), threading.Event()
def rule(fact, view):
    inside.set()
    with lock:
        return True
memory = Memory(5, policy=rule)
with lock:
    threading.Thread(target=memory.observe, args=[[("a", "b", "c")]]).start()
    inside.wait()
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        {call}
    except KeyboardInterrupt:
        print("heard")
print(len(memory))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60) == "heard\n1\n"
