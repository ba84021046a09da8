"""Applies overlays.

    left                 right                                   left, afterwards
    name: web            #@overlay/match missing_ok=True         name: web
    ports:               replicas: 2                             ports:
    - {id: 80}           ports:                                  - {id: 80, open: true}
                         #@overlay/match by="id"                 replicas: 2
                         - id: 80
                           #@overlay/match missing_ok=True
                           open: true

Each node of the right side is an `Edit`. It finds its matches among the items of the left
container, checks how many there are, and then merges, replaces, inserts or removes. A merge goes
on with the edits below it.

The left side changes in place, so a fragment that stands in two places changes in both. The right
side is copied first, since it may hold that same fragment.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from typing import Any

from function.starlark.calls import call
from function.starlark.debug import translate
from function.starlark.errors import StarlarkError
from function.starlark.text import to_str
from function.starlark.values import List
from function.ytt.convert import take
from function.ytt.errors import Refusal
from function.ytt.fragment import OVERLAYS, view
from function.ytt.modules.arguments import as_bool, prefixed
from function.ytt.nodes import (
    SCALARS,
    UNKNOWN,
    WRITTEN,
    Array,
    Doc,
    DocSet,
    Map,
    Mark,
    Nearby,
    Position,
    Tree,
    copy_tree,
    entries,
    from_key,
    mark_at,
    nearest_line,
    noun,
    settle,
    settle_top,
)
from function.ytt.overlay.edits import Edit, Unmet, may_run_code
from function.ytt.overlay.matchers import ALL, Matcher, mismatch
from function.ytt.overlay.shortlist import WORTHWHILE, Shortlist
from function.ytt.state import MarksNeeded, SharedItems, State


def overlay_files(files: list[list[Doc]], overlays: list[Doc], state: State, is_root: bool) -> None:
    """Apply overlay documents, in order, to the documents of these files.

    ytt settles all of them before each overlay. Only a template can tell, so if none will run
    again, what an overlay meets is settled as it is met.
    """
    is_seen = not is_root or any(map(may_run_code, state.overlay_arguments))
    engine = _Engine(state, settled=is_seen)
    engine.are_files = True
    shortlist = None
    lost: set[int] = set()
    for number, doc in enumerate(overlays):
        if shortlist is None:
            lefts = [left for docs in files for left in docs]
            if is_seen and (engine.made_raw or not number):
                settle(DocSet(lefts))
                engine.computed_before = state.computed_by_via
            for left in lefts:
                if type(left.value) not in WRITTEN:
                    settle_top(left.value)
            shortlist = Shortlist(lefts) if len(overlays) >= WORTHWHILE else None
        engine.lost_marks = lost if state.left_out_marks and number + 1 < len(overlays) else None
        edit = Edit(DocSet, None, _as_overlay(doc.value, lost), doc.mark).read({})
        engine.edit_documents(files, edit, shortlist)
        if shortlist and not shortlist.survives(edit):
            shortlist = None


def overlay_tree(left: Tree, right: Tree, state: State) -> None:
    """`overlay.apply`. A scalar on the right changes nothing."""
    engine = _Engine(state)
    settle(left)
    if type(right) not in SCALARS:
        engine.merge(left, Edit(dict, None, _as_overlay(right), UNKNOWN))
    forget_annotations(left, state.shared_items)


def overlay_document(left: Doc, right: Doc, state: State) -> Doc:
    """Apply one data values or schema document to another. Its matcher is not asked."""
    edit = Edit(DocSet, None, _as_overlay(right.value), right.mark).read({}, needs_matcher=False)
    if edit.action in ("overlay/remove", "overlay/insert"):
        raise Refusal(f"@{edit.action} cannot be used on this document", right.mark.position)
    edit.by = ALL
    docs = [left]
    settle(left.value)
    _Engine(state).edit_documents([docs], edit)
    forget_annotations(docs[0].value, state.shared_items)
    return docs[0]


def _as_overlay(right: Tree, lost_marks: Container[int] = ()) -> Tree:
    """Settles the right side, and gives a copy. Annotations that overlays left in it act too."""
    if type(right) in SCALARS or type(right) is DocSet:
        return copy_tree(settle(right))
    if type(right) not in WRITTEN:
        settle_top(right)
    result = type(right)(right)
    if type(right) is Map or type(right) is Array:
        result.marks = right.marks.copy()
    elif id(right) in lost_marks:
        raise MarksNeeded(always=True)
    for key, value in entries(right):
        if type(value) not in SCALARS:
            result[key] = _as_overlay(value, lost_marks)
    return result


class _Engine:
    """`settled` says that the whole left side is, but for what a `via` gives from now on."""

    def __init__(self, state: State, settled: bool = True) -> None:
        OVERLAYS.begun += 1
        self.state = state
        self.shared_items = state.shared_items
        self.settled = settled
        self.computed_before = state.computed_by_via
        self.are_files = False
        # If a later overlay could mind: the ids of the containers that had no room for a mark.
        self.lost_marks: set[int] | None = None
        # The ids of the containers that another overlay is editing, whose function began this one.
        self.busy = set(map(id, state.being_edited))

    @property
    def made_raw(self) -> bool:
        """Whether a `via` gave a dict or list since the left side was settled."""
        return self.state.computed_by_via != self.computed_before

    def merge(self, left: Tree, edit: Edit) -> None:
        """Apply the edits below `edit`, whose value is not a scalar."""
        kind = type(left)
        if kind not in WRITTEN and not self.settled:
            settle_top(left)
            kind = type(left)
        if self.busy and id(left) in self.busy:
            raise Refusal(
                "an overlay's function cannot overlay the map or array that its matches are in",
                hint="apply the function's overlay to another fragment, or beforehand",
            )
        if not (edit.is_map and (kind is dict or kind is Map)):
            return self._merge_sequence(left, edit)
        for child in edit.children or edit.read_children():
            key = child.key
            try:
                if child.merges_by_key and key in left:
                    if child.is_scalar or left[key] is None:
                        self._merge_items(left, (key,), child)
                    else:
                        self.merge(left[key], child)
                elif child.may_be_missing:
                    left[key] = child.value if child.is_scalar else copy_tree(child.value)
                    if kind is Map:
                        left.marks[key] = child.mark
                    elif self.lost_marks is not None:
                        self.lost_marks.add(id(left))
                else:
                    self._edit(left, child)
            except Exception as error:
                raise _blamed(child, error) from None

    def _merge_sequence(self, left: Tree, edit: Edit) -> None:
        if noun(left) != noun(edit.value):
            raise StarlarkError(
                f"Expected {noun(edit.value)}, but was {noun(left)}",
                "put `#@overlay/replace` above a node to change its type",
            )
        for child in edit.children or edit.read_children():
            if type(left) is DocSet:
                self._edit(left, child)
                continue
            try:
                self._edit(left, child)
            except Exception as error:
                raise _blamed(child, error) from None

    def _edit(self, left: Tree, edit: Edit) -> None:
        if self.lost_marks is not None and type(left) in (dict, list):
            self.lost_marks.add(id(left))
        edit = edit.for_one_use()
        self.state.being_edited.append(left)
        try:
            if edit.kind is dict:
                self._edit_map(left, edit)
            elif edit.kind is list:
                self._edit_array(left, edit)
            else:
                self.edit_documents([left.docs], edit)
        finally:
            self.state.being_edited.pop()

    def _edit_map(self, left: Tree, edit: Edit) -> None:
        key = edit.key
        if edit.by is None:
            found = [key] if key in left else []
        else:
            matches = self._matcher(edit)
            found = [k for k, v in left.items() if matches(from_key(k), v)]
        if not edit.accepts(len(found), lambda: _positions(left, found)):
            return
        if edit.action == "overlay/merge":
            self._merge_items(left, found, edit)
        for match in found:
            if edit.action == "overlay/assert":
                self._check(edit, left[match])
            elif edit.action == "overlay/remove":
                del left[match]
                self.shared_items.unlink(left, match)
            elif edit.action == "overlay/replace":
                _replace_key(left, match, edit, self._new_value(edit, left[match]))
                self.shared_items.unlink(left, match)
        if not found and _adds(edit):
            _add_key(left, key, self._new_value(edit, None), edit.mark)

    def _edit_array(self, left: Tree, edit: Edit) -> None:
        found = []
        if edit.by is not None:
            matches = self._matcher(edit)
            found = [n for n, item in enumerate(left) if matches(n, item)]
            if not edit.accepts(len(found), lambda: _positions(left, found)):
                return
        if edit.action == "overlay/insert":
            edit.read_options()
        if not found:
            if _adds(edit):
                left.append(self._new_value(edit, None))
                if type(left) is Array:
                    left.marks.append(edit.mark)
        elif edit.action == "overlay/merge":
            self._merge_items(left, found, edit)
        else:
            order = self._rearrange(edit, left, set(found))
            if type(left) is Array:
                left.marks = [edit.mark if old is None else left.marks[old] for old, _ in order]
            left[:] = [value if old is None else left[old] for old, value in order]
            self.shared_items.move(left, [old for old, _ in order])
            for number in _flanked(edit, order, set(found)):
                self.shared_items.link(left, number - 1, left, number + 1)

    def edit_documents(
        self, files: list[list[Doc]], edit: Edit, shortlist: Shortlist | None = None
    ) -> None:
        docs = shortlist.docs if shortlist else [doc for docs in files for doc in docs]
        try:
            found = []
            if edit.action != "overlay/append":
                if edit.by is ALL and not self.made_raw:
                    found = list(range(len(docs)))
                else:
                    matches = self._matcher(edit)
                    asked = shortlist.of(edit.by) if shortlist else range(len(docs))
                    found = [n for n in asked if matches(n, docs[n].value)]
                if not edit.accepts(len(found), lambda: [self._shown(docs[n]) for n in found]):
                    return
            if edit.action == "overlay/insert":
                edit.read_options()
            if edit.action == "overlay/merge":
                self._merge_documents([docs[n] for n in found], edit)
            elif found:
                self._rearrange_documents(files, set(found), edit)
            elif _adds(edit):
                if not files:
                    raise Refusal("there are no documents to add this one to", edit.mark.position)
                files[-1].append(Doc(self._new_value(edit, None), edit.mark))
        except Unmet as error:
            mistake = edit.blame(error)
            mistake.unmatched = edit.by, [doc.value for doc in docs]
            raise mistake from None
        except Exception as error:
            raise _blamed(edit, error) from None

    def _shown(self, doc: Doc) -> Position:
        """A document's position for an error. It must be ytt's way if a template can catch it."""
        return nearest_line(doc.mark.position) if self.are_files else doc.mark.position

    def _merge_documents(self, docs: list[Doc], edit: Edit) -> None:
        fresh = None
        for doc in docs:
            if edit.is_scalar or doc.value is None:
                if self.are_files and edit.value is None and doc.value:
                    self.state.emptied.append((edit.mark.position, doc.mark.position))
                doc.value = fresh = copy_tree(edit.value) if fresh is None else fresh
            else:
                self.merge(doc.value, edit)

    def _rearrange_documents(self, files: list[list[Doc]], found: set[int], edit: Edit) -> None:
        first = 0
        for docs in files:
            here = {n for n in range(len(docs)) if first + n in found}
            first += len(docs)
            order = self._rearrange(edit, [doc.value for doc in docs], here)
            marks = [edit.mark] * len(order)
            if edit.action == "overlay/replace":
                # To ytt it is at the overlay's line. Callers must know which document it was.
                positions = (Nearby.of(edit.mark.position, doc.mark.position) for doc in docs)
                marks = [Mark(position, edit.mark.annotations) for position in positions]
                for doc, (_, new) in zip(docs, order, strict=True) if self.are_files else ():
                    if doc.value and (new is None or new in ({}, [])):
                        self.state.emptied.append((edit.mark.position, doc.mark.position))
            docs[:] = [
                Doc(value, marks[n]) if old is None else docs[old]
                for n, (old, value) in enumerate(order)
            ]
            for number in _flanked(edit, order, here):
                docs[number + 1] = docs[number - 1]

    def _rearrange(
        self, edit: Edit, values: list[Tree], found: set[int]
    ) -> list[tuple[int | None, Tree]]:
        """The values after any edit but a merge, each with its old index, or None if it is new."""
        order: list[tuple[int | None, Tree]] = []
        for number, value in enumerate(values):
            if number not in found:
                order.append((number, value))
            elif edit.action == "overlay/assert":
                self._check(edit, value)
                order.append((number, value))
            elif edit.action == "overlay/replace":
                order.append((None, self._new_value(edit, value)))
            elif edit.action == "overlay/insert":
                new = self._new_value(edit, value)
                if edit.options.get("before"):
                    order.append((None, new))
                order.append((number, value))
                if edit.options.get("after"):
                    order.append((None, new))
        return order

    def _merge_items(self, left: Tree, keys: Iterable[Any], edit: Edit) -> None:
        value = edit.value
        for key in keys:
            if not edit.is_scalar:
                if left[key] is not None:
                    self.merge(left[key], edit)
                    continue
                if value is edit.value:  # As in ytt, the matches of one edit share one copy.
                    value = copy_tree(value)
            left[key] = value
            if type(left) is Map or type(left) is Array:
                left.marks[key] = Mark(edit.mark.position, mark_at(left, key).annotations)
            if self.shared_items:
                self.shared_items.spread(left, key, edit.mark.position)

    def _matcher(self, edit: Edit) -> Callable[[Any, Tree], bool]:
        """Tells whether a key or index and its value match, for one pass over a container."""
        by = edit.by
        test = by.current_test() if isinstance(by, Matcher) and not self.made_raw else None

        def matches(key: Any, left: Tree) -> bool:
            if test is None:
                return as_bool(call(by, key, view(left), view(edit.value)))
            try:
                return test(key, left, edit.value)
            except StarlarkError as error:
                raise prefixed(by.name, error) from None

        return matches

    def _ask_via(self, edit: Edit, left: Tree) -> Any:
        return call(edit.via(), view(copy_tree(left)), view(copy_tree(edit.value)))

    def _new_value(self, edit: Edit, left: Tree) -> Tree:
        if edit.via() is None:
            return copy_tree(edit.value)
        value = take(self._ask_via(edit, left))
        if type(value) not in SCALARS:
            self.state.computed_by_via += 1
        return value

    def _check(self, edit: Edit, left: Tree) -> None:
        """After an assertion holds, the nodes below it apply as in a merge."""
        self._assert(edit, left)
        if not edit.is_scalar:
            self.merge(left, edit)

    def _assert(self, edit: Edit, left: Tree) -> None:
        if edit.via() is None:
            if mismatch(left, edit.value):
                # The error names what a `via` computed as if it were settled. It stays as it is.
                reason = mismatch(settle(copy_tree(left)), edit.value)
                raise StarlarkError(f"Expected objects to equal, but did not: {reason}")
            return
        answer = self._ask_via(edit, left)
        detail = ""
        if type(answer) in (tuple, List) and list(map(type, answer)) == [bool, str]:
            answer, detail = answer[0], f" with message: {answer[1]}"
        if answer is False:
            raise StarlarkError(f"Expected via invocation to return true, but was false{detail}")
        if answer is not True and answer is not None:
            raise StarlarkError(
                "Expected via invocation to return NoneType, Bool or Tuple(Bool,String),"
                " but returned neither of those"
            )


def _adds(edit: Edit) -> bool:
    """Whether an edit that matched nothing adds its node."""
    return edit.action in ("overlay/merge", "overlay/append") or edit.options.get("or_add", False)


def _flanked(edit: Edit, order: list[tuple[int | None, Tree]], found: set[int]) -> list[int]:
    """The new indexes of the nodes that got an insert on both sides. In ytt that is one node."""
    if edit.options.get("before") and edit.options.get("after"):
        return [number for number, (old, _) in enumerate(order) if old in found]
    return []


def _add_key(left: Tree, key: Any, value: Tree, mark: Mark) -> None:
    if key in left:
        raise _repeated(key, mark)
    left[key] = value
    if type(left) is Map:
        left.marks[key] = mark


def _replace_key(left: Tree, old: Any, edit: Edit, value: Tree) -> None:
    """The item takes the overlay's key too, and keeps its place."""
    if edit.key != old:
        if edit.key in left:
            raise _repeated(edit.key, edit.mark)
        items = [(edit.key if key == old else key, item) for key, item in left.items()]
        left.clear()
        left.update(items)
    left[edit.key] = value
    if type(left) is Map:
        left.marks[edit.key] = edit.mark


def _repeated(key: Any, mark: Mark) -> Refusal:
    message = f"this overlay would give a map the key '{to_str(from_key(key))}' twice"
    return Refusal(message, mark.position, "match the item by its key, or give it another")


def _positions(left: Tree, keys: list[Any]) -> list[Position]:
    return [mark_at(left, key).position for key in keys]


def _blamed(edit: Edit, error: Exception) -> Exception:
    if type(error) is Refusal and error.position is None and edit.mark.position.line:
        error.position = edit.mark.position
    mistake = translate(error)
    return error if mistake is None else edit.blame(mistake)


def forget_annotations(tree: Tree, shared_items: SharedItems) -> None:
    """What ytt does to the left side at the end of any overlay but a template's document."""
    if type(tree) is DocSet:
        for doc in tree.docs:
            doc.mark = _without_overlay(doc.mark)
            forget_annotations(doc.value, shared_items)
    for key, value in entries(tree):
        if (mark := mark_at(tree, key)).annotations:
            shared_items.set_mark(tree, key, _without_overlay(mark))
        if type(value) not in SCALARS:
            forget_annotations(value, shared_items)


def _without_overlay(mark: Mark) -> Mark:
    """An annotation that no longer acts still shows that the node was written with one."""
    kept = {
        "comment" if name.startswith("overlay/") else name: annotation
        for name, annotation in mark.annotations.items()
    }
    return Mark(mark.position, kept)
