"""Starts worker processes, calls them, and sees to their end."""

import contextlib
import fcntl
import functools
import io
import json
import multiprocessing.util
import os
import pickle
import queue
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Collection
from concurrent.futures import Future
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any

from envpool2 import _core
from envpool2._subprocess import pickles
from envpool2._subprocess.context import Answers

# Once its pool has ended, a worker has this long to finish a step or a call, then to close each
# env, and then to exit.
_SECONDS_TO_FINISH = 3
_SECONDS_TO_CLOSE = 60
_SECONDS_TO_EXIT = 10

_running: set["WorkerProcess"] = set()


def anonymous_file() -> IO[bytes]:
    """Shared memory without a name, which ends with the last process that has it."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("envpool2"), "r+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


class WorkerProcess:
    """A fresh interpreter: nothing is forked, and the main script does not run again.

    It has three sockets, and each has a thread here. Steps go over `channel`, which the native
    pool uses and shuts down at its end. The others carry this process's calls, and the worker's
    questions.
    """

    def __init__(self, answers: Answers, *shared_files: IO[bytes]) -> None:
        pairs = [socket.socketpair() for _ in range(3)]
        self.channel, calls, questions = (ours for ours, _ in pairs)
        watched, held = os.pipe()
        self._watched, self._lifeline = io.FileIO(watched, "r"), io.FileIO(held, "w")
        with contextlib.ExitStack() as stack:
            for ours, theirs in pairs:
                ours.setblocking(True)
                stack.enter_context(theirs).setblocking(True)
            files: list[Any] = [*(theirs for _, theirs in pairs), *shared_files, self._watched]
            self._process = _start([file.fileno() for file in files])
        self.pid = self._process.pid
        _kill_when_closed(watched, self.pid)

        self._answers = answers
        self._calls: queue.SimpleQueue[tuple[bytes, Future] | None] = queue.SimpleQueue()
        self._calls_lock = threading.Lock()
        self._has_ended = False
        # What the worker is doing since the pool's end, and until when it may.
        self._phase: tuple[str, float] | None = None
        self._users_deadline: float | None = None
        self._loss: str | None = None
        self._done = threading.Event()
        _end_all_at_exit(os.getpid())
        _running.add(self)
        # A pool may have hundreds of workers, so each takes few descriptors. The threads close
        # these two, after `_clean_up` has used them.
        self._connections = Connection(calls.detach()), Connection(questions.detach())
        _run_on_thread(self._make_calls, self._connections[0])
        _run_on_thread(self._answer_questions, self._connections[1])
        _run_on_thread(self._supervise)

    def call(self, method: str, *arguments: Any) -> Future:
        """Starts a method of the worker's `Worker`.

        A thread does the talking, so that Ctrl-C never cuts a message short.
        """
        message = pickles.to_worker((method, arguments))
        result: Future = Future()
        with self._calls_lock:
            if self._has_ended:
                result.set_exception(WorkerDied(self._process.returncode))
            else:
                self._calls.put((message, result))
        return result

    def hang_up(self, deadline: float | None) -> None:
        """Asks the worker to close its envs. A deadline replaces the usual limits."""
        self._users_deadline = deadline
        with contextlib.suppress(OSError):
            self.channel.shutdown(socket.SHUT_RDWR)

    def wait(self) -> None:
        self._done.wait()

    def take_loss(self) -> str | None:
        """What the worker was doing when it had to be killed. Only one caller is told."""
        with self._calls_lock:
            loss, self._loss = self._loss, None
        return loss

    def forget_after_fork(self) -> None:
        """A forked child must not keep the worker alive when its parent has died."""
        self._lifeline.close()

    def _make_calls(self, connection: Connection) -> None:
        with connection:
            while (call := self._calls.get()) is not None:
                message, result = call
                try:
                    connection.send_bytes(message)
                    answer = connection.recv_bytes()
                except (EOFError, OSError):
                    self._done.wait()
                    result.set_exception(WorkerDied(self._process.returncode))
                else:
                    result.set_result(answer)
                del call, message, result

    def _answer_questions(self, connection: Connection) -> None:
        with connection:
            with contextlib.suppress(EOFError, OSError):
                while True:
                    connection.send_bytes(self._answer(*connection.recv()))
            self._done.wait()

    def _answer(self, question: str, arguments: tuple[Any, ...]) -> bytes:
        method = self._closing if question == "closing" else getattr(self._answers, question)
        try:
            return pickle.dumps((True, pickles.to_worker(method(*arguments))))
        except Exception as error:
            return pickle.dumps((False, f"{type(error).__name__}: {error}"))

    def _closing(self, env_id: int | None) -> None:
        """The worker begins to close this env, or has closed them all."""
        if env_id is None:
            self._phase = "exiting, with its envs closed", time.monotonic() + _SECONDS_TO_EXIT
        else:
            self._phase = f"closing env {env_id}", time.monotonic() + _SECONDS_TO_CLOSE

    def _supervise(self) -> None:
        # Without events, a poll waits for the end of the channel. A process that an env has
        # forked may hold it open when the worker has died.
        end_of_channel = select.poll()
        end_of_channel.register(self.channel, 0)
        while not end_of_channel.poll(500) and not self._has_exited():
            pass
        busy = "in a step or a call, with no env closed", time.monotonic() + _SECONDS_TO_FINISH
        while not self._has_exited():
            activity, deadline = self._phase or busy
            if time.monotonic() >= (self._users_deadline or deadline):
                self._loss = activity
                break
            time.sleep(0.005)
        with contextlib.suppress(OSError):
            os.killpg(self.pid, signal.SIGKILL)  # Also what the envs have started.
        self._process.wait()
        self._clean_up()

    def _has_exited(self) -> bool:
        """Leaves the process unreaped, so that no other can take its group's number."""
        try:
            return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG) is not None
        except ChildProcessError:
            return True

    def _clean_up(self) -> None:
        self._watched.close()
        self._lifeline.close()
        for each in (self.channel, *self._connections):
            with contextlib.suppress(OSError), socket.socket(fileno=os.dup(each.fileno())) as copy:
                copy.shutdown(socket.SHUT_RDWR)  # Wakes whoever waits for an answer.
        with self._calls_lock:
            self._has_ended = True
            self._calls.put(None)
        is_awaited = self in _awaited
        _running.discard(self)
        self._done.set()
        if not is_awaited:
            _warn_of_losses([self])

    def __del__(self) -> None:
        if hasattr(self, "channel"):
            self.channel.close()


class WorkerDied(RuntimeError):
    def __init__(self, status: int) -> None:
        super().__init__(f"a worker process has died with status {status}")
        self.status = status


def result_of(call: Future) -> Any:
    """Waits for a call, and raises what the worker's method has raised."""
    succeeded, value = pickle.loads(call.result())
    if succeeded:
        return value
    pickled, traceback = value
    try:
        error = pickle.loads(pickled)
    except Exception:
        raise RuntimeError(f"a call failed in its worker process:\n{traceback}") from None
    error.add_note(f"In the worker process:\n{traceback}")
    raise error


# Workers whose end somebody waits for, and will report.
_awaited: set[WorkerProcess] = set()


def end(workers: Collection[WorkerProcess], timeout: float | None = None) -> None:
    """Waits until the workers have closed their envs. Ctrl-C kills them."""
    deadline = None if timeout is None else time.monotonic() + timeout
    _awaited.update(workers)
    try:
        _hang_up_and_wait(workers, deadline)
    except BaseException:
        _hang_up_and_wait(workers, time.monotonic())
        raise
    finally:
        _awaited.difference_update(workers)
        _warn_of_losses(workers)


def _hang_up_and_wait(workers: Collection[WorkerProcess], deadline: float | None) -> None:
    for worker in workers:
        worker.hang_up(deadline)
    for worker in workers:
        worker.wait()


def _warn_of_losses(workers: Collection[WorkerProcess]) -> None:
    losses = [f"process {each.pid} was {loss}" for each in workers if (loss := each.take_loss())]
    if losses:
        warnings.warn(
            f"workers had to be killed, and what their envs had not saved is lost: "
            f"{'; '.join(losses)}. close(timeout=seconds) sets how long they may take",
            stacklevel=6,
        )


@functools.cache
def _end_all_at_exit(process: int) -> None:
    """Unlike atexit, this also runs at the end of a child of multiprocessing."""
    multiprocessing.util.Finalize(None, _end_all, exitpriority=0)


def _end_all() -> None:
    if _running and "envpool2._xla.keep_alive" in sys.modules:
        _core.begin_exit()
        with contextlib.suppress(Exception):  # A rollout that has failed is over too.
            sys.modules["jax"].effects_barrier()
    end(list(_running))


def _forget_all_after_fork() -> None:
    while _running:
        _running.pop().forget_after_fork()


os.register_at_fork(after_in_child=_forget_all_after_fork)


def _start(descriptors: list[int]) -> subprocess.Popen:
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]  # noqa: SLF001
    script = Path(__file__).with_name("start.py")
    import_path = json.dumps([os.path.abspath(entry) for entry in sys.path])
    return subprocess.Popen(
        [sys.executable, *flags, "-P", script, import_path, *map(str, descriptors)],
        stdin=subprocess.DEVNULL,
        pass_fds=descriptors,
        start_new_session=True,  # Ctrl-C is the parent's to handle.
    )


def _run_on_thread(function: Callable[..., None], *arguments: Any) -> None:
    name = f"envpool2{function.__name__}"
    threading.Thread(target=function, args=arguments, name=name, daemon=True).start()


def _kill_when_closed(pipe: int, group: int) -> None:
    """The kernel does it, so it works on a hung env, and after the parent was killed."""
    fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
    if hasattr(fcntl, "F_SETSIG"):
        fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)
