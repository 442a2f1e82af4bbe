"""Starts worker processes, and sees to it that none outlives its pool."""

import contextlib
import fcntl
import io
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from multiprocessing.connection import Connection
from typing import IO, Any

import cloudpickle


def anonymous_file() -> IO[bytes]:
    """Shared memory without a name, which ends with the last process that has it."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("envpool2"), "r+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


class WorkerProcess:
    """A fresh interpreter: nothing is forked, and the main script does not run again."""

    def __init__(self, *shared_files: IO[bytes]) -> None:
        self.channel, theirs = socket.socketpair()
        self.channel.setblocking(True)
        theirs.setblocking(True)
        watched, held = os.pipe()
        self._pipe = [io.FileIO(watched, "r"), io.FileIO(held, "w")]
        self.descriptors = [self.channel.fileno(), watched, held]
        descriptors = [theirs.fileno(), *(file.fileno() for file in shared_files), watched]
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "envpool2._subprocess.worker", *map(str, descriptors)],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                stdin=subprocess.DEVNULL,
                pass_fds=descriptors,
                start_new_session=True,  # Ctrl-C is the parent's to handle.
            )
            _kill_when_closed(watched, self._process.pid)
        self.pid = self._process.pid
        self._messages = Connection(os.dup(self.channel.fileno()))
        self._reaper = threading.Thread(target=self._reap, name="envpool2-wait", daemon=True)
        self._reaper.start()

    def send(self, message: Any) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` tells why.
            self._messages.send_bytes(cloudpickle.dumps(message))

    def receive(self) -> Any:
        try:
            answer = self._messages.recv()
        except (EOFError, ConnectionError):
            status = self._process.wait()
            raise RuntimeError(f"a worker process died at its start: status {status}") from None
        if isinstance(answer, str):
            raise RuntimeError(f"making an env failed in its worker process:\n{answer}")
        return answer

    def close_descriptors(self) -> None:
        """The native pool has its own descriptors. If there is none, this ends the process."""
        self._messages.close()
        for end in reversed(self._pipe):
            end.close()

    def kill(self) -> None:
        self._process.kill()
        self._reaper.join()
        self.channel.close()

    def _reap(self) -> None:
        with contextlib.suppress(OSError):
            os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOWAIT)
            os.killpg(self._process.pid, signal.SIGKILL)  # What the envs have started.
        self._process.wait()
        with contextlib.suppress(OSError):
            self.channel.shutdown(socket.SHUT_RDWR)  # Wakes a call that waits for an answer.

    def __del__(self) -> None:
        self.channel.close()


def _kill_when_closed(pipe: int, group: int) -> None:
    """The kernel does it, so it works on a hung env, and after the parent was killed."""
    fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
    if hasattr(fcntl, "F_SETSIG"):
        fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)
