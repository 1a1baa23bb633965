"""The adaptive policy beside the best eviction rules, on public cache traces.

    pip install . libcachesim matplotlib
    python benches/peers/traces.py FOLDER [CHART.svg]

FOLDER has a NAME.txt for each trace, with one key on each line. docs/adaptive.md says where they come from.
"""

import sys
from pathlib import Path
from statistics import mean

import libcachesim

import kg_memory

CELLS = {
    "web07": [300, 3000],
    "gli": [500, 1000],
    "multi2": [1800],
    "sprite": [200, 600],
    "ps": [350],
    "cloudphysics": [5000],
    "oltp": [1000, 5000],
    "orm-busy": [625],
}
RIVALS = {"LRU": "LRU", "ARC": "ARC", "W-TinyLFU": "WTinyLFU", "S3-FIFO": "S3FIFO", "LIRS": "LIRS", "Belady": "Belady"}
COLUMNS = ["LRU", "ARC", "W-TinyLFU", "S3-FIFO", "LIRS", "adaptive", "Belady"]
NEVER = 2**63 - 1

Row = tuple[str, int, dict[str, float]]


def adaptive(keys: list[str], capacity: int) -> float:
    """Percent of hits, where each key is asked for and a miss is then observed."""
    memory = kg_memory.Memory(capacity, single="all")
    hits = 0
    for key in keys:
        if memory.ask(key, "r") is None:
            memory.observe([(key, "r", "t")])
        else:
            hits += 1
    return 100 * hits / len(keys)


def requests_of(keys: list[str]) -> list[libcachesim.Request]:
    """Requests of unit size. Each says when its key comes next, which only Belady's rule reads."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    upcoming: dict[str, int] = {}
    requests = []
    for time, key in reversed(list(enumerate(keys, 1))):
        request = libcachesim.Request()
        request.obj_id, request.obj_size, request.clock_time = numbers[key], 1, time
        request.next_access_vtime = upcoming.get(key, NEVER)
        upcoming[key] = time
        requests.append(request)
    return requests[::-1]


def rival(algorithm: str, requests: list[libcachesim.Request], capacity: int) -> float:
    cache = getattr(libcachesim, algorithm)(capacity)
    return 100 * sum(map(cache.get, requests)) / len(requests)


def draw(rows: list[Row], path: str) -> None:
    """Each cache's lead over LRU, so that traces with very different rates of hits share one axis."""
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kg-memory"})
    figure, axes = pyplot.subplots(figsize=(8, 5.5), layout="constrained")
    styles = {"adaptive": {"marker": "o", "color": "crimson", "s": 70}, "Belady": {"marker": "|", "color": "black"}}
    labels = [f"{trace}, {capacity:,}" for trace, capacity, _ in rows]
    for name, marker in zip(COLUMNS[1:], "s^Dv..", strict=True):
        leads = [scores[name] - scores["LRU"] for *_, scores in rows]
        axes.scatter(leads, labels, label=name, **styles.get(name, {"marker": marker, "s": 22, "alpha": 0.7}))
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.invert_yaxis()
    axes.grid(axis="y", alpha=0.3)
    axes.set(xlabel="Points of hits above LRU", ylabel="Trace and capacity")
    axes.legend(loc="lower right")
    figure.savefig(path, metadata={"Date": None})


def main(folder: str, chart: str | None = None) -> None:
    print(f"| Trace | Capacity | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 2)}")
    rows: list[Row] = []
    for trace, capacities in CELLS.items():
        keys = (Path(folder) / f"{trace}.txt").read_text().split()
        requests = requests_of(keys)
        for capacity in capacities:
            scores = {name: rival(algorithm, requests, capacity) for name, algorithm in RIVALS.items()}
            scores["adaptive"] = adaptive(keys, capacity)
            rows.append((trace, capacity, scores))
            print(f"| {trace} | {capacity:,} | {' | '.join(f'{scores[name]:.1f}' for name in COLUMNS)} |")
    means = (mean(scores[name] for *_, scores in rows) for name in COLUMNS)
    print(f"| Mean | | {' | '.join(f'{value:.1f}' for value in means)} |")
    best = mean(max(scores[name] for name in COLUMNS[:-2]) for *_, scores in rows)
    print(f"\nThe best rival of each row averages {best:.1f}.")
    if chart:
        draw(rows, chart)


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
