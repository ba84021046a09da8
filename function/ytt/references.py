"""Values and schemas that are addressed to a private library, as by `@library/ref`."""

from __future__ import annotations

from typing import Any, NamedTuple

from function.ytt.errors import Refusal
from function.ytt.nodes import Position

Target = tuple[tuple[str, str], ...]


class Reference(NamedTuple):
    """`target` leads from library to nested library, each as a path and an alias.

    `content` is a schema or values document, or plain values. `late` is `after_library_module`.
    """

    target: Target
    content: Any
    is_schema: bool = False
    late: bool = False


def parse_target(text: Any, position: Position) -> Target:
    """Reads `@path`, `@path~alias` or `@~alias`, and chains of them."""
    if type(text) is not str or not text.startswith("@"):
        raise Refusal("a library reference is a string that starts with '@'", position)
    target = []
    for step in text[1:].split("@"):
        path, tilde, alias = step.partition("~")
        if "~" in alias or (tilde and not alias):
            raise Refusal(f"'{text}' must have the form @path, @path~alias or @~alias", position)
        target.append((path, alias))
    return tuple(target)


class References:
    """Each must be used by some instance of its library."""

    def __init__(self, references: list[Reference]) -> None:
        self.references = references
        self._used: set[int] = set()

    def take(self, path: str, alias: str) -> list[Reference]:
        """Those for this instance or a library within it, with the first step gone."""
        taken = []
        for number, reference in enumerate(self.references):
            (wanted_path, wanted_alias), *rest = reference.target
            if wanted_path in ("", path) and wanted_alias in ("", alias):
                self._used.add(number)
                taken.append(reference._replace(target=tuple(rest)))
        return taken

    def check_used(self) -> None:
        for number, reference in enumerate(self.references):
            if number not in self._used:
                target = "".join(f"@{path}~{alias}".rstrip("~") for path, alias in reference.target)
                subject = "this schema is" if reference.is_schema else "these data values are"
                raise Refusal(
                    f"{subject} for the library '{target}', which is never evaluated",
                    reference.content.mark.position,
                    "check its name and alias against the call of library.get",
                )
