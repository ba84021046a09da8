"""Overlays: `edits` reads the annotations, `matchers` finds nodes, and `engine` changes them."""
