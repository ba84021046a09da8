"""The errors of this layer."""

from function.errors import UserError


class PlanError(UserError):
    """No plan can be made. A plan that lacks something is never given in its place."""


class Forbidden(PlanError):
    """The user may not read this from the cluster."""


class NotSaved(PlanError):
    """The files do not say what the cluster would answer."""
