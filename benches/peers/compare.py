"""Time the Python peers beside this crate, on one core, and print the ratios.

    python3 benches/peers/compare.py

The first call installs jax and room-env into target/peers. Each time is the best of several rounds.
It needs Linux, to pin the processes to a core.
"""

import os
import re
import subprocess
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PYTHON = ROOT / "target/peers/bin/python"
MICROSECONDS = {"ns": 1e-3, "µs": 1.0, "ms": 1e3, "s": 1e6}
BENCH = ["cargo", "bench", "--quiet", "--bench", "speed"]
# Each peer's name and script, and the rows of our benchmarks that it is compared with.
PEERS = [
    ("room-env's bare step", "room_env_step.py", ["world step", "agent step, always, capacity 128"]),
    ("JAX", "jax_update.py", ["gcn-local-stm"]),
    ("JAX", "jax_full.py", ["gcn-local-full"]),
    ("JAX", "jax_lstm.py", ["lstm"]),
    ("JAX", "jax_transformer.py", ["transformer"]),
]


def on_one_core(*command: str | Path) -> str:
    core = min(os.sched_getaffinity(0))
    return subprocess.check_output(command, cwd=ROOT, text=True, preexec_fn=lambda: os.sched_setaffinity(0, {core}))


def our_times() -> dict[str, float]:
    """The first time in each row of the benchmarks, in microseconds. For an update it is the best SIMD level's."""
    tables = on_one_core(*BENCH, "--", "steps", "updates")
    rows = re.findall(r"^\| ([^|]+) \|.*? ([\d.]+) (ns|µs|ms|s) \|", tables, re.MULTILINE)
    return {name: float(number) * MICROSECONDS[unit] for name, number, unit in rows}


def spell(microseconds: float) -> str:
    unit = max((unit for unit, size in MICROSECONDS.items() if size <= microseconds), key=MICROSECONDS.__getitem__)
    return f"{microseconds / MICROSECONDS[unit]:.3g} {unit}"


def main() -> None:
    if not PYTHON.exists():
        venv.create(PYTHON.parents[1], with_pip=True)
    subprocess.check_call(
        [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "jax", "room-env==3.0.6"]
    )
    subprocess.check_call([*BENCH, "--no-run"], cwd=ROOT)

    ours = our_times()
    print("| Work | Here | The peer | Ratio |\n|---|---|---|---|")
    for peer, script, rows in PEERS:
        theirs = float(on_one_core(PYTHON, "-B", HERE / script).split()[-1])
        for row in rows:
            work = f"{row} update" if peer == "JAX" else row
            ratio = f"{theirs / ours[row]:.1f} times as fast as {peer}"
            print(f"| {work} | {spell(ours[row])} | {spell(theirs)} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
