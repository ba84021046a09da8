"""The error of this layer."""

from function.errors import UserError


class CaseError(UserError):
    """A test case is malformed, or does not hold."""
