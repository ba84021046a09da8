"""Places a template's nodes as its code runs, and is the rest of what that code calls.

    ports:                   open(ports, an array)      {"ports": []}
    #@ for n in (80, 443):
    - #@ n                   extend(-, [n]), twice      {"ports": [80, 443]}
    #@ end
    name: web                extend(name, {...})        {"ports": [80, 443], "name": "web"}

No call closes a container. Each call names the `Shape` that its node was written in, and the
builder leaves containers until it is back in that one.
"""

from __future__ import annotations

from typing import Any, NoReturn

from function.starlark.errors import StarlarkError
from function.starlark.text import to_str
from function.starlark.values import Value, builtin
from function.ytt.convert import take, to_tree
from function.ytt.errors import Refusal
from function.ytt.fragment import Fragment, go_data_type
from function.ytt.modules.arguments import prefixed
from function.ytt.nodes import (
    NO_ANNOTATIONS,
    UNKNOWN,
    Annotation,
    Array,
    Doc,
    DocSet,
    Map,
    Mark,
    Position,
    RawArray,
    RawMap,
    Tree,
    computed_within,
    entries,
    from_key,
    mark_at,
    marked_array,
    marked_map,
    noun,
    settle,
)
from function.ytt.state import MarksNeeded, State

OVERRIDE = "yaml/map-key-override"

_HOW_TO_REPLACE = "write it as `_: #@ template.replace(items)`, or after `- #@` or `--- #@`"


class Shape:
    """A map, an array or a file's documents, as written. `outer` holds it."""

    __slots__ = ("depth", "kind", "outer")

    def __init__(self, kind: type, outer: Shape | None) -> None:
        self.kind = kind
        self.outer = outer
        self.depth: int = outer.depth + 1 if outer else 0


Site = tuple[Shape, Any, Any]
"""An item of a shape with its key and mark, or several with None and all of their marks."""


class _Replaced(Value):
    """What `template.replace` gives. A node that takes it stays as it is."""

    __slots__ = ()
    type_name = "noop"

    def as_tree(self) -> NoReturn:
        raise Refusal(
            "the result of template.replace did not become a node's value", hint=_HOW_TO_REPLACE
        )


_REPLACED = _Replaced()


def no_node_to_replace() -> Refusal:
    return Refusal(
        "template.replace has no node to replace; it acts on the latest node of the file"
        " that loaded @ytt:template",
        hint=_HOW_TO_REPLACE,
    )


class FileRun:
    """One run of a file. `overrides_keys` lets a repeated key replace the earlier one."""

    __slots__ = ("overrides_keys", "state")

    def __init__(self, state: State, overrides_keys: bool) -> None:
        self.state = state
        self.overrides_keys = overrides_keys


class Builder:
    """The nodes of one call of a function, or of a file's top level.

    Blocks need not nest as nodes do. A node goes into the innermost container that encloses, as
    written, both it and the node before it.
    """

    __slots__ = (
        *("annotations", "file", "in_string", "key", "last", "next_key", "replaced"),
        *("root", "shape", "stack", "top"),
    )

    def __init__(self, file: FileRun) -> None:
        self.file = file
        self.root: Tree = None
        self.stack: list[tuple[Shape, Tree]] = []
        self.shape: Shape | None = None
        self.top: Tree = None
        # Where the last node was written, and its key.
        self.last: Shape | None = None
        self.key: Any = None
        self.annotations = NO_ANNOTATIONS
        self.next_key: str | None = None
        # Whether the last node has been replaced, and whether a templated string is being built.
        self.replaced = self.in_string = False

    def annotate_next(self, name: str, position: Position, arguments: Any) -> None:
        self.annotations = {**self.annotations, name: Annotation(position, *arguments)}
        if name.startswith("overlay/"):
            self.file.state.overlay_arguments += arguments[1].values()

    def start_string(self) -> list[str]:
        self.in_string = True
        return []

    def name_next(self, key: str) -> None:
        self.next_key, self.in_string = key, False

    def add(self, site: Site, value: Tree = None) -> None:
        shape, key, mark = site
        top = self._container(shape)
        self.replaced = False
        if self.annotations:
            mark = Mark(mark.position, self.annotations)
            self.annotations = NO_ANNOTATIONS
        if shape.kind is dict:
            if self.next_key is not None:
                key, self.next_key = self.next_key, None
            self._put(key, value, mark)
            self.key = key
        elif shape.kind is list:
            top.append(value)
            top.marks.append(mark)
        else:
            top.docs.append(Doc(value, mark))

    def extend(self, site: Site, items: Any) -> None:
        shape, _, marks = site
        top = self._container(shape)
        if shape.kind is DocSet:
            top.docs += map(Doc, items, marks)
        elif shape.kind is list:
            top += items
            top.marks += marks
        elif top.keys().isdisjoint(items):
            top.update(items)
            top.marks.update(marks)
        else:
            try:
                for key, value in items.items():
                    self._put(key, value, marks[key])
            except Refusal as error:
                error.is_in_run = True
                raise

    def open(self, site: Site, inner: Shape) -> None:
        """Add an item whose own items follow."""
        container = _empty(inner.kind)
        self.add(site, container)
        self._push(inner, container)

    def take(self, value: Any) -> None:
        """Give the last item its value."""
        self.in_string = False
        if type(value) is _Replaced:
            return
        tree = take(value)
        if self.replaced:
            return
        if type(self.top) is DocSet:
            self.top.docs[-1].value = tree
        else:
            self.top[self.key if type(self.top) is Map else -1] = tree

    def replace(self, value: Any) -> _Replaced:
        """Put the items of `value` in the place of the last item."""
        top = self.top
        if self.replaced or self.in_string or not (top.docs if type(top) is DocSet else top):
            raise no_node_to_replace()
        self._splice(to_tree(value))
        self.replaced = True
        return _REPLACED

    def replace_directly(self, value: Any) -> _Replaced:
        """Stands for a call of `template.replace`, and words its errors so."""
        try:
            return self.replace(value)
        except StarlarkError as error:
            raise prefixed("template.replace", error) from None

    def finish(self) -> Fragment:
        return Fragment(self.root)

    def _push(self, shape: Shape, container: Tree) -> None:
        self.stack.append((shape, container))
        self.shape = self.last = shape
        self.top = container

    def _container(self, shape: Shape) -> Tree:
        if self.shape is shape and self.last is shape:
            return self.top
        if self.last is None:
            self.root = _empty(shape.kind)
            self._push(shape, self.root)
            return self.top
        common = _enclosing(self.last, shape)
        while self.stack and self.stack[-1][0] is not common:
            self.stack.pop()
        if not self.stack or common.kind is not shape.kind:
            raise Refusal(
                f"the {noun(_empty(shape.kind))} that this node belongs to was never started",
                hint="open and close each `if`, `for` and `def` at the same level of the YAML",
            )
        self.shape, self.top = self.stack[-1]
        self.last = shape
        return self.top

    def _put(self, key: Any, value: Tree, mark: Mark, overrides: bool = False) -> None:
        top = self.top
        if key in top:
            if not (overrides or self.file.overrides_keys or OVERRIDE in mark.annotations):
                if self.file.state.left_out_marks:  # A spliced item's own line may be missing.
                    raise MarksNeeded(always=False)
                raise Refusal(
                    f"the key '{to_str(from_key(key))}' is specified again",
                    mark.position if mark.position.line else None,
                    f"remove one, or put `#@{OVERRIDE}` above the later one",
                )
            del top[key]
            self.file.state.shared_items.unlink(top, key)
        top[key] = value
        top.marks[key] = mark

    def _splice(self, items: Tree) -> None:
        state, top = self.file.state, self.top
        computed = type(items) is RawMap or type(items) is RawArray
        if type(top) is DocSet and type(items) is RawArray:
            mark = Mark(computed_within(top.docs[-1].mark.position), NO_ANNOTATIONS)
            items = DocSet([Doc(item, mark) for item in items])
        elif computed and isinstance(items, dict) == (type(top) is Map):
            settle(items)
        if noun(items) != noun(top):
            raise StarlarkError(
                f"expected value to be {noun(top)}, but was {noun(items)}",
                "a document takes a list of documents, an array item a list, and a map item a map",
            )
        if type(top) is DocSet:
            top.docs[-1:] = items.docs
            return
        placeholder = top.marks[self.key if type(top) is Map else -1]
        if type(top) is Array:
            del top[-1], top.marks[-1]
        elif self.key in items:
            raise Refusal(
                f"template.replace brings the key '{to_str(from_key(self.key))}' that it replaces",
                hint="name the placeholder `_`",
            )
        else:
            del top[self.key]
        for key, item in entries(items):
            mark = mark_at(items, key)
            if mark == UNKNOWN:
                mark = Mark(placeholder.position, NO_ANNOTATIONS)
            if type(top) is Map:
                self._put(key, item, mark, computed)
            else:
                top.append(item)
                top.marks.append(mark)
            if not computed:
                state.shared_items.link(items, key, top, key if type(top) is Map else len(top) - 1)


def _empty(kind: type) -> Tree:
    if kind is DocSet:
        return DocSet([])
    container: Tree = Map() if kind is dict else Array()
    container.marks = kind()
    return container


def _enclosing(one: Shape, other: Shape) -> Shape:
    while one is not other:
        if one.depth < other.depth:
            one, other = other, one
        assert one.outer
        one = one.outer
    return one


def _not_text(value: Any) -> NoReturn:
    raise Refusal(
        f"a text template cannot print a non-string value ({go_data_type(value)})",
        hint="convert it with str(...)",
    )


def _finish_text(pieces: list[str]) -> str:
    if not pieces:
        raise Refusal("ytt crashes when a text function skips all of its text")
    return "".join(pieces)


@builtin("annotation")
def _arguments(*args: Any, **kwargs: Any) -> Any:
    return args, kwargs


RUNTIME = {
    "h_arguments": _arguments,
    "h_array": marked_array,
    "h_builder": Builder,
    "h_finish_nodes": Builder.finish,
    "h_finish_text": _finish_text,
    "h_fragment": Fragment,
    "h_join": "".join,
    "h_map": marked_map,
    "h_not_text": _not_text,
    "h_str": str,
    "h_take": take,
    "h_type": type,
}
