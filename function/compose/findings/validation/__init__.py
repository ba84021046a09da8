"""Judges an object by its kind's OpenAPI schema, as a server-side apply does.

`fields` first makes the object what the API server would validate, with its defaults filled in, and
finds what only Kubernetes refuses. `keywords` then has a JSON Schema library check the types, enums
and bounds, and `rules` has a CEL library evaluate the rules. `validator` puts the three together.
"""
