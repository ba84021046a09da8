"""All that the commands print. Text from users' files and clusters cannot steer a terminal or CI.

say(styled("FAIL", fg="red"), f" {path}")    # for a person
write(manifests)                             # for a program
"""

from __future__ import annotations

import contextlib
import errno
import io
import os
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import click

from function.wording import inert

# Control characters but for the line feed and the tab, the marks that reorder text, and surrogates.
_UNSAFE = re.compile(
    "\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_CANNOT_WRITE = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF


class Styled(NamedTuple):
    text: str
    style: dict[str, Any]


def styled(text: str, **style: Any) -> Styled:
    """A piece for `say`, with the arguments of `click.style`."""
    return Styled(text, style)


def visible(text: str) -> str:
    """The text with each character that a terminal or CI would obey spelt out, such as `\\x1b`."""
    return inert(_UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text))


def say(*pieces: str | Styled, err: bool = False, indent: int = 0) -> None:
    """Print the pieces as one line. click drops the styles when the stream is not a terminal."""
    text = "".join(
        visible(piece)
        if isinstance(piece, str)
        else click.style(visible(piece.text), **piece.style)
        for piece in pieces
    )
    if (plain := click.unstyle(text)) != inert(plain):  # A command lies across two pieces.
        text = inert(plain)
    text = textwrap.indent(text, " " * indent)
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


def notice(text: str) -> None:
    """Print a remark on standard error, which keeps standard output a YAML stream."""
    say(styled(text, fg="yellow"), err=True)


def complain(text: str) -> None:
    say(styled("Error:", fg="red", bold=True), " ", text, err=True)


def write(data: str | bytes) -> None:
    """Print YAML, JSON or the like on standard output. A file or a pipe gets the exact bytes."""
    content = data.encode() if isinstance(data, str) else data
    if sys.stdout.isatty():
        content = visible(content.decode(errors="backslashreplace")).encode()
    stream, rest = sys.stdout.buffer, memoryview(content)
    while rest:  # With PYTHONUNBUFFERED, a disk that fills up takes a part and reports nothing.
        rest = rest[stream.write(rest) :]
    stream.flush()


def report(text: str) -> None:
    """As `write`, for Markdown or JSON that quotes users' messages."""
    write(inert(text))


@contextlib.contextmanager
def streams() -> Iterator[None]:
    """Around a whole command. Neither a narrow encoding nor a full disk ends in a traceback."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        yield
    except OSError as error:
        if not error.filename and error.errno not in _CANNOT_WRITE:
            raise
        with contextlib.suppress(OSError):
            complain(f"{error.filename or 'cannot write the output'}: {error.strerror}")
        for stream in sys.stdout, sys.stderr:
            try:
                stream.flush()
            except OSError:  # Python would try again as it exits, and complain.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise SystemExit(1) from None


@contextlib.contextmanager
def progress(is_logged: bool = False) -> Iterator[Callable[[str], None]]:
    """Gives what shows one line of progress on a terminal. The line is gone in the end.

    If it `is_logged`, a file or a pipe gets each line.
    """
    is_terminal = sys.stderr.isatty()

    def show(text: str) -> None:
        if is_terminal:
            click.echo(f"\r\x1b[K{visible(text)}", err=True, nl=False)
        elif is_logged and text:
            say(text, err=True)

    try:
        yield show
    finally:
        show("")
