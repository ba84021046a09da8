"""What the text and the Markdown both say: sections of entries, the gravest first.

    ~ db (Instance) db.yml:3
        in 200 XRs: App shop/a, App shop/b, App shop/c and 197 more
        ~ spec.size: "small" -> "large"

XRs with equal changes share an entry. Where the same fields change to values of each XR's own, the
commonest values get an entry each, and one more entry stands for the rest.
"""

from __future__ import annotations

import difflib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from function.compose.observed import marks
from function.kube.fieldpath import format_path
from function.kube.objects import ABSENT
from function.plan.model import (
    ACTIONS,
    CONNECTION_DETAILS,
    HIDDEN,
    STATUS,
    Change,
    Field,
    Plan,
    XRPlan,
)
from function.wording import count, first, some

VARIANTS_SHOWN = 5
VALUE_WIDTH = 120
DIFF_LINES = 30

SIGNS = {"delete": "-", "unknown": "?", "fatal": "!", "keep": "=", "create": "+", "update": "~"}
SIGNS |= {"wait": "…", "note": "*", "unprotect": "!"}
_TITLES = {
    "delete": "DELETE",
    "unknown": "Unknown, and perhaps deleted",
    "unprotect": "No longer protected",
    "fatal": "Fatal: the reconcile fails",
    "keep": "Keep",
    "create": "Create",
    "update": "Update",
    "wait": "Wait",
    "note": "Notes",
}
_PROTECT = format_path(("metadata", "annotations", marks.PROTECT))
_WHY_HIDDEN = (
    f"An old value is {HIDDEN} where it may have come from a secret. It is shown if the XR's"
    " CompositionRevision is at hand, and renders that value from no secret."
)


class Entry(NamedTuple):
    head: str
    details: Sequence[str] = ()


class Section(NamedTuple):
    name: str
    title: str
    entries: Sequence[Entry]


_Member = tuple[XRPlan, Change]


def sections(plan: Plan) -> list[Section]:
    entries: dict[str, list[Entry]] = {action: [] for action in ACTIONS}
    for members, varies in _groups(plan.xrs):
        entries[members[0][1].action].append(_entry(members, varies))
    entries["unprotect"] = _by_text(
        (xr, f"{change.name} ({change.kind})\nA later edit that drops it deletes it.")
        for xr, change in unprotected(plan)
    )
    entries["fatal"] = _by_text((xr, xr.fatal) for xr in plan.xrs if xr.fatal is not None)
    entries["note"] = _by_text((xr, note) for xr in plan.xrs for note in notes(xr))
    entries["note"] += map(Entry, plan.notes)
    fields = (field for xr in plan.xrs for change in xr.changes for field in change.fields)
    if any(field.before is HIDDEN for field in fields):
        entries["note"].append(Entry(_WHY_HIDDEN))
    counts, found = plan.summary | {"unprotect": len(unprotected(plan))}, []
    for name, title in _TITLES.items():
        if entries[name]:
            counted = count(counts.get(name, 0), "XR" if name == "fatal" else "resource")
            title = title if name == "note" else f"{title}: {counted}"
            found.append(Section(name, title, list(map(_in_lines, entries[name]))))
    return found


def summary(plan: Plan) -> str:
    counts = plan.summary | {"unprotect": len(unprotected(plan))}
    words = {"delete": "to delete", "unknown": "unknown", "unprotect": "no longer protected"}
    words |= {"create": "to create"}
    words |= {"update": "to update", "keep": "kept", "wait": "waiting", "fatal": "fatal"}
    always = "delete", "create", "update"
    parts = [
        f"{counts[key]:,} {word}" for key, word in words.items() if counts[key] or key in always
    ]
    if not any(counts[key] for key in words):
        parts = ["no changes"]
    if uncompared := sum(len(xr.uncompared) for xr in plan.xrs):
        parts.append(f"{count(uncompared, 'secret value')} not compared")
    return f"Plan for {count(counts['xrs'], 'XR')}: {', '.join(parts)}."


def unprotects(change: Change) -> bool:
    return any(it.path == _PROTECT and it.before == "true" for it in change.fields)


def unprotected(plan: Plan) -> list[_Member]:
    return [(xr, change) for xr in plan.xrs for change in xr.changes if unprotects(change)]


def notes(xr: XRPlan) -> Iterator[str]:
    if xr.is_new:
        yield "The XR is new."
    if xr.is_deleting:
        yield "The XR is being deleted, so no function is called for it."
    if xr.is_paused:
        yield "The XR is paused, so nothing happens to it."
    if xr.is_unsynced:
        yield (
            "The XR is Synced=False today, so the plan also has what earlier changes"
            " have yet to do to it."
        )
    if xr.pinned:
        yield f"The XR is pinned to the revision {xr.pinned}, so the edit does not reach it."
    for kind, before, after in xr.conditions:
        yield f"The XR's condition {kind} turns from {before} to {after}."
    for name, path in xr.uncompared:
        yield f"{name}: {path} cannot be compared, since the saved plan has only its digest."
    yield from xr.notes


def _in_lines(entry: Entry) -> Entry:
    """A name or a key with a line break in it must not pass for a line of ours."""
    head, *details = (line.replace("\n", "\\n") for line in (entry.head, *entry.details))
    return Entry(head, details)


def _groups(xrs: Iterable[XRPlan]) -> Iterator[tuple[list[_Member], bool]]:
    """Each with whether its members' values vary."""
    shapes: dict[Any, dict[str, list[_Member]]] = defaultdict(lambda: defaultdict(list))
    for xr in xrs:
        for change in xr.changes:
            paths = tuple(field.path for field in change.fields)
            shape = change.action, xr.path, change.name, change.kind, change.source, change.location
            values = repr((change.note, change.fields))
            shapes[*shape, change.renamed_to, bool(change.note), paths][values].append((xr, change))
    for _, by_values in sorted(shapes.items()):
        variants = sorted(by_values.values(), key=len, reverse=True)
        shown = len(variants)
        if shown > VARIANTS_SHOWN:
            shown = sum(len(members) > 1 for members in variants[: VARIANTS_SHOWN - 1])
        yield from ((members, False) for members in variants[:shown])
        if rest := [member for members in variants[shown:] for member in members]:
            yield rest, True


def _entry(members: Sequence[_Member], varies: bool) -> Entry:
    xr, change = members[0]
    whose, within = (xr.path, f"{xr.path}/") if xr.path else ("the XR", "")
    if change.name == STATUS:
        head = f"{whose}'s status"
    elif change.name == CONNECTION_DETAILS:
        head = f"{whose}'s connection details"
    else:
        pair = marks.usage_pair(change.name)
        name = " uses ".join(within + each for each in pair or [change.name])
        what = f"{change.kind} {change.object}" if len(members) == 1 else change.kind
        head = f"{name} ({what.strip()})" if what else name
    places = ", which is ".join(filter(None, (change.source, change.location)))
    details = [_among([each for each, _ in members])]
    if change.cloud_stays:
        details.append("the cloud's resource stays, by the object's policies")
    if change.note:
        details += change.note.splitlines()
    if change.renamed_to:
        details.append(
            f'"{change.renamed_to}" looks like its new name. To keep the object, give'
            f' "{change.renamed_to}" previously={json.dumps([change.name], ensure_ascii=False)}'
        )
    for index, field in enumerate(change.fields):
        lines = list(_field(field))
        if varies and any(other.fields[index] != field for _, other in members):
            lines[0] += "  (in the first XR; it varies)"
        details += lines
    return Entry(f"{head} from {places}" if places else head, details)


def _by_text(texts: Iterable[tuple[XRPlan, str]]) -> list[Entry]:
    xrs = defaultdict(list)
    for xr, text in texts:
        xrs[text].append(xr)
    entries = []
    for text, each in xrs.items():
        head, *rest = text.splitlines() or [""]
        entries.append(Entry(head, [*rest, _among(each)]))
    return entries


def _among(xrs: Sequence[XRPlan]) -> str:
    names = some([xr.label for xr in xrs])
    return f"in {names}" if len(xrs) == 1 else f"in {count(len(xrs), 'XR')}: {names}"


def _field(field: Field) -> Iterator[str]:
    path, before, after, is_secret, note = field
    note = f"  ({note})" if note else ""
    sign = "+" if before is ABSENT else "-" if after is ABSENT else "~"
    if is_secret:
        yield f"{sign} {path}: (secret{', changed' * (sign == '~')}){note}"
    elif before is HIDDEN:
        new = "" if after is ABSENT else f" -> {_cut(_json(after))}"
        yield f"{sign} {path}: {HIDDEN}{new}{note}"
    elif sign != "~":
        yield f"{sign} {path}: {_cut(_json(after if sign == '+' else before))}{note}"
    elif isinstance(before, str) and isinstance(after, str) and (lines := _diff(before, after)):
        yield f"~ {path}:{note}"
        yield from (f"    {line}" for line in lines)
    else:
        old, new = _json(before), _json(after)
        start = 0
        if max(len(old), len(new)) > VALUE_WIDTH:
            pairs = enumerate(zip(old, new, strict=False))
            same = next((at for at, (a, b) in pairs if a != b), min(len(old), len(new)))
            start = max(0, same - VALUE_WIDTH // 4)
        yield f"~ {path}: {_cut(old, start)} -> {_cut(new, start)}{note}"


def _diff(before: str, after: str) -> list[str]:
    """The lines that differ, if both texts have several."""
    old, new = before.split("\n"), after.split("\n")
    if min(len(old), len(new)) < 3:
        return []
    lines = list(difflib.unified_diff(old, new, n=1, lineterm=""))[3:]
    lines = ["..." if line[0] == "@" else f"{line[0]} {_cut(line[1:])}" for line in lines]
    return first(lines, DIFF_LINES)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _cut(text: str, start: int = 0) -> str:
    end = start + VALUE_WIDTH
    return "..." * bool(start) + text[start:end] + "..." * (len(text) > end)
