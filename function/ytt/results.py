"""What a run gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from function.ytt.convert import from_plain, to_plain
from function.ytt.library import Output
from function.ytt.nodes import Doc, Position, Tree, entries, is_empty, mark_at, nearest_line, to_key
from function.ytt.state import State
from function.ytt.yaml.writer import write_json, write_yaml

Guard = Callable[[Callable[[], Any]], Any]


class Document:
    """A document, and the file and line that it starts at.

    `tree` is the engine's own form (see `function.ytt.nodes`). Read it, and never change it.
    """

    __slots__ = ("_has_positions", "file", "line", "tree")

    def __init__(self, tree: Tree, file: str, line: int, has_positions: bool = False) -> None:
        self.tree = tree
        self.file = file
        self.line = line
        self._has_positions = has_positions

    @property
    def data(self) -> Any:
        """A new copy of the document, as plain Python data."""
        return to_plain(self.tree)

    @property
    def is_empty(self) -> bool:
        """Whether ytt prints nothing for it."""
        return is_empty(self.tree)

    def position(self, path: Iterable[str | int]) -> Position:
        """Where the field at these keys and indexes was written, or else its nearest parent.

        A field that an overlay set has the overlay's line. Without `Options.keep_positions`, the
        answer is the document's line, even if this run happens to know more.
        """
        found, tree = Position(self.file, self.line), self.tree
        for step in path if self._has_positions else ():
            key = to_key(from_plain(step))
            if not any(key == present for present, _ in entries(tree)):
                break
            position = nearest_line(mark_at(tree, key).position)
            if position.line:
                found = position
            tree = tree[key]
        return found


def _printed(docs: Iterable[Doc], has_positions: bool = False) -> list[Document]:
    documents = []
    for doc in docs:
        if doc.value or not is_empty(doc.value):
            position = nearest_line(doc.mark.position)
            documents.append(Document(doc.value, position.file, position.line, has_positions))
    return documents


def _yaml(documents: list[Document]) -> bytes:
    return b"---\n".join([write_yaml(document.tree) for document in documents])


class Result:
    """`documents` are those that ytt prints. `used` names the files rendered, loaded or read.

    `emptied` pairs each overlay that has no body, or replaces with nothing, with what it emptied.
    """

    def __init__(
        self, output: Output, values: Tree, state: State, guard: Guard, has_positions: bool
    ) -> None:
        self.documents = _printed(
            [doc for _, docs in output.documents for doc in docs], has_positions
        )
        self.used = set(state.used)
        self.emptied = state.emptied
        self._output = output
        self._values = values
        self._guard = guard

    def yaml(self) -> bytes:
        """ytt's standard output."""
        return bytes(self._guard(lambda: _yaml(self.documents)))

    def json(self) -> bytes:
        """ytt's standard output with `-o json`."""
        return b"".join(self._guard(lambda: [write_json(doc.tree) for doc in self.documents]))

    @cached_property
    def values(self) -> Any:
        """The final data values, as plain Python data."""
        return self._guard(lambda: to_plain(self._values))

    @cached_property
    def files(self) -> dict[str, bytes]:
        """What `--output-files` writes, in ytt's order."""
        files = {path: text.encode("latin-1") for path, text in self._output.texts.items()}
        documents = self._output.documents
        return files | dict(self._guard(lambda: [(p, _yaml(_printed(d))) for p, d in documents]))
