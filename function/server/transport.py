"""Has gRPC read and write its sockets on the thread that polls them.

Its default, the event engine, hands that work to a pool of threads, which adds 0.1 ms to a call.
gRPC plans to drop the choice, and then logs these names as unknown: a test watches for that.
"""

import os

GRPC_ENVIRONMENT = {
    "GRPC_EXPERIMENTS": "-event_engine_listener,-event_engine_for_all_other_endpoints,"
    "-pollset_alternative"
}


def choose_transport() -> None:
    """gRPC reads the choice as it is imported, so call this first. An operator's value wins."""
    for name, value in GRPC_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
