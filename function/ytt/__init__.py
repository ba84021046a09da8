"""Carvel ytt, embedded: compile files once, then run them with different values.

program = ytt.compile({"app.yml": b"name: #@ 1 + 1"})
[document.data for document in program.run().documents]
"""

from function.ytt.convert import to_plain
from function.ytt.errors import Error, Failure, HostError, ValuesError
from function.ytt.host import call_stack
from function.ytt.inputs import (
    File,
    Layer,
    Lazy,
    Options,
    Record,
    Setting,
    Shared,
    Values,
    ValuesFile,
)
from function.ytt.nodes import Position
from function.ytt.program import Program, compile, load_yaml
from function.ytt.results import Document, Result
from function.ytt.template.compiled import ANNOTATIONS, UnknownAnnotation

__all__ = [
    "ANNOTATIONS",
    "Document",
    "Error",
    "Failure",
    "File",
    "HostError",
    "Layer",
    "Lazy",
    "Options",
    "Position",
    "Program",
    "Record",
    "Result",
    "Setting",
    "Shared",
    "UnknownAnnotation",
    "Values",
    "ValuesError",
    "ValuesFile",
    "call_stack",
    "compile",
    "load_yaml",
    "to_plain",
]
