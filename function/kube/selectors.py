"""Label selectors, as `kubectl -l` takes them."""

from __future__ import annotations

import re
from collections.abc import Mapping

_TERM = re.compile(
    r"""\s*(?: !\s*(?P<absent>[\w./-]+)
             | (?P<key>[\w./-]+)
               (?: \s*(?P<sign>==?|!=)\s*(?P<value>[\w.-]*)
                 | \s+(?P<word>in|notin)\s*\((?P<values>[\w\s.,-]*)\) )? )
        \s*(?:,(?!\s*$)|$)""",
    re.VERBOSE | re.ASCII,
)


class Selector:
    def __init__(self, text: str = "") -> None:
        self.text = text.strip()
        self._terms = []
        at = 0
        while at < len(self.text):
            if not (term := _TERM.match(self.text, at)):
                raise ValueError(
                    f"{text!r} is not a label selector, such as tier=gold,team!=web or"
                    " 'region in (eu,us)'"
                )
            values = term["value"] if term["sign"] else term["values"]
            listed = None if values is None else frozenset(map(str.strip, values.split(",")))
            is_wanted = not term["absent"] and term["sign"] != "!=" and term["word"] != "notin"
            self._terms.append((term["absent"] or term["key"], listed, is_wanted))
            at = term.end()

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(
            (key in labels and (values is None or labels[key] in values)) == is_wanted
            for key, values, is_wanted in self._terms
        )
