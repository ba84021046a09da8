"""Composes a Usage for each dependency, so that resources are deleted in reverse order.

A Usage makes Crossplane's webhook refuse to delete `of` while `by` exists. A refusal leaves an
annotation on `of`. With `replayDeletion`, Crossplane then deletes `of` as soon as the Usage goes,
which speeds up the deletion of an XR, but would also delete an object that is still desired.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.desired.keeping import copy_of, may_linger
from function.compose.observed import marks
from function.compose.observed.marks import PROTECT, GroupKind, Header
from function.compose.observed.names import Names
from function.compose.protocol import structs
from function.compose.protocol.encoding import encode_plain
from function.compose.protocol.request import Composite
from function.compose.protocol.response import Resource, Response
from function.wording import some

_V2 = "protection.crossplane.io/v1beta1"
_V1 = "apiextensions.crossplane.io/v1alpha1"
_NO_REPLAY = encode_plain({"spec": {"replayDeletion": False}})
_SHOWN_PAIRS = 5


def compose_usages(
    names: Names, pairs: Iterable[tuple[str, str]], xr: Composite, response: Response
) -> None:
    """`pairs` are the keys of a resource and of one that it depends on."""
    request, resources = names.request, response.resources
    is_v2 = xr.is_v2 or bool(request.message.meta.capabilities)
    uid = structs.text(structs.child(xr.fields, "metadata"), "uid")

    @cache
    def existing(key: str) -> Header | None:
        if key not in request.observed or key not in resources:
            return None
        struct = request.observed[key].resource
        if marks.is_of_another_kind(struct, GroupKind.parse(resources[key].struct)):
            return None
        header = Header.parse(struct)
        return header if header.name else None

    may_replay = cache(lambda key: _may_replay(names, key, response))
    unordered = []
    for by_key, of_key in pairs:
        if not ((by := existing(by_key)) and (of := existing(of_key))):
            continue
        key = marks.usage_key(by_key, of_key)
        # Another group would be a new object, and the old Usage would be left to block for ever.
        before = names.header(key) if key in names.usages else None
        api_version = before.api_version if before else _V2 if is_v2 else _V1
        usage = _usage(api_version, by, of, xr)
        if usage is None:
            unordered.append(f"{names.current_name(by_key)} before {names.current_name(of_key)}")
            continue
        usage["metadata"]["name"] = _name(xr, uid, by_key, of_key)
        usage["spec"]["replayDeletion"] = may_replay(of_key)
        resources[key] = Resource(encode_plain(usage), fnv1.READY_TRUE)
    if unordered:
        response.warn(
            "DeletionNotOrdered",
            f"usages cannot delete {some(unordered, _SHOWN_PAIRS)}: only Crossplane 2 has Usages "
            "for namespaced objects, and for an XR of this kind the function can tell that "
            "version only from 2.2",
        )


def release_usages(names: Names, response: Response) -> None:
    """Drops our Usages that would block a deletion, but none that would replay one."""
    if not names.usages and not names.desired_usages:
        return
    observed, resources = names.request.observed, response.resources
    for key, (by, of) in names.desired_usages.items() | names.usages.items():
        if by not in resources or of not in resources:
            resources.pop(key, None)
    _let_usages_go_first(names, response)
    for key, (_, of) in names.usages.items():
        if of not in resources:
            continue
        # It stays for one more reconcile, to have its replay turned off.
        if key not in resources and _was_refused(names, of) and _replays(observed[key].resource):
            resources[key] = copy_of(names, key, marked=True)
        usage = resources.get(key)
        if usage and _replays(usage.struct) and not _may_replay(names, of, response):
            resources[key] = usage._replace(struct=structs.merge(usage.struct, _NO_REPLAY))


def _let_usages_go_first(names: Names, response: Response) -> None:
    """Crossplane stops at a refused deletion, and tends to try an object before its Usage.

    So after one refusal the used objects stay until their Usages have gone.
    """
    used = may_linger(names, {of for _, of in names.usages.values()}, response)
    if any(_was_refused(names, key) for key in used):
        for key in used:
            response.resources[key] = copy_of(names, key, marked=True)


def _usage(api_version: str, by: Header, of: Header, xr: Composite) -> dict[str, Any] | None:
    """None if no Usage of that group can name both."""
    # A fixture may leave out the namespace that a namespaced XR gives to all its resources.
    namespace = xr.namespace or by.namespace or of.namespace
    is_old = not api_version.startswith(_V2.partition("/")[0])
    if is_old and namespace:
        return None
    spec = {"by": _reference(by), "of": _reference(of)}
    if not xr.namespace and of.namespace != namespace:
        # Even an empty one: without it, the webhook would not guard a cluster-scoped object.
        spec["of"]["resourceRef"]["namespace"] = of.namespace
    return {
        "apiVersion": api_version,
        "kind": "Usage" if namespace or is_old else "ClusterUsage",
        "metadata": {"namespace": namespace or None},
        "spec": spec,
    }


def _reference(header: Header) -> dict[str, Any]:
    return {
        "apiVersion": header.api_version,
        "kind": header.kind,
        "resourceRef": {"name": header.name},
    }


def _name(xr: Composite, uid: str, by: str, of: str) -> str:
    words = re.findall("[a-z0-9]+", f"{xr.name} {by} uses {of}".lower())
    digest = sha256("\0".join((str(xr), uid, by, of)).encode()).hexdigest()[:12]
    return f"{'-'.join(words)[:50].rstrip('-')}-{digest}"


def _may_replay(names: Names, of: str, response: Response) -> bool:
    will_be_protected = marks.is_marked(response.resources[of].struct, PROTECT)
    return not (will_be_protected or names.is_marked(of, PROTECT) or _was_refused(names, of))


def _was_refused(names: Names, key: str) -> bool:
    observed = names.request.observed
    return key in observed and bool(marks.read_mark(observed[key].resource, marks.ATTEMPT))


def _replays(usage: bytes) -> bool:
    return bool(structs.at(structs.fields(usage), ("spec", "replayDeletion")))
