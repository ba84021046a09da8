"""The error of this layer, and the problems that do not stop a search."""

from __future__ import annotations

from typing import NamedTuple

from function.errors import Position, UserError


class ProjectError(UserError):
    """The project's file, its lock or its packages are not as they must be."""


class Problem(NamedTuple):
    file: str
    line: int
    """0 for the whole file."""

    name: str
    """A finding's name, or `error`."""

    message: str

    @classmethod
    def at(cls, where: Position, message: str, name: str = "error") -> Problem:
        return cls(*where, name, message)

    @classmethod
    def all_of(cls, error: UserError, otherwise: Position) -> list[Problem]:
        return [cls.at(each.where or otherwise, each.text) for each in error.mistakes]

    @property
    def place(self) -> Position:
        return Position(self.file, self.line)

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"
