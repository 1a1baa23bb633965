"""Time the bare step of the room-env package on large-02: no agent, random moves, no resets.

Prints the best of seven rounds in microseconds per step.
"""

import random
import time

from room_env.envs.room3 import RoomEnv3

MOVES, EPISODES, STEPS = ["north", "east", "south", "west", "stay"], 100, 100


def one_round(env: RoomEnv3) -> float:
    spent = 0.0
    for _ in range(EPISODES):
        env.reset()
        actions = [("living", random.choice(MOVES)) for _ in range(STEPS)]
        start = time.perf_counter()
        for action in actions:
            env.step(action)
        spent += time.perf_counter() - start
    return spent / (EPISODES * STEPS)


if __name__ == "__main__":
    world = RoomEnv3(terminates_at=STEPS - 1, room_size="large-02")
    print(f"{min(one_round(world) for _ in range(7)) * 1e6:.2f}")
