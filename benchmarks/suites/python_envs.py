"""Python envs in worker processes, beside Gymnasium's own vector envs."""

from benchmarks import drivers
from benchmarks.harness import Bench, ours, reference
from benchmarks.worker import Trial

_TASK, _NUM_ENVS = "CartPole-v1", 64


def pooled() -> Trial:
    import envpool2

    return drivers.step_on_host(envpool2.from_gymnasium(_TASK, num_envs=_NUM_ENVS), _NUM_ENVS)


def gymnasium_vector(mode: str) -> Trial:
    import gymnasium

    return drivers.step_on_host(gymnasium.make_vec(_TASK, _NUM_ENVS, mode), _NUM_ENVS)


def measure(bench: Bench) -> None:
    contenders = {
        "from_gymnasium": ours(pooled),
        "SyncVectorEnv": reference(gymnasium_vector, "sync"),
        "AsyncVectorEnv": reference(gymnasium_vector, "async"),
    }
    bench.race(f"Python {_TASK}, {_NUM_ENVS} envs, host step", contenders)
