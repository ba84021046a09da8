"""Artifacts in OCI registries: their names, who may read them, and pulling and pushing them.

Only `client`, `pull` and `push` load the HTTP library, so import those when they are needed.
"""
