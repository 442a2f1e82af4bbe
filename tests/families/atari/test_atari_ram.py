"""The RAM as the observation, and as a field that can be set."""

import gymnasium
import numpy as np
import pytest

import envpool2
from envpool2.testing import check_task
from families.atari.cases import BARE


@pytest.mark.parametrize("task_id", ["ALE/Breakout-v5", "Breakout-v5"])
def test_observing_the_ram_changes_nothing_else(task_id):
    options = {"seed": 0, "episodic_life": True, "ram_info": True, "render_mode": "rgb_array"}
    ram, image = (envpool2.make(task_id, obs_type=each, **options) for each in ("ram", "image"))
    assert ram.single_observation_space == gymnasium.spaces.Box(0, 255, (128,), np.uint8)
    np.testing.assert_array_equal(ram.reset()[0], image.reset()[1]["ram"])
    games = 0
    for step, action in enumerate(np.random.default_rng(0).integers(4, size=(300, 1))):
        (obs, *results), (_, *expected) = ram.step(action), image.step(action)
        np.testing.assert_array_equal(obs, expected[-1]["ram"])
        np.testing.assert_equal(results, expected)
        games += results[-1]["game_over"][0]
        if step % 50 == 0:
            np.testing.assert_array_equal(ram.render(), image.render())
    assert games > 0


def test_a_pool_that_observes_the_ram_conforms():
    check_task("ALE/Pong-v5", steps=12, obs_type="ram")


def test_a_game_goes_on_from_the_ram_that_is_set_as_in_ale():
    options = {"obs_type": "ram", "repeat_action_probability": 0.0}
    ours = envpool2.make("ALE/Breakout-v5", **options, **BARE)
    theirs = gymnasium.make("ALE/Breakout-v5", **options).unwrapped
    ram, _ = ours.reset(seed=0)
    theirs.reset(seed=0)
    lives, paddle = 57, 72
    ram[0, [lives, paddle]] = 2, 100
    for address in (lives, paddle):
        theirs.ale.setRAM(address, int(ram[0, address]))
    np.testing.assert_array_equal(ours.set_fields({"ram": ram})[0], ram)
    for _ in range(20):
        obs, *_, info = ours.step([1])
        np.testing.assert_array_equal(obs[0], theirs.step(1)[0])
    assert 0 < info["lives"] <= 2
    with pytest.raises(ValueError, match="uint8"):
        ours.set_fields({"ram": np.full(128, 256)})


@pytest.mark.parametrize("task_id", ["ALE/UpNDown-v5", "Pitfall2-v5"])
def test_any_ram_can_be_played(task_id):
    env, random = envpool2.make(task_id, num_envs=4, ram_info=True), np.random.default_rng(0)
    env.reset(seed=0)
    for _ in range(5):
        ram = random.integers(256, size=(4, 128))
        np.testing.assert_array_equal(env.set_fields({"ram": ram})[1]["ram"], ram)
        env.step([1] * 4)
