"""from_pixels with the pool's other options and calls."""

import ctypes
import os
import pickle

import jax
import numpy as np
import pytest
from gymnasium import spaces
from support import assert_same, random_actions, replay, run_script, started

import envpool2
from envpool2._spec.family import usable_instruction_sets
from pixels.scenes import SCENES, scene_pool

SMALL = {"from_pixels": True, "width": 30, "height": 21}
# One of each family. The first has a scene that changes with the episode.
each_family = pytest.mark.parametrize("task_id", ["ReacherEasy-v1", "Hopper-v5"])


def frames_of(pool, steps=4):
    return replay(pool, random_actions(pool, steps))[0]


def test_spaces():
    def space(task_id, **options):
        return envpool2.make_spec(task_id, **options).single_observation_space

    pixels = spaces.Box(0, 255, (21, 30, 3), np.uint8)
    depth = spaces.Box(0, np.inf, (21, 30), np.float32)
    assert space("Hopper-v5", from_pixels=True) == spaces.Box(0, 255, (84, 84, 3), np.uint8)
    assert space("ReacherEasy-v1", **SMALL) == pixels
    assert dict(space("Hopper-v5", depth=True, **SMALL)) == {"pixels": pixels, "depth": depth}
    with_own = {"pixels_only": False, **SMALL}
    assert dict(space("Hopper-v5", **with_own)) == {"state": space("Hopper-v5"), "pixels": pixels}
    assert dict(space("ReacherEasy-v1", **with_own)) == {
        **space("ReacherEasy-v1"),
        "pixels": pixels,
    }


@pytest.mark.parametrize(
    ("task_id", "engine"),
    [
        ("ReacherEasy-v1", "mujoco"),
        ("ReacherEasy-v1", "simd"),
        ("LqrLqr21-v1", "mujoco"),
        pytest.param("LqrLqr21-v1", "simd", marks=pytest.mark.long),
        ("InvertedPendulum-v5", "simd"),
        ("Hopper-v5", "mujoco"),
    ],
)
def test_all_else_is_the_run_without_pixels(task_id, engine):
    shared = {"engine": engine, "max_episode_steps": 5, "num_envs": 3}
    plain = started(task_id, **shared)
    both = started(task_id, pixels_only=False, depth=True, **SMALL, **shared)
    alone = started(task_id, **SMALL, **shared)
    for action in random_actions(plain, 8).clip(-1, 1):
        (obs, *rest), (ours, *our_rest), (frames, *their_rest) = (
            pool.step(action) for pool in (plain, both, alone)
        )
        assert_same(ours.pop("pixels"), frames)
        assert ours.pop("depth").min() > 0
        assert_same(ours.get("state", ours), obs)
        assert_same([our_rest, their_rest], [rest, rest])
        assert_same(alone.get_state(), plain.get_state())


@each_family
def test_a_frame_is_that_of_the_state_whatever_pool_it_is_in(task_id):
    pool = started(task_id, num_envs=5, num_threads=3, **SMALL)
    frames = frames_of(pool)[-1]
    assert len({frame.tobytes() for frame in frames}) == 5
    other = envpool2.make(task_id, num_threads=1, **SMALL)
    for row, frame in zip(pool.get_state()[::-1], frames[::-1], strict=True):
        assert_same(other.set_state(row[None])[0][0], frame)
    assert_same(frames_of(pickle.loads(pickle.dumps(pool))), frames_of(pool))


@pytest.mark.parametrize("name", SCENES)
def test_every_instruction_set_gives_the_same_bits(name, tmp_path, monkeypatch):
    results = []
    for instruction_set in usable_instruction_sets():
        monkeypatch.setenv("ENVPOOL2_INSTRUCTION_SET", instruction_set)
        pool = scene_pool(SCENES[name], tmp_path, camera_id=0, depth=True)
        results.append(pool.reset(seed=0)[0])
    for result in results[1:]:
        assert_same(result, results[0])


def test_a_turning_camera_leaves_nothing_of_its_last_sky():
    options = {"camera_id": "lookatcart", **SMALL}
    pool = started("CartpoleSwingup-v1", num_envs=1, frame_skip=20, **options)
    last = replay(pool, np.ones((2, 1, 1)))[0][-1]
    fresh = envpool2.make("CartpoleSwingup-v1", frame_skip=20, **options)
    assert_same(fresh.set_state(pool.get_state())[0], last)


def test_frame_skip_shows_the_last_frame():
    skipping, plain = (started("ReacherEasy-v1", frame_skip=n, **SMALL) for n in (3, 1))
    action = random_actions(plain, 1)
    assert_same(replay(skipping, action)[0][-1], replay(plain, action.repeat(3, 0))[0][-1])


def test_repeated_actions_and_stacked_frames():
    wrapped = started("ReacherEasy-v1", action_repeat=3, frame_stack=2, **SMALL)
    plain = started("ReacherEasy-v1", **SMALL)
    actions = random_actions(plain, 2)
    frames = replay(plain, actions.repeat(3, 0))[0]
    assert_same(replay(wrapped, actions)[0][-1], np.stack([frames[2], frames[5]], axis=1))


def test_same_step_autoreset_has_both_frames():
    options = {"max_episode_steps": 1, "num_envs": 2, **SMALL}
    same = started("ReacherEasy-v1", autoreset_mode="SameStep", **options)
    action = random_actions(same, 1)
    last, first = replay(started("ReacherEasy-v1", **options), action.repeat(2, 0))[0]
    obs, *_, info = same.step(action[0])
    assert_same([np.stack(info["final_obs"]), obs], [last, first])


@pytest.mark.parametrize("options", [{}, {"action_repeat": 3, "frame_stack": 2}], ids=str)
@pytest.mark.parametrize(("mode", "frames"), [("NextStep", 4), ("SameStep", 5)])
def test_nothing_is_drawn_twice(probe, mode, frames, options):
    """A task draws when it is observed, and the probe counts that. One of four episodes ends."""
    take_count = ctypes.CDLL(os.environ["PROBE_LIBRARY"]).take_observations
    pool = started(probe, num_envs=4, autoreset_mode=mode, **options)
    take_count()
    pool.step(np.array([0, 2, 0, 0]))
    assert take_count() == frames


@each_family
def test_xla_and_pure_envs_give_the_hosts_frames(task_id):
    options = {"depth": True, "autoreset_mode": "NextStep", **SMALL}
    host, traced = (started(task_id, num_envs=2, seed=7, **options) for _ in range(2))
    actions = random_actions(host, 3).astype(np.float32)
    expected = replay(host, actions)[0]

    x = traced.xla()
    _, results = jax.jit(lambda handle: jax.lax.scan(x.step, handle, actions))(x.handle)
    assert_same(results[0], expected)

    pure = envpool2.make_pure(task_id, **options)
    state, _ = pure.reset(seed=7)
    _, results = jax.jit(lambda state: jax.lax.scan(pure.step, state, actions[:, 0]))(state)
    assert_same(results[0], jax.tree.map(lambda frames: frames[:, 0], expected))


def test_async_batches_and_dm_env_have_frames():
    expected = started("ReacherEasy-v1", **SMALL).reset(seed=0)[0]
    pool = envpool2.make("ReacherEasy-v1", num_envs=4, batch_size=2, seed=0, **SMALL)
    pool.async_reset()
    obs, *_, info = pool.recv()
    assert_same(obs, expected[info["env_id"]])
    dm = envpool2.make_dm("ReacherEasy-v1", num_envs=4, seed=0, **SMALL)
    assert_same(dm.reset().observation.obs, expected)


@each_family
def test_native_render_is_the_observation_and_needs_no_pixels(task_id):
    size = {"width": 30, "height": 21}
    drawing = started(task_id, render_mode="rgb_array", renderer="native", **size)
    expected = started(task_id, **SMALL).reset(seed=0)[0]
    assert_same(np.stack(drawing.render()), expected)
    assert_same(drawing.render([2])[0], expected[2])


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (7, 2), (3, 4096)])
def test_any_size_is_filled_and_no_more(size):
    options = dict(zip(("height", "width"), size, strict=True))
    pool = started("ReacherEasy-v1", num_envs=3, from_pixels=True, depth=True, **options)
    obs, _ = pool.reset(seed=[1, 1, 1])
    assert obs["pixels"].shape == (3, *size, 3) and obs["pixels"].any(axis=-1).all()
    assert_same(obs["pixels"][0], obs["pixels"][2])
    assert (obs["depth"] > 0).all()


@pytest.mark.parametrize("name", ["glass", "haze", "hills", "meshes", "ring", "skin"])
def test_a_state_of_noise_is_drawn_or_fails(name, tmp_path):
    path = tmp_path / "scene.xml"
    path.write_text(SCENES[name].replace('<joint name="swing"', '<joint name="swing" type="slide"'))
    pure = envpool2.make_pure("InvertedPendulum-v5", xml_file=path, camera_id=0, **SMALL)
    state, (good, _) = pure.reset(seed=0)
    leaves, tree = jax.tree.flatten(state)
    drawn = 0
    for value in (np.nan, np.inf, 1e300, 1e30, 1e18, -1e9):
        spoiled = [_with_qpos(np.array(leaf), path, value) for leaf in leaves]
        obs, info = pure.observe(jax.tree.unflatten(tree, spoiled))
        drawn += not info["failed"] and not np.array_equal(obs, good)
    assert drawn > 0


def _with_qpos(leaf, path, value):
    pool = started("InvertedPendulum-v5", num_envs=1, xml_file=path)
    slide = pool.get_fields(["qpos"])["qpos"][0, :1].tobytes()
    changed = leaf.tobytes().replace(slide, np.float64(value).tobytes())
    return np.frombuffer(changed, leaf.dtype).reshape(leaf.shape)


@pytest.mark.parametrize(
    ("task_id", "options", "error", "message"),
    [
        ("ReacherEasy-v1", {"depth": True}, ValueError, "needs from_pixels=True"),
        ("Hopper-v5", {"pixels_only": False}, ValueError, "needs from_pixels=True"),
        ("Hopper-v5", {"from_pixels": "yes"}, TypeError, "must be a bool"),
        ("Hopper-v5", {"renderer": "vulkan"}, ValueError, "'native' or 'opengl'"),
        ("Hopper-v5", {"renderer": "native", "width": 4097}, ValueError, "at most 4096"),
        ("ReacherEasy-v1", SMALL | {"height": 4097}, ValueError, "at most 4096"),
        ("ReacherEasy-v1", SMALL | {"width": 0}, ValueError, "width must be from 1"),
        ("ReacherEasy-v1", SMALL | {"camera_id": 2}, ValueError, "from -1, the free camera, to 1"),
        ("ReacherEasy-v1", SMALL | {"camera_id": "top"}, ValueError, "no camera named 'top'"),
        ("ReacherEasy-v1", SMALL | {"camera_id": 0.5}, TypeError, "an int or a camera's name"),
        ("Hopper-v5", SMALL | {"camera_id": 0, "camera_name": "track"}, ValueError, "not both"),
        ("Hopper-v5", SMALL | {"visual_options": {2: True}}, ValueError, "needs OpenGL"),
        ("Hopper-v5", SMALL | {"default_camera_config": {"zoom": 2}}, ValueError, "no key 'zoom'"),
        ("Ant-v5", SMALL | {"default_camera_config": {"distance": np.nan}}, ValueError, "finite"),
        ("CartPole-v1", {"from_pixels": True}, TypeError, "unknown CartPole-v1 option"),
    ],
)
def test_refusals(task_id, options, error, message):
    with pytest.raises(error, match=message):
        envpool2.make(task_id, **options)


def test_an_env_takes_little_more_than_its_frames():
    done = run_script(
        """
        import ctypes
        import numpy as np
        import envpool2

        class Usage(ctypes.Structure):
            _fields_ = [(str(i), ctypes.c_size_t) for i in range(10)]

        def allocated():
            libc = ctypes.CDLL(None)
            libc.mallinfo2.restype = Usage
            usage = libc.mallinfo2()
            return getattr(usage, "4") + getattr(usage, "7")  # Mapped, and on the heap.

        def pool_bytes(num_envs, **options):
            before = allocated()
            with envpool2.make("Hopper-v5", num_envs=num_envs, num_threads=1, **options) as pool:
                pool.reset()
                pool.step(np.zeros(pool.action_space.shape, np.float32))
                return allocated() - before

        pool_bytes(1, from_pixels=True)
        for options in ({}, {"from_pixels": True, "width": 16, "height": 16}):
            print((pool_bytes(264, **options) - pool_bytes(8, **options)) / 256)
        """
    )
    plain, with_pixels = map(float, done.stdout.split())
    assert plain > 100
    assert with_pixels - plain < 10_000
