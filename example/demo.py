"""Start the server on loopback, render example/inline through it over gRPC, and stop it."""

import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import grpc

FUNCTION_YTT = [sys.executable, "-m", "function"]
EXAMPLE = Path(__file__).parent / "inline"
START_SECONDS = 30


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def started(server: subprocess.Popen[bytes], address: str) -> bool:
    quick_retries = [("grpc.initial_reconnect_backoff_ms", 100)]
    with grpc.insecure_channel(address, quick_retries) as channel:
        ready = grpc.channel_ready_future(channel)
        for _ in range(START_SECONDS):
            try:
                ready.result(timeout=1)
                return True
            except grpc.FutureTimeoutError:
                if server.poll() is not None:
                    break
        ready.cancel()
    return False


def main() -> int:
    address = free_address()
    serve = ["serve", "--insecure", "--address", address, "--workers", "1", "--metrics-address", ""]
    render = ["render", EXAMPLE / "xr.yaml", EXAMPLE / "composition.yaml", "--address", address]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen([*FUNCTION_YTT, *serve], stdout=log, stderr=log) as server,
    ):
        try:
            if started(server, address):
                print(f"Rendering example/inline through the server at {address}", file=sys.stderr)
                return subprocess.run([*FUNCTION_YTT, *render]).returncode
        finally:
            server.terminate()
        log.seek(0)
        print(f"The server did not start:\n{log.read().decode()}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
