"""Python envs that raise, lie, hang or die."""

import pytest
from support import run_script

MISBEHAVING = """
    import gymnasium, pytest
    GOOD, RAISE, WIDE, OUTSIDE, TEXT, OLD_API, DIE, HANG, NAP, REWARD, INFO = range(11)
    class Misbehaving(gymnasium.Env):
        observation_space = gymnasium.spaces.Box(0, 1, (2,))
        action_space = gymnasium.spaces.Discrete(11)
        def reset(self, seed, options):
            return np.zeros(2), {"pid": os.getpid()}
        def step(self, action):
            pid = os.getpid()
            if action == RAISE: raise KeyError("déjà vu")
            if action == DIE: os.kill(pid, signal.SIGKILL)
            if action == HANG: sum(range(10**15))  # It never lets go of the GIL.
            if action == NAP: time.sleep(1)
            if action == OLD_API: return np.zeros(2), 0, False, {}
            if action == REWARD: return np.zeros(2), [1, 2], False, False, {}
            if action == INFO: return np.zeros(2), 0, False, False, {"pid": 0.5}
            obs = {WIDE: [0.5], OUTSIDE: [0, 7], TEXT: ["a", "b"]}.get(action, np.ones(2))
            return obs, 1, False, False, {"pid": pid}
        def close(self):
            print("closed", flush=True)
    env = envpool2.from_gymnasium(
        Misbehaving, num_envs=4, num_threads=2, info_keys={"pid": int}, strict=True
    )
    pids = env.reset()[1]["pid"].tolist()
"""


def test_errors_name_their_env_and_the_others_keep_their_step():
    done = run_script(f"""{MISBEHAVING}
    for action, message in [
        (RAISE, "Traceback.* in step.*KeyError: 'déjà vu'"),
        (WIDE, r"observation has shape \\(1,\\), expected \\(2,\\)"),
        (OUTSIDE, "observation holds 7.0, outside its space"),
        (TEXT, "does not fit float32"),
        (OLD_API, "step must return"),
        (REWARD, "the reward must be one number"),
        (INFO, "info..pid.. holds 0.5, which does not fit int64"),
    ]:
        with pytest.raises(RuntimeError, match="(?s)^env 2 failed: .*" + message):
            env.step([GOOD, GOOD, action, GOOD])
        assert env.reset(options={{"reset_mask": np.arange(4) == 2}})[0].sum() == 6
    assert env.step([GOOD] * 4)[4]["elapsed_step"].tolist() == [8, 8, 1, 8]
    env.close()
    assert not any(os.path.exists(f"/proc/{{pid}}") for pid in pids)
    """)
    assert done.stdout.count("closed") == 4


@pytest.mark.parametrize("wait", ["env.step(action)", "env.send(action), env.recv()"])
def test_a_dead_worker_is_an_error(wait):
    run_script(f"""{MISBEHAVING}
    action = [GOOD, DIE, GOOD, GOOD]
    with pytest.raises(RuntimeError, match="env 1 failed: its worker process has died"):
        {wait}
    with pytest.raises(RuntimeError, match="died"):
        env.reset()
    with pytest.raises(RuntimeError, match="died with status -9"):
        env.get_attr("spec")
    assert env.step([GOOD], env_id=[0])[1] == 1
    env.close()
    """)


def test_ctrl_c_and_close_get_past_a_hung_env():
    run_script(f"""{MISBEHAVING}
    def interrupted(action):
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            env.step([action], env_id=[0])
    interrupted(NAP)
    assert env.reset()[0].sum() == 0 and env.step([GOOD] * 4)[0].sum() == 8
    interrupted(HANG)
    env.send([HANG], env_id=[1])
    time.sleep(0.1)
    with pytest.warns(UserWarning, match="had to be killed.*in a step or a call"):
        env.close()
    assert not any(os.path.exists(f"/proc/{{pid}}") for pid in pids)
    """)


def test_a_signal_handler_can_close_the_pool_during_a_step():
    run_script(f"""{MISBEHAVING}
    signal.signal(signal.SIGTERM, lambda *_: (env.close(), sys.exit(0)))
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGTERM)).start()
    env.step([HANG] * 4)
    sys.exit(1)
    """)
