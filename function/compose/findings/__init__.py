"""Finds likely mistakes in something that renders. It is imported only when someone asks.

`checker` runs the searches over a `Render`. Each gives `Flaw`s, which name a document and a path in
it. Only if there is one does `positions` render again, to learn the line that wrote that field.
"""
