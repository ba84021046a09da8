"""The program of the nursery, and of the workers that it forks.

The nursery loads the engine and renders once, so a worker starts at once and shares those pages
with the others. It never sees a request or a setting. The server cannot do this job itself, because
gRPC does not survive a fork. A worker renders one request at a time, within a memory limit.
"""

from __future__ import annotations

import fcntl
import gc
import os
import pickle
import resource
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress

from function.compose import Config
from function.compose.composer import Composer, locate
from function.compose.protocol import wire
from function.compose.protocol.encoding import encode_plain
from function.gc_pause import GC_THRESHOLD
from function.server.channel import Channel, Kind, trailer_of

_TEMPLATE = """\
#@ load("@crossplane:crossplane.star", "xp")
#@ load("@ytt:data", "data")
#@ load("@ytt:json", "json")
#@ load("@ytt:overlay", "overlay")
#@ load("@ytt:regexp", "regexp")
#@ load("@ytt:template", "template")
#@ load("@ytt:yaml", "yaml")
#@ for name in data.values.names:
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: #@ xp.annotations(name)
#@ end
"""


def warm_up() -> None:
    """Load what a first render would, with the modules of ytt that most templates use."""
    step = {"apiVersion": "ytt.fn.crossplane.io/v1beta1", "kind": "YTT", "source": "Inline"}
    xr = {"kind": "XR", "metadata": {"name": "xr"}, "spec": {"names": ["a"]}}
    request = wire.Request(input=encode_plain(step | {"inline": _TEMPLATE}))
    request.observed.composite.resource = encode_plain({"apiVersion": "example.org/v1"} | xr)
    outcome = Composer(Config()).run(request.SerializeToString())
    if outcome.message:
        raise RuntimeError(outcome.message)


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


def answer(channel: Channel, composer: Composer, debug: bool) -> None:
    _, request, fetched = channel.receive()
    outcome = composer.run(request, pickle.loads(fetched) if fetched else {})
    if not debug:
        outcome.prints = ()
    channel.send(Kind.RESPONSE, outcome.response, trailer_of(outcome))


def work(channel: Channel) -> None:
    """Answer until the server hangs up or a render fails in a way that may have left damage."""
    _, setup, scratch = channel.receive()
    config, memory, debug = pickle.loads(setup)
    if scratch:
        os.environb[b"TMPDIR"] = scratch
    composer = Composer(config)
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


def become_worker(orders: socket.socket, link: int, file: int, lifeline: int) -> None:
    """Never returns, whatever happens, since the caller is the nursery's loop."""
    try:
        orders.close()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.setsid()
        die_with_server(lifeline)
        with suppress(EOFError, ConnectionError):
            work(Channel(socket.socket(fileno=link), file))
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def main() -> None:
    """Fork a worker for each set of descriptors that arrives, until the server hangs up."""
    orders = socket.socket(fileno=int(sys.argv[1]))
    warm_up()
    # A worker's collections would otherwise write to every object, and so copy its page.
    gc.collect()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The kernel reaps the workers.
    while descriptors := socket.recv_fds(orders, 1, 3)[1]:
        # If there is no fork, the server sees a worker that exited at once.
        with suppress(OSError):
            if os.fork() == 0:
                become_worker(orders, *descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


if __name__ == "__main__":
    main()
