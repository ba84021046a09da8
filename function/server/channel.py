"""How the server and a worker exchange one message at a time.

The body goes through a file in memory that both have open, and only its size through the socket.
So a message of any size takes one write and one wake-up, and neither side waits on a full pipe.
"""

from __future__ import annotations

import marshal
import os
import socket
import struct
from dataclasses import dataclass
from enum import IntEnum
from operator import attrgetter

from function.compose import Outcome
from function.compose.artifacts import Wanted

HEADER = struct.Struct("BQQ")
# A larger message's pages go back to the system once it is read.
KEPT_BYTES = 4 * 1024 * 1024

_plain_fields = attrgetter(*Outcome.__match_args__[1:])


class Kind(IntEnum):
    CONFIG = 0
    READY = 1
    REQUEST = 2
    RESPONSE = 3
    OUT_OF_MEMORY = 4
    CROWDED = 5
    """Out of memory, in a worker whose caches had taken much of it."""
    BROKEN = 6
    """A bug in the function. The body says where."""


@dataclass(frozen=True)
class Channel:
    link: socket.socket
    file: int

    def send(self, kind: Kind, body: bytes = b"", trailer: bytes = b"") -> None:
        if os.pwritev(self.file, (body, trailer), 0) != len(body) + len(trailer):
            raise OSError("there is no room for the message")
        self.link.sendall(HEADER.pack(kind, len(body), len(trailer)))

    def receive(self) -> tuple[int, bytes, bytes]:
        """The next message's kind, body and trailer. EOFError when the other side has gone."""
        header = self.link.recv(HEADER.size, socket.MSG_WAITALL)
        if len(header) < HEADER.size:
            raise EOFError
        kind, size, trailer_size = HEADER.unpack(header)
        body = os.pread(self.file, size, 0)
        trailer = os.pread(self.file, trailer_size, size) if trailer_size else b""
        if size + trailer_size > KEPT_BYTES:
            os.ftruncate(self.file, 0)
        return kind, body, trailer

    def close(self) -> None:
        self.link.close()
        os.close(self.file)


def trailer_of(outcome: Outcome) -> bytes:
    """What the server needs beside the response, which is the message's body."""
    return marshal.dumps((_plain_fields(outcome), [tuple(each) for each in outcome.wanted]))


def outcome_of(body: bytes, trailer: bytes) -> Outcome:
    plain, wanted = marshal.loads(trailer)
    return Outcome(body, *plain, wanted=tuple(map(Wanted._make, wanted)))
