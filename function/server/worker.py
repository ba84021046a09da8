"""The life of a worker process: render one request at a time, within a memory limit."""

from __future__ import annotations

import fcntl
import gc
import marshal
import os
import pickle
import resource
import select
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

from function import compose
from function.compose.composer import locate
from function.gc_pause import GC_THRESHOLD
from function.server.channel import Channel, Kind


def die_with_server(lifeline: int) -> None:
    """Have the kernel end this process group, a ytt child included, when the server's pipe closes.

    On Linux no code of ours has to run for that, so it works in the midst of any render.
    """
    if sys.platform == "linux":
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    else:
        signal.signal(signal.SIGIO, lambda *_: os.killpg(0, signal.SIGKILL))
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def limit_memory(limit: int) -> None:
    """RLIMIT_AS would count reserved addresses too, of which a Go program has gigabytes."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def growth_meter() -> Callable[[], int]:
    """A function that gives the bytes by which this process has grown since now."""
    try:
        statm = os.open("/proc/self/statm", os.O_RDONLY)
    except OSError:
        return lambda: 0

    def size() -> int:
        return int(os.pread(statm, 128, 0).split()[5]) * resource.getpagesize()

    start = size()
    return lambda: size() - start


def answer(channel: Channel, composer: compose.Composer, debug: bool) -> None:
    _, request, fetched = channel.receive()
    outcome = composer.run(request, pickle.loads(fetched) if fetched else {})
    report = (
        outcome.label,
        outcome.xr,
        outcome.tag,
        outcome.message,
        outcome.prints if debug else (),
        outcome.cache_hits,
        outcome.cache_misses,
        outcome.composition,
        outcome.templates,
        outcome.artifact,
        outcome.warning,
        tuple(map(tuple, outcome.wanted)),
    )
    channel.send(Kind.RESPONSE, outcome.response, marshal.dumps(report))


def work(channel: Channel) -> None:
    """Answer until the server hangs up or a render fails in a way that may have left damage."""
    _, setup, scratch = channel.receive()
    config, memory, debug = pickle.loads(setup)
    if scratch:
        os.environb[b"TMPDIR"] = scratch
    composer = compose.Composer(config)
    limit_memory(memory)
    gc.set_threshold(GC_THRESHOLD)
    growth = growth_meter()
    channel.send(Kind.READY, b"%d" % os.getpid())

    # Linux would also wake a worker that waits in `recv` when the server reads its last message.
    requests = select.poll()
    requests.register(channel.link, select.POLLIN)
    crowded = False
    try:
        while True:
            requests.poll()
            answer(channel, composer, debug)
            crowded = growth() > memory // 4
    except MemoryError:
        # Reported below, once the traceback has let go of what the render built.
        kind, place = Kind.CROWDED if crowded else Kind.OUT_OF_MEMORY, ""
    except Exception as error:
        kind, place = Kind.BROKEN, locate(error)
    channel.send(kind, place.encode())


def main(link: int, file: int, lifeline: int) -> None:
    os.setsid()
    die_with_server(lifeline)
    with suppress(EOFError, ConnectionError):
        work(Channel(socket.socket(fileno=link), file))
