"""MaMuJoCo on the SIMD engine, with a user's partition, and what it refuses."""

import pickle

import agent_parity
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import envpool2
from families.mujoco.mamujoco_cases import CONFS, case, reference
from families.snapshots import assert_defaults_count_as_not_given

ON_SIMD = [
    pytest.param(each, marks=() if each == "HalfCheetah" else pytest.mark.long)
    for each in CONFS
    if not each.startswith(("Pusher", "ManySegment"))
]


def make(scenario, **options):
    return envpool2.make_multi_agent(f"MaMuJoCo/{scenario}", **options)


@pytest.mark.parametrize("scenario", ON_SIMD)
def test_on_the_simd_engine_agents_share_the_single_agents_run(scenario):
    """The reference tells how actions combine, and what each agent sees of the new state."""
    options = {"num_envs": 9, "seed": 1, "engine": "simd", "max_episode_steps": 12}
    team, theirs = make(scenario, state_info=True, **options), reference(scenario)
    single = envpool2.make(f"{scenario}-v5", **options)
    team.reset(), single.reset(), team.action_space.seed(0)
    for _ in range(20):
        actions = team.action_space.sample()
        joint = [
            theirs.map_local_actions_to_global_action(dict(zip(team.agents, each, strict=True)))
            for each in actions
        ]
        obs, reward, terminated, truncated, info = team.step(actions)
        state, *expected, _ = single.step(np.float32(joint))
        np.testing.assert_array_equal(info["state"], state)
        for ours, shared in zip((reward, terminated, truncated), expected, strict=True):
            # The control cost is float64 here, and float32 there.
            np.testing.assert_allclose(ours.T * 1.0, [shared * 1.0] * len(team.agents), atol=1e-6)
        for i, places in enumerate((theirs.observation_factorization or {}).values()):
            np.testing.assert_array_equal(
                obs[:, i, : len(places)].clip(-10, 10), state[:, places].clip(-10, 10)
            )


@pytest.mark.parametrize(
    "scenario", ["HalfCheetah", pytest.param("Reacher", marks=pytest.mark.long)]
)
def test_a_state_moves_between_the_engines(scenario):
    exact, fast = make(scenario, num_envs=3), make(scenario, num_envs=3, engine="simd")
    exact.reset(), exact.action_space.seed(0)
    for _ in range(10):
        fast.set_state(exact.get_state())
        actions = exact.action_space.sample()
        for ours, theirs in zip(fast.step(actions)[:2], exact.step(actions)[:2], strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-5)


def own_factorization():
    from gymnasium_robotics import mamujoco_v1

    (nodes,), edges, roots = mamujoco_v1.get_parts_and_edges("HalfCheetah", None)
    return {"partition": [(nodes[5],), nodes[3::-1], (nodes[4],)], "edges": edges, "globals": roots}


def test_a_partition_of_the_references_nodes_is_followed():
    own = case("HalfCheetah", "own", agent_conf="mine", agent_factorization=own_factorization())
    agent_parity.run(own, AutoresetMode.NEXT_STEP)


def test_a_partition_of_nodes_is_kept_as_one_of_actuators():
    of_nodes = make("HalfCheetah", agent_factorization=own_factorization())
    of_numbers = make("HalfCheetah", agent_factorization={"partition": [[5], [3, 2, 1, 0], [4]]})
    assert of_nodes.spec.kwargs == of_numbers.spec.kwargs
    of_nodes.reset()
    of_numbers.set_state(pickle.loads(pickle.dumps(of_nodes)).get_state())
    with pytest.raises(ValueError, match="option"):
        make("HalfCheetah", agent_factorization={"partition": [[4], [3, 2, 1, 0], [5]]}).set_state(
            of_nodes.get_state()
        )


def test_agents_see_the_fields_that_are_set():
    team = make("HalfCheetah", agent_obsk=0, local_categories=[["qpos"]], global_categories=[])
    team.reset()
    obs, _ = team.set_fields({"qpos": np.arange(9.0)[None]})
    # By their labels: foot, shin and thigh.
    assert obs.tolist() == [[[5, 4, 3], [8, 7, 6]]]


@pytest.mark.parametrize("scenario", ["Hopper", "ManySegmentSwimmer"])
def test_a_frame_is_the_references(scenario, monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "osmesa")
    options = {"render_mode": "rgb_array", "width": 96, "height": 64}
    with make(scenario, **options) as team:
        team.reset(seed=2)
        (frame,) = team.render()
    theirs = reference(scenario, **options)
    theirs.reset(seed=2)
    np.testing.assert_array_equal(frame, theirs.render())
    theirs.close()


def test_the_native_renderer_draws_the_single_agents_frame():
    options = {"render_mode": "rgb_array", "renderer": "native", "width": 32, "height": 32}
    team, single = make("Hopper", **options), envpool2.make("Hopper-v5", **options)
    team.reset(seed=2), single.reset(seed=2)
    np.testing.assert_array_equal(team.render(), single.render())


@pytest.mark.parametrize("scenario", ["Hopper", "InvertedPendulum", "ManySegmentSwimmer"])
def test_defaults_count_as_not_given(scenario):
    assert_defaults_count_as_not_given(f"MaMuJoCo/{scenario}")


def parts(*partition, **others):
    return {"agent_factorization": {"partition": partition, **others}}


@pytest.mark.parametrize(
    ("scenario", "options", "error", "message"),
    [
        ("Hopper", {"agent_conf": "2x3"}, ValueError, "Valid: 3x1"),
        ("Hopper", {"agent_conf": 3}, TypeError, "agent_conf must be a string"),
        ("Hopper", {"agent_obsk": -1}, ValueError, "must not be negative"),
        ("Hopper", {"agent_obsk": 1.0}, TypeError, "agent_obsk must be an int"),
        ("Hopper", {"local_categories": [["qpos"]]}, ValueError, "each distance from 0 to 1"),
        ("Hopper", {"local_categories": ["qpos"]}, TypeError, "must be a list"),
        ("Hopper", {"global_categories": ["qpso"]}, ValueError, "Did you mean 'qpos'"),
        ("Hopper", {"local_categories": [[], []], "global_categories": []}, ValueError, "nothing"),
        ("Hopper", parts([0, 1]), ValueError, "exactly one agent"),
        ("Hopper", parts([0, 1], [1, 2]), ValueError, "exactly one agent"),
        ("Hopper", parts([0, 1, 2], []), ValueError, "needs an actuator"),
        ("Hopper", parts([0, 1], [3]), ValueError, "actuators from 0 to 2"),
        ("Hopper", parts([0, 1, 2], edges=[]), ValueError, "get_parts_and_edges"),
        ("Hopper", parts([0, 1, 2], globals=[]), ValueError, "get_parts_and_edges"),
        ("Hopper", parts([0, 1, 2]) | {"agent_conf": None}, ValueError, "needs an agent_conf"),
        ("Hopper", {"agent_obsk": None, "global_categories": []}, ValueError, "and an agent_obsk"),
        ("Hopper", {"agent_obsk": None, "agent_conf": "1x3"}, ValueError, "agent_conf"),
        ("Hopper", {"from_pixels": True}, ValueError, "tasks with one agent"),
        ("HalfCheetah", {"xml_file": "reacher.xml"}, ValueError, "and the model has 4"),
        ("InvertedPendulum", {"agent_conf": "1x1"}, ValueError, "must be None"),
        ("ManySegmentSwimmer", {"agent_conf": None}, ValueError, "as '2x3' does"),
        ("ManySegmentSwimmer", {"agent_conf": "99x99"}, ValueError, "2 to 64 segments"),
        ("ManySegmentSwimmer", {"xml_file": "swimmer.xml"}, TypeError, "option 'xml_file'"),
    ],
)
def test_a_bad_option_is_refused(scenario, options, error, message):
    with pytest.raises(error, match=message):
        make(scenario, **options)
