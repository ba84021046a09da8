"""Usages: Crossplane refuses to delete an object while one of them says that it is in use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from function.kube.objects import Identity, Object, field, group_of, identity
from function.local.state import Labelled, Surroundings

TYPES = (
    ("protection.crossplane.io/v1beta1", "Usage"),
    ("protection.crossplane.io/v1beta1", "ClusterUsage"),
    ("apiextensions.crossplane.io/v1alpha1", "Usage"),
    ("apiextensions.crossplane.io/v1beta1", "Usage"),
)


class Usage(NamedTuple):
    of: Identity
    by: Identity | None
    replays: bool


def read(found: Object) -> Usage | None:
    """What an object says, if it is a Usage that names what it protects."""
    if (found.get("apiVersion"), found.get("kind")) not in TYPES:
        return None
    of = _end(found, "of")
    return of and Usage(of, _end(found, "by"), field(found, "spec", "replayDeletion") is True)


def around(surroundings: Surroundings, doomed: Sequence[Object]) -> Iterable[Object]:
    """At least the Usages that hold one of these objects."""
    if surroundings.usages:
        return surroundings.usages(doomed)
    return [found for each in TYPES for found in surroundings.required.labelled(Labelled(*each))]


def _end(usage: Object, side: str) -> Identity | None:
    """It is in the Usage's namespace, so a namespaced Usage protects nothing cluster-scoped."""
    end = field(usage, "spec", side)
    if not (name := field(end, "resourceRef", "name")):
        return None
    namespace = field(end, "resourceRef", "namespace") or identity(usage).namespace
    return Identity(group_of(field(end, "apiVersion")), field(end, "kind"), namespace, name)
