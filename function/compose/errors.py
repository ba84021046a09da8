"""The error of this layer."""


class ComposeError(Exception):
    """A mistake in a request, a template or a setting. Its text says where, and what to do."""
