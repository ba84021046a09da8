"""Compiles YAML and text templates.

A template is one flat Starlark program in which nodes stand as statements. `outline` reads the
comments, `flat` writes that program with a marker for each step, and `weave` swaps the markers for
Python. A subtree with no code in it is one Python literal (`literals`). The other nodes are placed
at run time (`builder`).
"""
