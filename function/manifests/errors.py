"""The error of this layer."""

from function.errors import UserError


class ManifestError(UserError):
    """A file cannot be read, or does not hold what it should."""
