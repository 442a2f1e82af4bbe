"""What Atari has beyond following its references."""

import importlib.util
import shutil

import ale_py
import cv2
import gymnasium
import numpy as np
import pytest

import envpool2
from envpool2.envs.atari import rom_path
from envpool2.envs.atari.games import GAMES, ale_id, envpool_id
from families import snapshots


def random_actions(env, steps):
    generator = np.random.default_rng(0)
    return generator.integers(env.single_action_space.n, size=(steps, env.num_envs))


def test_the_ids_are_those_of_the_references():
    import envpool

    assert len(GAMES) == 104
    assert set(map(ale_id, GAMES)) == {name for name in gymnasium.registry if "ALE/" in name}
    assert set(map(envpool_id, GAMES)) <= set(envpool.list_all_envs())


def test_the_defaults_are_those_of_the_references():
    import envpool

    ours = envpool2.make_spec("Pong-v5")
    theirs = envpool.make_spec("Pong-v5").config._asdict()
    assert ours.max_episode_steps == theirs["max_episode_steps"]
    known = theirs | {"obs_type": "image"}
    assert ours.options == {name: known.get(name, False) for name in ours.options}
    assert ours.options.keys() - theirs.keys() == {"ram_info", "max_game_steps", "obs_type"}

    theirs = ale_py.AtariVectorEnv.__init__.__kwdefaults__ | gymnasium.spec("ALE/Pong-v5").kwargs
    for name in ("game", "batch_size", "num_threads", "thread_affinity_offset", "autoreset_mode"):
        del theirs[name]
    added = {"mode": None, "difficulty": None, "ram_info": False, "obs_type": "image"}
    assert envpool2.make_spec("ALE/Pong-v5").options == theirs | added


SIZES = [(84, 84), (64, 64), (105, 80), (70, 40), (210, 80), (100, 160), (7, 3), (1, 1), (224, 224)]


@pytest.mark.parametrize("by_area", [True, False])
@pytest.mark.parametrize(("height", "width"), [*SIZES, (96, 200), (420, 320), (209, 159)])
def test_frames_are_resized_as_opencv_does(height, width, by_area):
    options = {"seed": 0, "stack_num": 1, "gray_scale": False, "use_inter_area_resize": by_area}
    whole = envpool2.make("Seaquest-v5", img_height=210, img_width=160, **options)
    resized = envpool2.make("Seaquest-v5", img_height=height, img_width=width, **options)
    whole.reset()
    resized.reset()
    method = cv2.INTER_AREA if by_area else cv2.INTER_LINEAR
    for action in random_actions(whole, 40):
        screen = np.ascontiguousarray(whole.step(action)[0][0].transpose(1, 2, 0))
        expected = cv2.resize(screen, (width, height), interpolation=method)
        np.testing.assert_array_equal(resized.step(action)[0][0].transpose(1, 2, 0), expected)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(
    ("task_id", "clips"),
    [("ALE/SpaceInvaders-v5", "reward_clipping"), ("SpaceInvaders-v5", "reward_clip")],
)
def test_a_lost_life_ends_the_episode_and_the_game_goes_on(task_id, clips, mode):
    options = {"episodic_life": True, "noop_max": 0, "use_fire_reset": False, clips: True}
    env = envpool2.make(task_id, seed=1, autoreset_mode=mode, **options)
    env.reset()
    score, endings = 0, []
    for action in random_actions(env, 3000):
        _, reward, terminated, _, info = env.step(action)
        last = info.get("final_info", info)
        score += last["raw_reward"][0]
        assert reward == np.sign(last["raw_reward"])
        assert last["episode_return"] == score
        if terminated:
            endings.append((last["lives"][0], last["game_over"][0]))
        if last["game_over"]:
            break
    assert endings == [(2, False), (1, False), (0, True)]
    assert score >= 30
    info = info if mode == "SameStep" else env.step([0])[-1]
    assert (info["lives"], info["episode_return"]) == (3, 0)


def test_the_return_counts_what_is_scored_between_two_lives():
    options = {"episodic_life": True, "noop_max": 400, "ram_info": True}
    env = envpool2.make("Asterix-v5", num_envs=8, seed=0, **options)

    def on_screen(info):
        return np.array([int(ram[94:97].tobytes().hex()) for ram in info["ram"]])

    opening = on_screen(env.reset()[1])
    rewards, gained = np.zeros(8), False
    for action in random_actions(env, 300):
        _, reward, _, _, info = env.step(action)
        stepped = info["elapsed_step"] > 0
        new_game = ~stepped & (info["lives"] == 3)
        opening = np.where(new_game, on_screen(info), opening)
        rewards = np.where(new_game, 0, rewards + reward)
        assert (info["episode_return"] == on_screen(info) - opening)[stepped].all()
        gained |= (rewards < info["episode_return"])[stepped].any()
    assert gained


def test_a_reset_by_the_caller_starts_a_new_game_after_a_lost_life():
    env = envpool2.make("ALE/Breakout-v5", seed=0, episodic_life=True)
    env.reset()
    while not env.step([1])[2]:
        pass
    assert env.reset()[1]["lives"] == 5


def test_seeds_beyond_32_bits_give_streams_of_their_own():
    env = envpool2.make("ALE/Pong-v5", num_envs=3, ram_info=True)
    env.reset(seed=[5, 5 + 2**32, 5 + 2**100])
    paths = [env.step(np.repeat(action[:1], 3))[-1]["ram"] for action in random_actions(env, 60)]
    assert len({path.tobytes() for path in np.stack(paths, 1)}) == 3


@pytest.mark.parametrize(
    ("task_id", "options", "cause"),
    [
        ("ALE/Pong-v5", {"frameskip": 0}, "frameskip must be from 1"),
        ("Pong-v5", {"frame_skip": 0}, "frame_skip must be from 1"),
        ("Pong-v5", {"stack_num": 0}, "stack_num must be from 1"),
        ("Pong-v5", {"img_height": 0}, "img_height must be from 1"),
        ("Pong-v5", {"img_width": 10**6}, "img_width must be from 1"),
        ("Pong-v5", {"noop_max": -1}, "noop_max must be from 0"),
        ("Pong-v5", {"repeat_action_probability": 1.5}, "must be from 0 to 1"),
        ("ALE/Pong-v5", {"mode": 2}, "no mode 2; it has 0, 1$"),
        ("Breakout-v5", {"difficulty": 3}, "no difficulty 3; it has 0, 1$"),
        ("ALE/Pong-v5", {"life_loss_info": True}, "use episodic_life"),
        ("ALE/Pong-v5", {"obs_type": "rgb"}, "'image' or 'ram', got 'rgb'.*grayscale"),
        ("Pong-v5", {"obs_type": "ram", "stack_num": 4}, "use frame_stack"),
        ("Pong-v5", {"num_envs": 10**7}, "memory|num_envs"),
    ],
)
def test_wrong_options_are_refused(task_id, options, cause):
    with pytest.raises((ValueError, MemoryError), match=cause):
        envpool2.make(task_id, **options)


def test_the_other_protocols_option_name_is_refused():
    with pytest.raises(TypeError, match="frameskip"):
        envpool2.make("ALE/Pong-v5", frame_skip=2)


def test_a_menu_that_no_action_can_work_is_an_error_and_not_a_hang():
    env = envpool2.make("ALE/VideoCube-v5", mode=200, repeat_action_probability=1.0)
    with pytest.raises(RuntimeError, match="menu"):
        env.reset()


def test_missing_or_wrong_roms_are_named(monkeypatch, tmp_path):
    shutil.copy(rom_path("pong"), tmp_path / "breakout.bin")
    monkeypatch.setenv("ALE_ROMS_DIR", str(tmp_path))
    with pytest.raises(ValueError, match=r"cannot read the ROM .*pong\.bin"):
        envpool2.make("Pong-v5")
    with pytest.raises(ValueError, match="is not the ROM of breakout"):
        envpool2.make("Breakout-v5")
    monkeypatch.delenv("ALE_ROMS_DIR")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match="pip install ale-py=="):
        envpool2.make("Pong-v5")


@pytest.mark.parametrize("task_id", ["ALE/Pong-v5", "Pong-v5"])
def test_options_at_their_defaults_count_as_not_given(task_id):
    snapshots.assert_defaults_count_as_not_given(task_id)


@pytest.mark.parametrize("given", [None, -1])
@pytest.mark.parametrize(("task_id", "shown"), [("ALE/Pong-v5", None), ("Pong-v5", -1)])
def test_either_protocols_way_to_ask_for_the_usual_mode_is_taken(task_id, given, shown):
    options = envpool2.make_spec(task_id, mode=given, difficulty=given).options
    assert (options["mode"], options["difficulty"]) == (shown, shown)


def test_the_roms_path_is_no_option():
    with pytest.raises(TypeError, match="rom_path"):
        envpool2.make("Pong-v5", rom_path=rom_path("pong"))


def twisters(seed):
    fields = {"words": np.random.RandomState(seed).get_state()[1].tobytes(), "next": bytes(4)}
    return {f"{use}/{name}": fields[name] for use in ("sticky_actions", "noops") for name in fields}


@pytest.mark.parametrize(
    ("task_id", "options"),
    [("ALE/Seaquest-v5", {}), ("Seaquest-v5", {"max_episode_steps": 10})],
    ids=["sticky_actions", "noops"],
)
def test_a_seed_gives_clones_other_luck(task_id, options):
    snapshots.assert_a_seed_replaces_the_stream_alone(task_id, twisters, **options)
