"""Running out of memory, address space or mappings is a MemoryError, and the process goes on."""

import textwrap

import pytest
import samples
from support import run_script

LIMITS = """
import gc, mmap, pytest, resource

# Python's own small objects get room in these arenas, whatever becomes of malloc.
holes = [bytes(100) for _ in range(40_000)][::2000]

def leave(megabytes):
    gc.collect()  # A later collection would make room.
    mapped = int(open("/proc/self/statm").read().split()[0]) * mmap.PAGESIZE
    resource.setrlimit(resource.RLIMIT_AS, (mapped + megabytes * 10**6, resource.RLIM_INFINITY))

def lift():
    resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
"""


def run(source, **variables):
    # A new worker's arena would take and give back address space while `leave` counts it.
    steady = {"MALLOC_ARENA_MAX": 1, "PYTHONHASHSEED": 0}
    run_script(LIMITS + textwrap.dedent(source), timeout=240, **steady, **variables)


def test_make_counts_what_the_process_has_taken_and_the_parameters():
    run("""
        gravity = {"gravity": [0, 0, -5]}
        envpool2.make("InvertedPendulum-v5").close()
        others = mmap.mmap(-1, 10**9)
        leave(200)
        with pytest.raises(MemoryError, match="would take"):
            envpool2.make("CartPole-v1", num_envs=3_000_000, num_threads=1)
        with pytest.raises(MemoryError, match="would take"):
            envpool2.make("InvertedPendulum-v5", num_envs=40_000, num_threads=1, params=gravity)
        env = envpool2.make("InvertedPendulum-v5", num_envs=40_000, num_threads=1)
        with pytest.raises(MemoryError, match="with params would take"):
            env.set_params(gravity)
        env.set_params(gravity, env_id=[3])
        with pytest.raises(MemoryError):
            envpool2.make("CartPole-v1", num_envs=1024, num_threads=1024)
        """)


def test_a_reset_without_room_raises_and_works_once_there_is_room():
    run(
        """
        for task_id in os.environ["TASKS"].split():
            env, twin = (envpool2.make(task_id, num_envs=2, num_threads=2, seed=0) for _ in "ab")
            twin.reset()
            leave(1)
            with pytest.raises(MemoryError):
                env.reset()
            lift()
            env.reset()
            assert np.array_equal(env.get_state(), twin.get_state()), task_id
        """,
        TASKS=" ".join(samples.FIRST_OF_EACH_FAMILY),
    )


@pytest.mark.parametrize(
    "task_id",
    [
        "LunarLander-v3",
        "WalkerWalk-v1",
        *(pytest.param(each, marks=pytest.mark.long) for each in ("BipedalWalker-v3", "Ant-v5")),
    ],
)
def test_envs_whose_own_allocations_fail(task_id):
    """malloc itself fails here, after the pool's checks have passed."""
    run(
        """
        import ctypes
        libc = ctypes.CDLL(None)
        libc.malloc.restype = ctypes.c_void_p
        env = envpool2.make(os.environ["TASK"], num_envs=8, num_threads=1, seed=0)
        expected = env.reset(seed=1)[0]
        rows = envpool2.make(os.environ["TASK"], num_envs=8, num_threads=1, seed=50)
        rows.reset()
        usual = env.get_params()
        rows.set_params({name: 2 * each for name, each in usual.items() if "mass" in name})
        rows, refused = rows.get_state(), 0
        blocks = (ctypes.c_void_p * 1_000_000)()
        for spared in range(0, 60, 4):
            leave(2)
            count = 0
            while block := libc.malloc(4000):
                blocks[count] = block
                count += 1
            for count in range(count - 1, count - 2 - spared, -1):
                libc.free(ctypes.c_void_p(blocks[count]))
            for call in (lambda: env.set_state(rows), env.reset):
                try:
                    call()
                except MemoryError:
                    refused += 1
            lift()
            for i in range(count):
                libc.free(ctypes.c_void_p(blocks[i]))
            env.set_params(usual)
            np.testing.assert_equal(env.reset(seed=1)[0], expected)
        assert refused
        """,
        TASK=task_id,
    )


@pytest.mark.long
def test_a_process_without_mappings_left():
    run("""
        env = envpool2.make("WalkerWalk-v1", num_envs=64, num_threads=2, seed=0)
        most = int(open("/proc/sys/vm/max_map_count").read())
        maps = [None] * most
        with pytest.raises(OSError):
            for i in range(most):
                maps[i] = mmap.mmap(-1, 1)
        with pytest.raises(MemoryError):
            env.reset()
        del maps
        env.reset()
        """)
