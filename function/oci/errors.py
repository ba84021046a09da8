"""The error of this layer."""

from function.errors import UserError


class RegistryError(UserError):
    """Why an artifact cannot be had or pushed. Its text never holds a credential."""
