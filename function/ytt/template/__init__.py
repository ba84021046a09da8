"""Compiles YAML and text templates.

A template is one Starlark program in which nodes stand as statements. `outline` reads the comments,
`starlark_source` writes that program with a marker for each node, and `codegen` swaps the markers
for Python. A subtree with no statement in it is one Python literal (`literals`). The other nodes
are placed at run time (`builder`).
"""
