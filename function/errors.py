"""Where a mistake is, and the base of the errors that commands report."""

from typing import NamedTuple, Self


class Position(NamedTuple):
    """A line of a file. With line 0 it is the whole file, or a source such as a flag."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Mistake(NamedTuple):
    text: str
    where: Position | None = None

    advice: str = ""
    """An `Advice`, if one word is at fault."""

    def __str__(self) -> str:
        return f"{self.where}: {self.text}" if self.where else self.text


class UserError(Exception):
    """A mistake in what a user gave, or several. Its message says where, and what to do."""

    def __init__(self, text: str, where: Position | str = "", advice: str = "") -> None:
        """A string as `where` names something that lies in no file here."""
        super().__init__(text)
        if isinstance(where, Position):
            self.mistakes = [Mistake(text, where, advice)]
        else:
            self.mistakes = [Mistake(f"{where}: {text}" if where else text, None, advice)]

    @classmethod
    def of(cls, *mistakes: Mistake) -> Self:
        error = cls("")
        error.mistakes = list(mistakes)
        return error

    def followed_by(self, more: str) -> list[Mistake]:
        """Its mistakes, with more lines after the last."""
        *others, last = self.mistakes
        return [*others, last._replace(text=f"{last.text}\n{more}")]

    @property
    def message(self) -> str:
        return str(self)

    def __str__(self) -> str:
        return "\n".join(map(str, self.mistakes))


class Problem(NamedTuple):
    """A mistake that a command lists among others, and goes on."""

    file: str
    line: int
    """0 for the whole file."""

    name: str
    """A finding's name, or `error`."""

    message: str

    @classmethod
    def at(cls, where: Position, message: str, name: str = "error") -> Self:
        return cls(*where, name, message)

    @classmethod
    def all_of(cls, error: UserError, otherwise: Position) -> list[Self]:
        return [cls.at(each.where or otherwise, each.text) for each in error.mistakes]

    @property
    def place(self) -> Position:
        return Position(self.file, self.line)

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"
