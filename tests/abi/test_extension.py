"""What a built-in family can do, a plugin can."""

import copy
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_same, started

import envpool2
from envpool2.testing import check_task

pytestmark = pytest.mark.usefixtures("garden")
MODES = ["NextStep", "SameStep", "Disabled"]


def watering(rows, random=None):
    if random is None:
        return {"bed": np.ones(rows, int), "water": np.ones((rows, 1), np.float32)}
    return {"bed": random.integers(3, size=rows), "water": random.random((rows, 1), np.float32)}


@pytest.mark.parametrize("lanes", [1, 4])
def test_conformance(lanes):
    check_task("Garden-v0", lanes=lanes)


def test_options_may_be_structured():
    notes = {
        "a": [1, 2.5, None],
        "b": {"c": b"\0\xff", "d": np.arange(2)},
        "e": ("é", True),
        "f": [],
    }
    spec = envpool2.make_spec("Garden-v0", rain=np.float32([2, 3]), notes=notes, days=9)
    assert spec.options["rain"] == (2.0, 3.0)
    assert spec.options["notes"] == {
        "a": (1, 2.5, None),
        "b": {"c": b"\0\xff", "d": (0, 1)},
        "e": ("é", True),
        "f": (),
    }
    assert (spec.max_episode_steps, spec.render_fps) == (9, 7)
    assert envpool2.make_spec("Garden-v0", days=0).max_episode_steps is None
    assert envpool2.make_spec("Garden-v0").options["notes"] is None


def holding_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"rain": 1}, TypeError, "rain must be a pair of numbers, got 1$"),
        ({"rain": [1, 2, 3]}, TypeError, r"pair of numbers, got \(1, 2, 3\)"),
        ({"rain": [0, "1e-2"]}, TypeError, r"got \(0, '1e-2'\)"),
        ({"rain": [0, np.nan]}, ValueError, r"got \(0, nan\)"),
        ({"days": "5"}, TypeError, "days must be an int, got '5'"),
        ({"days": 5.0}, TypeError, r"days must be an int, got 5\.0"),
        ({"notes": [object()]}, TypeError, "notes must be made of None, numbers"),
        ({"notes": {1: 2}}, TypeError, "notes must be made of None, numbers"),
        ({"notes": [2**70]}, ValueError, "notes is too large"),
        ({"notes": "a\0b"}, ValueError, "notes must not hold a null character"),
        ({"notes": holding_itself()}, ValueError, "notes is nested too deeply"),
    ],
)
def test_a_wrong_option_is_shown_in_its_error(options, error, message):
    with pytest.raises(error, match=message):
        envpool2.make("Garden-v0", **options)


def test_a_state_depends_on_the_options_in_force_unless_they_are_marked():
    rows = started("Garden-v0", notes={"a": 1, "b": b"x"}).get_state()
    started("Garden-v0", notes={"b": b"x", "a": 1}, rain=[0, 1], width=9).set_state(rows)
    for other in ({"notes": {"a": 1, "b": b"y"}}, {}):
        with pytest.raises(ValueError, match="other options of Garden-v0"):
            started("Garden-v0", **other).set_state(rows)


def test_a_pickle_keeps_the_options_in_force_and_not_the_callers_objects():
    rain = np.array([2.0, 3.0])
    env = started("Garden-v0", rain=rain)
    rain[:] = 0
    env.spec.kwargs["rain"] = None
    assert env.__reduce__()[1][0]["options"]["rain"] == (2.0, 3.0)
    twin = pickle.loads(pickle.dumps(env))
    assert_same(twin.step(watering(4)), env.step(watering(4)))


def test_pending_info_may_have_a_key_of_the_pools_own():
    env = started("Garden-v0", 2, own_return=True)
    env.send(watering(2))
    assert_same(pickle.loads(pickle.dumps(env)).recv(), env.recv())


def test_fields_are_read_and_set_by_name():
    env = started("Garden-v0", 3)
    assert list(env.field_spec) == ["plants/heights", "plants/total", "bed"]
    assert env.writable_fields == ("plants/heights", "bed")
    bed = env.field_spec["bed"]
    assert (bed.dtype, bed.shape, bed.low, bed.high) == (np.uint8, (), 0, 2)
    before = env.step(watering(3))[0]

    obs, info = env.set_fields({"plants/heights": [1, 0.5, 0.25], "bed": [2, 0]}, env_id=[2, 0])
    assert obs["total"].tolist() == [1.75, 1.75]
    assert (info["env_id"].tolist(), info["elapsed_step"].tolist()) == ([2, 0], [1, 1])
    fields = env.get_fields(["bed", "plants/total"])
    assert fields["bed"].tolist() == [0, 1, 2]
    assert fields["plants/total"].tolist() == [1.75, before["total"][1], 1.75]

    dm = envpool2.make_dm("Garden-v0", num_envs=2)
    dm.reset()
    assert dm.set_fields({"plants/heights": np.ones(3)}).observation.total.tolist() == [3, 3]
    assert dm.get_fields(["plants/total"], [1])["plants/total"].tolist() == [3]
    assert dm.field_spec["bed"].maximum == 2


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        ({"bed": [0, 3]}, ValueError, "env 1: field bed is 3, expected .* at least 0 up to 2"),
        ({"bed": 256}, ValueError, "bed holds uint8, and 256 is not such a value"),
        ({"bed": 0.5}, ValueError, "0.5 is not such a value"),
        ({"bed": "1"}, TypeError, "must hold real numbers"),
        ({"bed": [0, 1, 2]}, ValueError, r"shape \(3,\), expected \(2,\)"),
        ({"bed": 1, "plants/heights": [0, np.inf, 0]}, ValueError, "heights element 1 is inf"),
        ({"plants/heights": [0, 0, 101]}, ValueError, "element 2 is 101, expected .* up to 100"),
        ({"plants/total": 0}, ValueError, "can only be read. Writable: plants/heights, bed"),
        ({"generator/state": [0, 0]}, ValueError, "unknown field"),
        ([1], TypeError, "must be a dict"),
    ],
)
def test_refused_fields_change_no_env(values, error, message):
    env = started("Garden-v0", 2)
    before = env.get_state()
    with pytest.raises(error, match=message):
        env.set_fields(values)
    assert_same(env.get_state(), before)


def test_traced_values_are_converted_to_a_fields_dtype_or_refused():
    env = started("Garden-v0", 2)
    x = env.xla()
    handle, _ = x.set_fields(x.handle, {"bed": jnp.array([2.0, 1.0])})
    assert x.get_fields(handle, ["bed"])[1]["bed"].tolist() == [2, 1]
    for value in (0.5, 2.0**32 + 512):
        with pytest.raises(Exception, match="field bed holds uint8, and cannot be"):
            jax.block_until_ready(x.set_fields(handle, {"bed": jnp.float32(value)}))


def test_fields_and_frames_need_a_started_idle_env():
    env = envpool2.make("Garden-v0", num_envs=2, batch_size=1, render_mode="rgb_array")
    calls = [lambda: env.get_fields(["bed"]), lambda: env.set_fields({"bed": 0}), env.render]
    for message in ("has not been reset", "still busy"):
        for call in calls:
            with pytest.raises(RuntimeError, match=message):
                call()
        env.async_reset()
    with pytest.raises(TypeError, match=r"such as \['bed'\]"):
        env.get_fields("bed")


def test_a_plugin_draws_its_own_frames():
    env = started("Garden-v0", 3, render_mode="rgb_array", width=5)
    env.set_fields({"bed": [0, 1, 2]})
    frames = np.stack(env.render([2, 0]))
    expected = np.zeros((2, 2, 5, 3), np.uint8)
    expected[:, 0, 0, 1] = [12, 10]
    assert_same(frames, expected)
    assert env.metadata["render_fps"] == 7


def test_a_seed_gives_clones_their_own_luck_and_changes_nothing_else():
    env = started("Garden-v0", 3)
    clones = env.get_state()[[0, 0, 0]]

    def totals(seed):
        obs, _ = env.set_state(clones, seed=seed)
        assert len(set(obs["total"])) == 1
        return env.step(watering(3))[0]["total"].tolist()

    same, apart = totals(None), totals(7)
    assert len(set(same)) == 1 and len(set(apart)) == 3
    assert totals([8, None, 7]) == [apart[1], same[0], apart[0]]


def test_a_task_that_cannot_reseed_says_so(probe):
    env = started("Probe-v0")
    with pytest.raises(ValueError, match="Probe-v0 cannot take a seed with a state"):
        env.set_state(env.get_state(), seed=0)


def test_same_step_autoreset_observes_only_ended_envs_twice():
    env = started("Garden-v0", 2, autoreset_mode="SameStep", rain=[0, 0])
    action = {"bed": np.array([1, 1]), "water": np.float32([[3], [0]])}
    _, _, terminated, _, info = env.step(action)
    assert terminated.tolist() == [True, False]
    assert info["observations"].tolist() == [3, 2]
    assert info["final_obs"][0]["heights"][1] == 3


def test_an_adapter_that_replaces_observe_is_never_bypassed():
    env = started("Mirrored-v0", 2, autoreset_mode="SameStep", days=1)
    assert (env.step(watering(2))[0]["total"] < 0).all()


@pytest.mark.parametrize("mode", MODES)
def test_tiles_of_scattered_slots_give_the_same_results(mode):
    plain, lanes = (
        started("Garden-v0", 300, autoreset_mode=mode, lanes=n, num_threads=3) for n in (1, 8)
    )
    random = np.random.default_rng(0)
    for _ in range(12):
        ids = random.permutation(300)[: random.integers(1, 301)]
        action, growth = watering(len(ids), random), random.random(len(ids))
        results = []
        for env in (plain, lanes):
            env.set_params({"growth": growth}, ids)
            step = env.step(action, ids)
            step[4].pop("final_obs", None)
            ended = {"reset_mask": step[2] | step[3]}
            rows = env.get_state(ids)
            again = env.reset(env_id=ids, options=ended) if mode == "Disabled" else ()
            results.append([step, rows, again, env.get_state()])
        assert_same(*results)


def test_scattered_slots_under_xla():
    ids = np.array([6, 1, 4, 3, 9])
    results = []
    for lanes in (1, 4):
        x = started("Garden-v0", 10, autoreset_mode="SameStep", lanes=lanes).xla()
        step = jax.jit(lambda handle, x=x: x.step(handle, watering(5), ids))
        results.append([step(x.handle)[1] for _ in range(4)])
    assert_same(*results)


def test_subsets_and_async_batches_fill_the_lanes():
    ids = np.arange(0, 48, 3)
    env = started("TileSizes-v0", 48, lanes=8, num_threads=2)
    assert (env.step(watering(16), ids)[1] % 8 == 0).all()

    env = started("TileSizes-v0", 48, batch_size=16, lanes=8, num_threads=2)
    solo = copy.deepcopy(env)
    env.send(watering(16), ids)
    obs, reward, *_, info = env.recv()
    assert reward.tolist() == [8] * 16
    assert info["env_id"].tolist() == ids.tolist()
    solo.send(watering(48), np.arange(48))
    batches = [solo.recv() for _ in range(3)]
    order = np.argsort(np.concatenate([batch[4]["env_id"] for batch in batches]))
    assert_same(obs["total"], np.concatenate([batch[0]["total"] for batch in batches])[order][ids])
