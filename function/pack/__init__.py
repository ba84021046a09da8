"""Puts the folders that a Composition names into the Composition itself, or into artifacts."""
