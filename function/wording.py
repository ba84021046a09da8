"""The phrases that messages share: a suggested spelling, a plural, a list that is cut short.

Templates can read some of the engine's suggestions, so `starlark.spelling` keeps ytt's own rule.
"""

import difflib
import re
from collections.abc import Iterable, Sequence
from typing import Self

# What a CI system obeys in a log: GitHub's `::error::` at the start of a line, and its `##[error]`
# or Azure's `##vso[` anywhere. Each match is the first character.
_WORDS = r"\w+-[\w-]+|debug|echo|error|(?:end)?group|notice|warning"
CI_COMMAND = re.compile(rf"(?<!\S):(?=:(?i:{_WORDS})(?:::|\s))|#(?=#\w*\[)")


class Advice(str):
    """A phrase about one word, which an editor marks, and replaces if another is `meant`."""

    word: str
    meant: str

    def __new__(cls, text: str, word: str = "", meant: str | None = None) -> Self:
        advice = super().__new__(cls, text)
        advice.word, advice.meant = word, meant or ""
        return advice

    def within(self, text: str) -> "Advice":
        """A longer phrase about the same word."""
        return Advice(text, self.word, self.meant)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The closest choice in any case, if one is close."""
    folded = {choice.lower(): choice for choice in sorted(choices)}
    close = difflib.get_close_matches(word.lower(), folded, n=1)
    return folded[close[0]] if close else None


def is_slip(word: str, meant: str) -> bool:
    """Whether they differ only by case, by one letter, or by two that changed places."""
    one, other = word.lower(), meant.lower()
    for _ in "start", "end":
        while one and one[0] == other[:1]:
            one, other = one[1:], other[1:]
        one, other = one[::-1], other[::-1]
    return max(len(one), len(other)) <= 1 or (len(one) == 2 and one == other[::-1])


def question(word: str, meant: str | None, otherwise: str = "") -> Advice:
    """Such as `did you mean "size"?`, to stand as a finding's remedy."""
    return Advice(f'did you mean "{meant}"?' if meant else otherwise, word, meant)


def did_you_mean(word: str, choices: Iterable[str]) -> Advice:
    """A suggestion to append to a message, or nothing if no choice is close."""
    meant = nearest(word, choices)
    return Advice(f" ({question(word, meant)})" if meant else "", word, meant)


def plural(noun: str) -> str:
    """By the regular rules of English."""
    if re.search("[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "z", "ch", "sh")) else "s")


def count(number: int, noun: str) -> str:
    """Such as `1 resource` or `1,200 resources`."""
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def some(names: Sequence[str], shown: int = 3) -> str:
    """Such as `a, b, c and 4 more`."""
    return " ".join([", ".join(names[:shown]), *and_more(len(names) - shown)])


def first(lines: Sequence[str], shown: int) -> list[str]:
    """The first lines, and then one such as `and 4 more`."""
    return [*lines[:shown], *and_more(len(lines) - shown)]


def and_more(left_out: int) -> list[str]:
    """The line that ends a list which was cut short, if it was."""
    return [f"and {left_out:,} more"] if left_out > 0 else []


def inert(text: str) -> str:
    """With no command to a CI system. JSON, and YAML's double quotes, read the escape back."""
    return CI_COMMAND.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
