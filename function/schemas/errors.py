"""The error of this layer."""

from function.errors import UserError


class SchemaError(UserError):
    """A schema that cannot be read. The text names its file."""
