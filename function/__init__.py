"""A Crossplane composition function that composes resources from Carvel ytt templates."""

__version__ = "0.1.0"
