"""Time the Python peers beside this crate, on one core, and print the ratios.

    python3 benches/peers/compare.py

The first call installs jax and room-env into target/peers. Each peer is timed before and after
our benchmarks, and its faster time counts. It needs Linux, to pin the processes to a core.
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


def on_one_core(*command: object) -> str:
    core = min(os.sched_getaffinity(0))
    return subprocess.check_output(command, cwd=ROOT, text=True, preexec_fn=lambda: os.sched_setaffinity(0, {core}))


def peers() -> list[float]:
    return [float(on_one_core(PYTHON, HERE / script).split()[-1]) for script in ("jax_update.py", "room_env_step.py")]


def main() -> None:
    if not PYTHON.exists():
        venv.create(PYTHON.parents[1], with_pip=True)
    subprocess.check_call(
        [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "jax", "room-env==3.0.6"]
    )
    subprocess.check_call([*BENCH, "--no-run"], cwd=ROOT)

    before = peers()
    tables = on_one_core(*BENCH, "--", "steps", "updates", "runs", "gradient")
    jax, room_env = map(min, before, peers())
    print(f"J, the JAX update: {jax:.1f} µs. The bare step of room-env: {room_env:.2f} µs.\n")
    print("| Work | Time | Against the peer |\n|---|---|---|")
    for name, rest in re.findall(r"^\| (.+?) \|(.+)$", tables, re.MULTILINE):
        found = re.search(r"([\d.]+) (ns|µs|ms|s) ", rest)
        if not found or "ten seeds" in name:
            continue
        ours = float(found[1]) * MICROSECONDS[found[2]]
        if "step" in name:
            ratio = f"{room_env / ours:.1f} times as fast as room-env's bare step"
        else:
            name += "" if "seed" in name else " update"
            ratio = f"J / {jax / ours:.1f}" if ours < jax else f"{ours / jax:,.1f} J"
        print(f"| {name} | {found[0].strip()} | {ratio} |")


if __name__ == "__main__":
    main()
