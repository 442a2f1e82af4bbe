"""BabyAI's missions, played to their ends."""

import contextlib

import numpy as np
import parity
import pytest
from gymnasium.vector import AutoresetMode
from minigrid.minigrid_env import MiniGridEnv

import envpool2
from envpool2.envs.minigrid import decode_mission
from families import snapshots
from families.minigrid.bot import Bot
from families.minigrid.cases import BABYAI_IDS, BABYAI_OPTIONS, make_reference, reference
from families.minigrid.solver import Solver

ALL_KINDS = ("GoTo", "Pickup", "Open", "PutNext", "And", "Before", "After")
SMALL_MAZE = {"room_size": 5, "num_rows": 1, "num_cols": 2, "num_dists": 5}


def play(task_id, steps, noise=0.1, misled=0, also_compare=None, **options):
    bot = Bot(noise, misled)
    case = parity.Case(
        task_id,
        steps,
        options=options,
        num_envs=1,
        min_episodes=1,
        reference=reference,
        policy=bot,
        also_compare=also_compare,
    )
    parity.run(case, AutoresetMode.SAME_STEP)
    return bot.endings


def test_there_are_96_tasks_with_the_references_defaults():
    assert len(BABYAI_IDS) == 96
    for task_id in BABYAI_IDS:
        options, theirs = envpool2.make_spec(task_id).options, make_reference(task_id).unwrapped
        assert theirs.spec.kwargs.items() <= options.items(), task_id
        known = vars(theirs) | {"max_steps": theirs.max_steps or None}
        for name in options.keys() & known.keys():
            np.testing.assert_equal(options[name], known[name], err_msg=f"{task_id} {name}")


def test_every_kind_of_instruction_succeeds_and_runs_out_of_time():
    endings = play("BabyAI-BossLevel-v0", 1200, max_steps=45, **SMALL_MAZE)
    for kind in ALL_KINDS:
        assert endings[kind, "success"] and endings[kind, "timeout"], kind


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("PickupDistDebug-v0", ["Pickup"]),
        ("OpenDoorDebug-v0", ["Open"]),
        ("OpenDoorsOrderN4Debug-v1", ["Before", "After"]),
    ],
)
def test_strict_instructions_succeed_and_fail(name, kinds):
    endings = play(f"BabyAI-{name}", 300, noise=0.05, misled=0.5)
    for kind in kinds:
        assert endings[kind, "success"] and endings[kind, "failure"], kind


def test_the_key_in_a_box_opens_the_door():
    """BabyAI's bot opens no box."""
    solver = Solver()

    def policy(reference, obs, random):
        env = reference.envs[0].unwrapped
        (env.door,) = env.instrs.desc.obj_set
        return solver(reference, obs, random)

    case = parity.Case("BabyAI-KeyInBox-v0", 50, num_envs=1, reference=reference, policy=policy)
    parity.run(case, AutoresetMode.SAME_STEP)
    assert solver.wins >= 2


@pytest.mark.parametrize(
    "name",
    ["GoToLocal-v0", "MoveTwoAcrossS5N2-v0", "PutNextS5N2Carrying-v1", "UnlockPickupDist-v0"],
)
def test_rewards_follow_each_levels_own_time_limit(name):
    endings = play(f"BabyAI-{name}", 100)
    assert any(ending == "success" for _, ending in endings)


@pytest.mark.parametrize("how", ["saved", "set"])
def test_a_mission_goes_on_from_a_saved_state_and_from_its_own_fields(how):
    other = envpool2.make("BabyAI-BossLevel-v0", autoreset_mode="SameStep", **SMALL_MAZE)

    def move(pool, reference):
        row = pool.get_state()
        if how == "set":
            pool.set_fields(pool.get_fields(pool.writable_fields))
        else:
            other.set_state(row)
            pool.reset(seed=0)
            pool.set_state(other.get_state())
        np.testing.assert_array_equal(pool.get_state(), row)

    endings = play("BabyAI-BossLevel-v0", 200, also_compare=move, **SMALL_MAZE)
    assert any(ending == "success" for _, ending in endings)


@pytest.mark.long
@pytest.mark.parametrize("task_id", [each for each in BABYAI_IDS if "KeyInBox" not in each])
def test_follows_the_reference_with_its_bot(task_id):
    # In UnlockToUnlock, the bot runs out of time in its first three missions.
    endings = play(task_id, 1200 if "UnlockToUnlock" in task_id else 400, max_steps=200)
    assert any(ending == "success" for _, ending in endings)


@pytest.mark.long
@pytest.mark.parametrize("task_id", BABYAI_IDS)
def test_draws_the_references_levels(task_id):
    other = BABYAI_OPTIONS.get(task_id.removeprefix("BabyAI-"))
    for options in [{}, other] if other else [{}]:
        ours, theirs = envpool2.make(task_id, **options), make_reference(task_id, **options)
        # With seed 3 the reference hangs in that task's second level.
        for seed in [4 if "SynthS5R2" in task_id else 3, *[None] * 40]:
            obs, expected = ours.reset(seed=seed)[0], theirs.reset(seed=seed)[0]
            assert decode_mission(obs["mission"][0]) == expected["mission"]
            np.testing.assert_array_equal(obs["image"][0], expected["image"])
            looks = ours.get_fields(["grid"])["grid"][0, ..., 0].T
            np.testing.assert_array_equal(looks, theirs.unwrapped.grid.encode() @ [1, 16, 0])


@pytest.mark.long
def test_follows_the_reference_through_random_play_in_a_crowded_room():
    """Here objects are taken, dropped and opened before their turn, and clauses end together."""
    options = {"room_size": 5, "num_rows": 1, "num_cols": 1, "num_dists": 4, "locked_room_prob": 0}
    kinds = ["goto", "pickup", "putnext"]
    endings = play("BabyAI-BossLevel-v0", 10_000, noise=0.7, action_kinds=kinds, **options)
    assert all(endings[kind, "success"] > 10 for kind in ALL_KINDS if kind != "Open")


def test_a_room_where_the_agent_cannot_start_is_drawn_again(monkeypatch):
    """Here it is a room of one cell with four doors, where the reference searches for ever."""
    task_id, options = "BabyAI-GoToSeq-v0", {"room_size": 3, "num_dists": 1}
    theirs, place_agent = make_reference(task_id, **options), MiniGridEnv.place_agent

    def mission_or_none(seed):
        tries = iter(range(300))

        def place_or_give_up(*arguments, **named):
            next(tries)
            return place_agent(*arguments, **named)

        monkeypatch.setattr(MiniGridEnv, "place_agent", place_or_give_up)
        with contextlib.suppress(StopIteration):
            return theirs.reset(seed=seed)[0]["mission"]

    expected = [mission_or_none(seed) for seed in range(40)]
    assert None in expected
    obs, _ = envpool2.make(task_id, num_envs=40, **options).reset(seed=0)
    for mission, wanted in zip(decode_mission(obs["mission"]), expected, strict=True):
        assert mission == wanted if wanted else mission.startswith("go to")


def test_the_longest_missions_fit():
    options = {"instr_kinds": ["seq"], "action_kinds": ["putnext"], "num_envs": 500}
    obs, _ = envpool2.make("BabyAI-BossLevel-v0", **options).reset(seed=0)
    longest = "the purple ball in front of you"
    stage = " and ".join([f"put {longest} next to {longest}"] * 2)
    assert 200 < max(map(len, decode_mission(obs["mission"]))) <= len(f"{stage} after you {stage}")
    assert len(f"{stage} after you {stage}") < obs["mission"].shape[1]


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("BossLevel", {"action_kinds": "goto"}, TypeError, "list of one or more strings"),
        ("BossLevel", {"action_kinds": []}, TypeError, "list of one or more strings"),
        ("BossLevel", {"instr_kinds": ["or"]}, ValueError, "'seq', got 'or'"),
        ("BossLevel", {"locked_room_prob": 2}, ValueError, "from 0 to 1"),
        ("BossLevel", {"num_rows": 1, "num_cols": 1}, ValueError, "must be 0"),
        ("BossLevel", {"room_size": 80, "num_rows": 4}, ValueError, "num_rows must be from 1 to 3"),
        ("GoToDoor", {"num_cols": 2}, ValueError, "num_cols must be from 3"),
        ("GoToDoor", {"room_size": 9}, TypeError, "unknown"),
        ("GoToLocal", {"num_dists": 0}, ValueError, "num_dists must be from 1"),
        ("GoToLocal", {"max_steps": 0}, ValueError, "max_steps must be from 1"),
        ("FindObjS5", {"num_rows": 4}, ValueError, "must be equal"),
        ("OpenDoor", {"select_by": "size"}, ValueError, "'color' or 'loc', got 'size'"),
        ("OpenTwoDoors", {"first_color": 3}, TypeError, "first_color must be a string"),
    ],
)
def test_bad_options_are_refused(name, options, error, message):
    with pytest.raises(error, match=message):
        envpool2.make(f"BabyAI-{name}-v0", **options)


def test_a_seed_gives_clones_other_levels():
    snapshots.assert_a_seed_replaces_the_stream_alone("BabyAI-GoToLocal-v0", max_steps=10)
