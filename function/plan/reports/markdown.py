"""A plan as a pull request's comment.

All that comes from templates or the cluster is inside code blocks, where a link, a mention or HTML
is only text. Each line there begins with our own sign or indent, and the fence is longer than any
run of backticks within.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from function.plan.model import Plan
from function.plan.reports import outline
from function.plan.reports.outline import SIGNS, Entry, Section
from function.wording import count, first

MAX_BYTES = 60_000
"""GitHub takes 65,536 characters. The rest is for what a workflow adds."""

_RESERVED = 2_000
"""For each later section, so that many deletions do not crowd out all else."""

_LINE = 300
_DETAILS = 40
_BREAKS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def markdown(plan: Plan) -> str:
    counts = plan.summary
    parts = ["## function-ytt plan\n"]
    if counts["delete"]:
        parts.append(f"> [!CAUTION]\n> **This deletes {count(counts['delete'], 'resource')}.**\n")
    if counts["unknown"]:
        parts.append(
            f"> [!WARNING]\n> **This may delete {count(counts['unknown'], 'resource')}.**\n"
        )
    if exposed := outline.unprotected(plan):
        what = count(len(exposed), "resource")
        parts.append(f"> [!WARNING]\n> **This takes the protection off {what}.**\n")
    last = f"**{outline.summary(plan)}**\n"
    sections = outline.sections(plan)
    for index, section in enumerate(sections):
        room = MAX_BYTES - sum(len(part.encode()) + 1 for part in (*parts, last))
        parts.append(_section(section, room - _RESERVED * (len(sections) - index - 1)))
    return "\n".join([*parts, last])


def _section(section: Section, room: int) -> str:
    room -= 4 * _LINE  # for the title, the fences and the count of what is left out
    lines: list[str] = []
    shown = 0
    for entry in section.entries:
        more = list(_lines(SIGNS[section.name], entry))
        room -= sum(len(line.encode()) + 1 for line in more)
        if room < 0:
            break
        lines += more
        shown += 1
    body = "".join(f"{line}\n" for line in lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    text = f"### {section.title}\n" + f"\n{fence}diff\n{body}{fence}\n" * bool(body)
    if left := len(section.entries) - shown:
        text += f"\n**{left:,} more did not fit here.** The text and JSON outputs have all.\n"
    return text


def _lines(sign: str, entry: Entry) -> Iterator[str]:
    """GitHub colours a line by its first character."""
    yield _safe(f"{sign} {entry.head}")
    for line in first(entry.details, _DETAILS):
        is_signed = line[:2] in ("+ ", "- ")
        yield _safe(f"{line[0]}     {line[2:]}" if is_signed else f"    {line}")


def _safe(line: str) -> str:
    line = _BREAKS.sub(lambda found: ascii(found[0])[1:-1], line)
    return line if len(line) <= _LINE else line[:_LINE] + "..."
