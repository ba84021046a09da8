"""The error of this layer."""

from function.errors import UserError


class PackError(UserError):
    """Why a Composition cannot be packed. Its text says where, and what to do."""
