"""Errors that a template can catch, but whose text we cannot give as ytt does.

value, error = assert.try_to(lambda: toml.decode(text))
if error: ...               the same as in ytt
message: #@ error           refused, since ytt's TOML parser words it differently
"""

from __future__ import annotations

from typing import Any, NoReturn

from function.starlark.values import FIELD, Value
from function.ytt.errors import Refusal

OUR_WORDING = "\u0127"
"""Stands in the message of such an error, and so in any message that quotes it. No byte string
holds this character."""


class UnreadableText(Value):
    """Stands for such a message. It is true and it is not None. Any other use of it is refused."""

    __slots__ = ("_message",)

    def __init__(self, message: str) -> None:
        self._message = message

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise Refusal(
            f"{self._message}\nytt words this error differently, so its text cannot be read",
            hint="test it with `if error:` or `error != None`, and write a message of your own",
        )

    text = key = attr_names = length = iterate = index = contains = as_tree = _refuse
    # An operation that fails on this value names its type, and so is refused too.
    type_name = property(_refuse)

    def __getattr__(self, name: str) -> Any:
        return self._refuse() if name[:1] == FIELD else object.__getattribute__(self, name)

    def __eq__(self, other: object) -> bool:
        return self._refuse() if type(other) is str else self is other

    __hash__ = Value.__hash__
