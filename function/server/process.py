"""The server's handle on one worker process."""

from __future__ import annotations

import ctypes
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress

from function.server.channel import Channel, Kind
from function.server.malloc import MALLOC_ENVIRONMENT

_MFD_CLOEXEC = 1


def _shared_file() -> int:
    if sys.platform == "linux":
        # Through the C library, since conda's Python has no `os.memfd_create`.
        create = ctypes.CDLL(None, use_errno=True).memfd_create
        descriptor: int = create(b"function-ytt", _MFD_CLOEXEC)
        if descriptor < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return descriptor
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def _scratch_folder() -> str:
    """A pod's /dev/shm is writable under a read-only root, and keeps secrets off the disk."""
    in_memory = "TMPDIR" not in os.environ and os.access("/dev/shm", os.W_OK)
    return tempfile.mkdtemp(prefix="function-ytt-", dir="/dev/shm" if in_memory else None)


class Worker:
    """A worker leads its own process group, so that a ytt child can be ended with it."""

    def __init__(self, setup: bytes, *, scratch: bool) -> None:
        """With `scratch`, it gets a temporary folder that is removed however the worker ends."""
        self.renders = 0
        # The worker must find this same package, not a `function` in the current folder.
        environment = {**MALLOC_ENVIRONMENT, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        self._scratch = _scratch_folder() if scratch else None
        if self._scratch:
            environment["TMPDIR"] = self._scratch
        ours, theirs = socket.socketpair()
        self.channel = Channel(ours, _shared_file())
        watched, self._lifeline = os.pipe()
        passed = (theirs.fileno(), self.channel.file, watched)
        try:
            self.channel.send(Kind.CONFIG, setup)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "function.server.worker", *map(str, passed)],
                env=environment,
                stdin=subprocess.DEVNULL,
                pass_fds=passed,
                start_new_session=True,
            )
        except OSError:
            self._close()
            raise
        finally:
            theirs.close()
            os.close(watched)

    def kill(self) -> None:
        # macOS refuses to signal a group whose members have all exited.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._close()

    def reap(self) -> None:
        """Wait for the killed group. As a container's first process, we inherit its orphans."""
        self._process.wait()
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-self._process.pid, 0)
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _close(self) -> None:
        self.channel.close()
        os.close(self._lifeline)
