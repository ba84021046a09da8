"""The error of this layer."""

from function.errors import UserError


class ScenarioError(UserError):
    """The XR, the pipeline or the objects around them cannot be run."""
