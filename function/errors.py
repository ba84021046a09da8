"""The base of the errors that the packages below the command line raise."""


class UserError(Exception):
    """A mistake in what a user gave. Its text says where, and what to do."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message
