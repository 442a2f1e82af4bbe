"""What Python envs give, as it really comes: outside its bounds, as text, as nested info."""

import copy
import functools
import warnings

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from sample_envs import Counter, Drawn, Echo
from vector_parity import as_text, compare

import envpool2


def counters(num_envs=2, num_threads=1, **arguments):
    options = {
        name: arguments.pop(name) for name in ("info_keys", "text_bytes") if name in arguments
    }
    return envpool2.from_gymnasium(
        Counter, env_kwargs=arguments, num_envs=num_envs, num_threads=num_threads, **options
    )


def test_values_outside_their_bounds_pass_with_one_warning():
    values = [0.5, np.nextafter(1, 2), -0.25, np.inf, np.nan]
    with (
        pytest.warns(UserWarning, match="observation holds 1.0000000000000002") as said,
        counters(4, 2, observation=lambda t: [values[t]]) as env,
    ):
        got = [env.reset()[0], *(env.step([0] * 4)[0] for _ in range(4))]
    np.testing.assert_array_equal(np.array(got)[:, 3, 0], values)
    assert len(said) == 1


class Subclass(np.ndarray):
    pass


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u1", "i4", "i8"])
def test_arrays_are_read_by_their_values_and_not_their_bytes(dtype):
    values = np.array([[1, 2], [3, 4]], dtype)
    forms = [
        values,
        np.asfortranarray(values),
        np.repeat(values, 2, axis=1)[:, ::2],
        values.astype(values.dtype.newbyteorder()),
        values.astype("u2"),
        values.view(Subclass),
        values.ravel(),
        values + 1,
    ]
    space = spaces.Tuple([spaces.Discrete(9), spaces.Dict(grid=spaces.Box(1, 4, (2, 2), dtype))])
    with counters(space=space, observation=lambda t: (t, {"grid": forms[t]})) as env:
        env.reset()
        with warnings.catch_warnings(action="error"):
            for t in range(1, 7):
                count, rest = env.step([0, 0])[0]
                assert count.tolist() == [t, t] and rest["grid"].tolist() == [values.tolist()] * 2
        with pytest.warns(UserWarning, match=r"observation\[1\]\['grid'\] holds 5"):
            env.step([0, 0])


@pytest.mark.filterwarnings("error")
def test_a_warning_that_the_user_has_made_an_error_fails_the_call():
    with counters(observation=lambda t: [2.0]) as env, pytest.raises(RuntimeError, match="holds 2"):
        env.reset()


def test_the_warning_comes_from_inside_jit_too():
    with counters(observation=lambda t: [2.0]) as env, pytest.warns(UserWarning, match="holds 2"):
        x = env.xla()
        assert jax.jit(x.reset)(x.handle)[1][0].tolist() == [[2], [2]]


def test_it_takes_what_only_async_vector_env_takes():
    """That one flattens a value, and casts it to any dtype."""
    space = spaces.Dict(image=spaces.Box(0, 255, (2, 1), np.uint8), cell=spaces.Discrete(3))
    images = [[3.0, 4.0], np.array([3.75, 4.0])]
    with counters(space=space, observation=lambda t: {"image": images[t], "cell": [2]}) as env:
        first = env.reset()[0]
        assert first["image"].tolist() == [[[3], [4]]] * 2 and first["cell"].tolist() == [2, 2]
        with pytest.warns(UserWarning, match=r"observation\['image'\] holds 3.75.*makes it 3"):
            assert env.step([0, 0])[0]["image"].tolist() == [[[3], [4]]] * 2


def test_text_goes_both_ways_as_padded_utf8():
    space = spaces.Dict(word=spaces.Text(3, charset="aé🙂"))
    with envpool2.from_gymnasium(functools.partial(Echo, space), num_envs=2, num_threads=1) as env:
        env.reset(seed=0)
        obs = env.step({"word": ("é🙂", "a")})[0]
        assert obs in env.observation_space
        assert [as_text(row) for row in obs["word"]] == ["é🙂", "a"]
        x = env.xla()
        echoed = jax.jit(x.step)(x.handle, {"word": obs["word"][::-1]})[1][0]
        assert [as_text(row) for row in echoed["word"]] == ["a", "é🙂"]


@pytest.mark.parametrize("is_nested", [False, True])
def test_observations_of_no_fixed_size_reach_the_host(is_nested):
    graph = spaces.Graph(spaces.Box(0, 1, (2,)), spaces.Discrete(3))
    either = spaces.OneOf([spaces.Discrete(2), spaces.Box(0, 1, (2,))])
    parts = {"path": spaces.Sequence(spaces.Discrete(9)), "one": either, "cell": spaces.Discrete(9)}
    space = spaces.Dict(parts) if is_nested else graph

    def make_env():
        return Drawn(copy.deepcopy(space), spaces.Discrete(2), "plain", "plain", {})

    reference = SyncVectorEnv([make_env] * 3, autoreset_mode="SameStep")
    with envpool2.from_gymnasium([make_env] * 3, autoreset_mode="SameStep", num_threads=1) as env:
        assert env.observation_space == reference.observation_space
        np.testing.assert_equal(env.reset(seed=0)[0], reference.reset(seed=0)[0])
        episodes = 0
        for _ in range(10):
            ours, theirs = (each.step(np.zeros(3, int)) for each in (env, reference))
            np.testing.assert_equal(ours[:4], theirs[:4])
            np.testing.assert_equal(*([*each[4].get("final_obs", ())] for each in (ours, theirs)))
            episodes += theirs[2].sum()
        assert episodes > 0
        rows = env.get_state()
        env.reset()
        np.testing.assert_equal(env.set_state(rows)[0], theirs[0])
        with pytest.raises(TypeError, match="needs observations that are arrays of one size"):
            env.xla()


def test_a_text_of_no_real_limit_gets_a_mebibyte():
    with counters(space=spaces.Text(2**62), observation=lambda t: "page") as env:
        obs = env.reset()[0]
    assert obs.shape == (2, 2**20) and as_text(obs[0]) == "page"


def test_a_text_is_never_cut_short():
    with counters(
        space=spaces.Text(9), observation=lambda t: "abcd" + "e" * t, text_bytes=4
    ) as env:
        assert as_text(env.reset()[0][0]) == "abcd"
        with pytest.raises(RuntimeError, match=r"observation is a text of 5 bytes.*text_bytes"):
            env.step([0, 0])


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_episode_statistics_are_carried(mode):
    def make_env():
        env = gymnasium.make("CartPole-v1", max_episode_steps=5)
        return gymnasium.wrappers.RecordEpisodeStatistics(env)

    info = compare(make_env, mode, info_keys=["episode"], num_threads=1)
    assert info["episode"].keys() == {"r", "l", "t"}


def test_the_statistics_of_a_long_episode_reach_jit_and_dm_env():
    def make_env():
        env = gymnasium.make("MountainCar-v0")
        return gymnasium.wrappers.RecordEpisodeStatistics(env)

    with envpool2.from_gymnasium(make_env, "dm", info_keys=["episode"]) as env:
        assert env.observation_spec().episode["l"].dtype == np.int64
        env.reset()
        last = [env.step([1]) for _ in range(200)][-1]
        assert last.observation.episode["r"].tolist() == [-200]
        x = env.xla()
        _, steps = jax.lax.scan(x.step, x.reset(x.handle)[0], np.ones((200, 1), int))
        assert steps.observation.episode["l"][-2:, 0].tolist() == [0, 200]


LATE = 200


@pytest.mark.parametrize(
    ("early", "late"),
    [(0, 0.5), (np.float32(1), 0.1), (0.5, 2**53 + 1), (True, -1), (np.uint8(1), 2**64)],
)
def test_info_that_changes_its_type_is_never_rounded(early, late):
    def info(t):
        return {"score": {"now": late if t >= LATE else early}}

    with counters(info=info, info_keys=["score"]) as env:
        env.reset()
        for _ in range(LATE):
            env.step([0], env_id=[1])
        assert env.step([0, 0])[4]["score"]["now"].tolist() == [early, late]
        x = env.xla()
        with pytest.raises(Exception, match=r"info\['score'\]\['now'\] holds .* does not fit"):
            jax.block_until_ready(x.step(x.handle, np.zeros(2, int)))


def test_dm_env_never_gives_info_outside_its_spec():
    def make_env():
        return Counter(info=lambda t: {"score": 0.5 if t >= LATE else 0})

    with envpool2.from_gymnasium(make_env, "dm", info_keys=["score"]) as env:
        env.reset()
        for _ in range(LATE - 1):
            env.observation_spec().score.validate(env.step([0]).observation.score[0])
        with pytest.raises(RuntimeError, match=r"info\['score'\] holds 0.5, which does not fit"):
            env.step([0])


def test_a_change_of_type_within_the_sample_holds_inside_jit():
    with counters(info=lambda t: {"cost": 0.5 if t > 3 else 0}, info_keys=["cost"]) as env:
        x = env.xla()
        _, results = jax.lax.scan(x.step, x.reset(x.handle)[0], np.zeros((4, 2), int))
        assert results[4]["cost"][:, 0].tolist() == [0, 0, 0, 0.5]


def test_the_host_gets_info_that_no_field_holds():
    def info(t):
        late = {"found": {"keys": np.arange(t - LATE + 1)}} if t >= LATE else {}
        return {"name": f"t{t}", "other": 1} | late

    with (
        pytest.warns(UserWarning, match="unknown info key 'found'"),
        counters(info=info, info_keys=["name", "found"]) as env,
    ):
        env.reset()
        for _ in range(LATE):
            env.step([0], env_id=[1])
        got = env.step([0, 0])[4]
    assert got["name"].tolist() == ["t1", "t201"] and "other" not in got
    assert got["found"]["keys"].tolist() == [[0, 0], [0, 1]]
    assert got["_found"].tolist() == got["found"]["_keys"].tolist() == [False, True]


def test_nested_info_may_be_declared():
    with counters(
        info=lambda t: {"parts": {"a": t, "b": 1}}, info_keys={"parts": {"a": np.int8}}
    ) as env:
        parts = env.reset()[1]["parts"]
    assert parts.keys() == {"a", "_a"} and parts["a"].dtype == np.int8
