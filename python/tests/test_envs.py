import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from kg_memory import evaluate

ROOM, TRANSFER = "kg_memory/Room-v0", "kg_memory/Transfer-v0"
KINDS = [(ROOM, {}), (TRANSFER, {}), (TRANSFER, {"observe_memory": True, "capacity": 20, "world": "small-02"})]
every_kind = pytest.mark.parametrize(("name", "keywords"), KINDS)


@every_kind
def test_gymnasiums_checker_passes(name, keywords):
    check_env(gymnasium.make(name, render_mode="ansi", **keywords).unwrapped)


def scores(env, decide):
    """The mean of each run of the paper's protocol."""
    totals = np.zeros(25)
    for seed in range(25):
        observation, terminated = env.reset(seed=seed)[0], False
        while not terminated:
            observation, reward, terminated, truncated, _ = env.step(decide(observation))
            assert observation in env.observation_space and not truncated
            totals[seed] += reward
    return totals.reshape(5, 5).mean(axis=1)


def test_keeping_everything_has_the_published_score():
    env = gymnasium.make(TRANSFER, world="large-02-q")
    assert scores(env, lambda observation: np.ones(env.action_space.shape, np.int8)).mean() == pytest.approx(29.68)


def test_the_observed_memory_is_enough_to_play_novel():
    def novel(observation):
        stored = observation["memory"][observation["memory_mask"] == 1]
        return ~(observation["facts"][:, None] == stored).all(axis=2).any(axis=1)

    env = gymnasium.make(TRANSFER, world="large-02-q", observe_memory=True, capacity=64, evict="lfu")
    assert list(scores(env, novel)) == evaluate("large-02-q", "novel", capacity=64, evict="lfu").per_seed


def test_an_answer_in_view_is_right_and_a_move_follows_its_link():
    env, rng, right = gymnasium.make(ROOM, world="small-02").unwrapped, np.random.default_rng(0), 0
    observation, _ = env.reset(seed=0)

    def tails(observation):
        facts = observation["facts"][observation["mask"] == 1]
        return {(env.names[head], env.names[relation]): env.names[tail] for head, relation, tail in facts}

    for step in range(100):
        seen, move = tails(observation), rng.integers(5)
        here, asked = seen["agent", "at_location"], tuple(env.names[name] for name in observation["question"])
        observation, reward, terminated, _, _ = env.step([env.rooms.index(here), move])
        assert (reward, terminated, observation["step"]) == (asked in seen, step == 99, [step + 1])
        assert tails(observation)["agent", "at_location"] == seen.get((here, env.moves[move]), here).replace(
            "wall", here
        )
        right += reward
    assert right > 0


@every_kind
@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_vector_equals_its_single_environments(name, keywords, mode):
    native = gymnasium.make_vec(name, 3, autoreset_mode=mode, render_mode="ansi", **keywords)
    singles = gymnasium.make_vec(name, 3, "sync", {"autoreset_mode": mode}, render_mode="ansi", **keywords)
    assert type(native).__module__ == "kg_memory.envs" and native.metadata["autoreset_mode"] == mode
    assert (native.observation_space, native.action_space) == (singles.observation_space, singles.action_space)
    native.action_space.seed(0)

    def both(call):
        ours = call(native)
        assert data_equivalence(ours, call(singles), exact=True) and ours[0] in native.observation_space
        return ours

    both(lambda envs: envs.reset(seed=5))
    ends = 0
    for step in range(240):
        actions = native.action_space.sample()
        terminated = both(lambda envs, actions=actions: envs.step(actions))[2]
        ends += terminated.sum()
        mask = np.array([False, True, False]) if step == 30 else terminated & (mode == AutoresetMode.DISABLED)
        if mask.any():
            both(lambda envs, mask=mask: envs.reset(options={"reset_mask": mask}))
    assert ends == 6 and native.render() == singles.render()
    both(lambda envs: envs.reset(seed=[9, None, 2**64 - 1]))


def test_episodes_do_not_repeat_unless_they_are_seeded():
    envs, seeds = gymnasium.make_vec(ROOM, 50), []
    for seed in (0, None, None):
        envs.reset(seed=seed)
        seeds += envs.episode_seeds
    for _ in range(2):
        fresh = gymnasium.make_vec(ROOM, 50)
        fresh.reset()
        seeds += fresh.episode_seeds
    assert seeds[:50] == list(range(50)) and len(set(seeds)) == 250


@every_kind
def test_a_copy_goes_on_from_the_middle_of_an_episode(name, keywords):
    for env in (gymnasium.make(name, **keywords), gymnasium.make_vec(name, 2, **keywords)):
        env.reset(seed=1)
        actions = [env.action_space.sample() for _ in range(100)]
        first = [env.step(action) for action in actions[:60]]
        kept = copy.deepcopy(first)
        twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
        rest = tuple(env.step(action) for action in actions[60:])
        assert all(data_equivalence(tuple(twin.step(action) for action in actions[60:]), rest) for twin in twins)
        assert data_equivalence(first, kept)


def test_the_text_has_the_map_the_facts_and_the_question():
    env = gymnasium.make(ROOM, world="small-01", render_mode="ansi")
    observation, _ = env.reset(seed=0)
    lines = env.render().splitlines()
    assert lines[:2] == ["Step 0 of 100", "+---+---+---+"] and "".join(lines).count("@") == 1
    assert len(lines) == 8 + observation["mask"].sum() + 1
    assert lines[-1] == f"Where is {env.unwrapped.names[observation['question'][0]]}?"


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        ([0, 5], ValueError, "the move must be from 0 to 4"),
        ([-1, 0], ValueError, "the answer must be from 0 to 48"),
        ([0, 0, 0], ValueError, "shape"),
        (3, ValueError, "shape"),
        ([0.5, 1], ValueError, "whole numbers"),
        ([np.nan, 1], ValueError, "whole numbers"),
        ([np.inf, 1], ValueError, "whole numbers"),
        (("kitchen", "north"), TypeError, "array of integers"),
        (None, TypeError, "array of integers"),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(action, error, words):
    env, twin = (gymnasium.make(ROOM).unwrapped for _ in range(2))
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(error, match=words):
        env.step(action)
    assert data_equivalence(env.step([1.0, 2.0]), twin.step([1, 2]))


def test_one_bad_action_stops_a_whole_vector_from_stepping():
    envs = gymnasium.make_vec(TRANSFER, 4)
    actions = np.array(envs.reset(seed=0)[0]["mask"], order="F")
    actions[3, 0] = 2
    with pytest.raises(ValueError, match="each decision must be from 0 to 1"):
        envs.step(actions)
    with pytest.raises(ValueError, match="shape"):
        envs.step(actions.T)
    with pytest.raises(ValueError, match="2 seeds for 4"):
        envs.reset(seed=[1, 2])
    assert envs.step(actions > 0)[0]["step"].tolist() == [[1]] * 4


@every_kind
def test_a_step_needs_an_episode_under_way(name, keywords):
    env = gymnasium.make(name, **keywords).unwrapped
    for words in ("no episode has begun", "the episode is over"):
        with pytest.raises(ResetNeeded, match=words):
            env.step(env.action_space.sample())
        with pytest.raises(ValueError, match="seed is -1"):
            env.reset(seed=-1)
        env.reset(seed=np.int64(3))
        assert [env.step(env.action_space.sample())[2] for _ in range(100)] == [False] * 99 + [True]


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"world": "large-2"}, ValueError, 'did you mean "large-02"'),
        ({"world": "absent.json"}, FileNotFoundError, "absent.json"),
        ({"world": __file__}, ValueError, "not a valid world file"),
        ({"world": "generated:0..2"}, ValueError, "one world"),
        ({"world": 2}, TypeError, "not int"),
        ({"capacity": -1}, ValueError, "capacity"),
        ({"capacity": 1.5}, TypeError, "float"),
        ({"evict": "last"}, ValueError, "evict"),
        ({"capacty": 1}, TypeError, 'did you mean "capacity"'),
        ({"num_envs": 0}, ValueError, "1 to 65536"),
        ({"num_envs": 10**9}, ValueError, "1 to 65536"),
        ({"autoreset_mode": "never"}, ValueError, "NextStep"),
        ({"render_mode": "rgb_array"}, ValueError, "ansi"),
    ],
)
def test_bad_keywords_are_refused(keywords, error, words):
    with pytest.raises(error, match=words):
        gymnasium.make_vec(TRANSFER, **keywords)


def test_a_vector_names_an_unknown_keyword():
    with pytest.raises(TypeError, match='unknown keyword "max_episode_steps"'):
        gymnasium.make_vec("kg_memory/Transfer-v0", num_envs=2, max_episode_steps=10)
