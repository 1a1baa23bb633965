"""Time one GCN Local-Full update in JAX: that of jax_update.py, with the stored facts in each graph.

A RoomKG state has 37 nodes on average. Here all are padded to 48, which is too few for the largest.
"""

import numpy as np
from jax_dqn import ENTITIES, REPLAY, Tree, report, rng
from jax_update import NODES, SHAPES, graphs, loss, transitions

PADDED, STORED = 48, 128


def full_graphs() -> Tree:
    short = graphs()
    edges = np.zeros((REPLAY, PADDED, PADDED), np.uint8)
    edges[:, :NODES, :NODES] = short["edges"]
    np.add.at(edges, (np.arange(REPLAY)[:, None], *rng.integers(0, PADDED, (2, REPLAY, STORED))), 1)
    return short | {"entity": rng.integers(0, ENTITIES, (REPLAY, PADDED)), "edges": edges}


if __name__ == "__main__":
    report(loss, SHAPES, transitions(full_graphs(), full_graphs()), updates=100)
