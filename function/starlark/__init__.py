"""ytt's dialect of Starlark, compiled to Python code objects.

A file passes through `scanner`, `parser`, `resolver` and `compiler`, and becomes a `Module`.
Every string here, source text included, holds one character per UTF-8 byte.
"""
