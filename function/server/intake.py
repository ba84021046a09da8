"""Reads a few requests at a time, so that a burst of large ones waits in the caller's memory.

Left alone, gRPC reads every request whole before the queue can refuse it.
"""

from __future__ import annotations

import asyncio
from typing import Any

import grpc

READERS = 3
MAX_UNREAD = 512
# So much of a request arrives unasked. Most need no more, and so no further round trip.
UNASKED_BYTES = 256 * 1024
# A caller that stops sending loses its place after this long, and holds up nobody.
TURN_SECONDS = 2.0

GRPC_OPTIONS = (
    ("grpc.http2.lookahead_bytes", UNASKED_BYTES),
    # Or gRPC would raise that to megabytes on a fast link.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.max_frame_size", 1024 * 1024),
)


class Intake:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._places = asyncio.Semaphore(READERS)
        self._unread = 0

    @property
    def is_full(self) -> bool:
        return self._unread >= MAX_UNREAD

    async def read(self, context: grpc.aio.ServicerContext[Any, Any]) -> bytes | None:
        """The call's request. None if it has none, as when gRPC refused it for its size."""
        self._unread += 1
        try:
            request = await self._read_in_turn(context)
        finally:
            self._unread -= 1
        return request if isinstance(request, bytes) else None

    async def _read_in_turn(self, context: grpc.aio.ServicerContext[Any, Any]) -> Any:
        await self._places.acquire()
        has_place = True

        def leave() -> None:
            nonlocal has_place
            if has_place:
                has_place = False
                self._places.release()

        timer = self._loop.call_later(TURN_SECONDS, leave)
        try:
            return await context.read()
        finally:
            timer.cancel()
            leave()
