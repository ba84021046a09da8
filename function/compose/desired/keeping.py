"""Sends again, as they are, the observed objects that no step renders and that must not go.

This step cannot know whether a later one renders such an object. So it sends a copy with the mark
`kept`, which a later step replaces. Each ytt step drops the earlier steps' copies and decides anew.
Only a copy that nothing replaced reaches the cluster, so an observed `kept` proves that no step
renders the resource.

Deleting an XR deletes all that it composes, and no function is called then. So a composed XR with
something protected beneath it says so in a condition, and its parent marks it `protect`. The mark
`inherited` beside it tells that from a `protect` that an author wrote, which goes with its line.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from math import ceil, inf

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.desired.documents import Composed, annotations_of
from function.compose.observed import marks
from function.compose.observed.managed_fields import held_struct, owned_fields
from function.compose.observed.marks import INHERITED, KEPT, NAMES, PROTECT, GroupKind, Header
from function.compose.observed.names import Names, fingerprint
from function.compose.observed.notes import COPIES, write_note
from function.compose.observed.shared_condition import SharedCondition, listed
from function.compose.protocol import structs
from function.compose.protocol.encoding import encode_plain
from function.compose.protocol.request import Composite, Conditions, Request
from function.compose.protocol.response import Resource, Response
from function.compose.protocol.structs import Fields, child, text
from function.wording import some

_KEPT, _PROTECTED = "ResourcesKept", "ResourcesProtected"
_REASONS = {_KEPT: ("Kept", "NothingKept"), _PROTECTED: ("Protected", "NothingProtected")}
_NEEDLES = _PROTECTED.encode(), INHERITED.encode()
_COMPOSED = ("metadata", "annotations", "crossplane.io/composition-resource-name")
_BOTH = PROTECT, INHERITED

_WAYS_OUT = (
    "Render a protected resource again, delete its object, or remove the object's annotation "
    f"{PROTECT} to let Crossplane delete it."
)

_DEFINITIONS = ("CustomResourceDefinition", "CompositeResourceDefinition")
_MAY_HOLD = frozenset(("Namespace", "Object", *_DEFINITIONS))


def copy_of(names: Names, key: str, marked: bool, ready: int = fnv1.READY_TRUE) -> Resource:
    """It is ready by default, since what no step renders must not make the XR unready."""
    changes = {KEPT: "true" if marked else None}
    if key in names.desired_histories:
        changes[NAMES] = ",".join(names.desired_histories[key])
    struct = held_struct(names.request.observed[key].resource, None, changes)
    return Resource(struct, ready)


def hide_inherited(names: Names) -> bool:
    """Takes its parent's marks off the observed XR. True if it had them.

    A template that copies the XR's annotations would otherwise protect everything, for good.
    """
    request = names.request
    if not names.may_be_protected:
        return False
    if is_marked := marks.is_marked((xr := request.message.observed.composite).resource, INHERITED):
        xr.resource = marks.changed(xr.resource, dict.fromkeys(_BOTH))
        request.xr = Composite.parse(xr.resource)
    return is_marked


def mark_children(
    names: Names, composed: Mapping[str, Composed], response: Response
) -> dict[str, bool]:
    """Marks the composed XRs that are sent. Gives, by key, whether each other one must be kept."""
    resources = response.resources
    needles = _NEEDLES if names.may_be_protected else _NEEDLES[:1]
    if max(map(names.request.content.rfind, needles)) < 0:
        return {}
    own = {each.key: annotations_of(each.tree) for each in composed.values()}
    kept = {}
    for key in sorted(names.request.observed):
        struct = names.request.observed[key].resource
        if not any(needle in struct for needle in needles):
            continue
        status = Conditions.of(struct).text(_PROTECTED)
        is_inherited = marks.is_marked(struct, INHERITED)
        # A Fatal result turns the condition Unknown, and a restore loses it.
        protects = status == "True" or (is_inherited and status != "False")
        if key in resources:
            sent = resources[key].struct
            written = [m in own[key] if key in own else marks.is_marked(sent, m) for m in _BOTH]
            if written == [True, False]:
                changes: dict[str, str | None] = {INHERITED: None}
            else:
                changes = dict.fromkeys(_BOTH, "true" if protects else None)
            resources[key] = resources[key]._replace(struct=marks.changed(sent, changes))
        elif marks.is_marked(struct, PROTECT):
            kept[key] = protects or not is_inherited
        else:  # It has yet to get the mark, unless somebody took that off to let it go.
            kept[key] = protects and not is_inherited and not marks.is_marked(struct, KEPT)
        names.may_be_protected |= protects
    return kept


def keep_protected(names: Names, children: Mapping[str, bool], response: Response) -> None:
    """Keeps the protected objects that nothing renders, what they use and what they lie in.

    `children` says of the composed XRs whether what lies beneath them protects them.
    """
    kept: dict[str, str] = {}
    if not names.may_be_protected and not names.request.condition(_KEPT):
        return
    if names.may_be_protected:
        for key in sorted(set(names.request.observed).difference(response.resources)):
            is_marked = names.is_marked(key, PROTECT)
            if not children.get(key, is_marked) or not _is_left_out(names, key, response):
                continue
            copy, kept[key] = copy_of(names, key, marked=True), "it is protected"
            if not is_marked or names.is_marked(key, INHERITED):
                kept[key] = "something beneath it is protected"
                both = dict.fromkeys(_BOTH, "true")
                copy = copy._replace(struct=marks.changed(copy.struct, both))
            response.resources[key] = copy
        kept |= _keep_needed(names, list(kept), response)

    reasons = [
        f"{names.current_name(key)} ({names.header(key)}) is no longer rendered, "
        f"and is kept because {reason}"
        for key, reason in kept.items()
        if names.is_marked(key, KEPT)
    ]
    _report(names.request, _KEPT, f"{listed(reasons)}. {_WAYS_OUT}" if reasons else "", response)


def report_to_parent(names: Names, is_inherited: bool, response: Response) -> None:
    """`is_inherited` says whether the parent has marked this XR."""
    xr, observed = names.request.xr, names.request.condition(_PROTECTED)
    if not (xr and (observed or (names.may_be_protected and structs.at(xr.fields, _COMPOSED)))):
        return
    sent = response.resources
    keys = [key for key in sent if marks.is_marked(sent[key].struct, PROTECT)]
    if keys or observed:
        message = f"Deleting this XR would delete {some(sorted(map(names.current_name, keys)))}"
        _report(names.request, _PROTECTED, message if keys else "", response)
    elif is_inherited:
        response.set_condition(_PROTECTED, False, _REASONS[_PROTECTED][1], "")


def _report(request: Request, type: str, message: str, response: Response) -> None:
    """With nothing to say, it leaves alone a Composition's own condition of that type."""
    if not message and (observed := request.condition(type)):
        is_foreign = observed.get("reason") not in (None, *_REASONS[type])
        is_known = observed.get("status") != "Unknown"  # A Fatal result leaves it Unknown.
        if (is_foreign and is_known) or any(each.type == type for each in response.conditions):
            return
    SharedCondition(request, type, _REASONS[type]).set(response, message)


def keep_while_renaming(names: Names, response: Response) -> None:
    """Earlier steps learn a new name only in the next reconcile, and may drop what needs it now."""
    write_note(response, COPIES, None)
    if keys := names.request.observed if names.renamed else names.unmarked_copies:
        _linger(names, keys, response, fnv1.READY_TRUE)


def keep_while_rewriting(names: Names, seconds: float, response: Response) -> None:
    """A folder that changed a moment ago may still lack files. The ttl brings Crossplane back."""
    if names.request.observed:
        _linger(names, names.request.observed, response, fnv1.READY_TRUE)
        response.ttl = min(response.ttl or inf, ceil(seconds) + 1)


class Waiting:
    """Crossplane 1.14 knows no requirements, and takes a response that waits for one as final.

    Before 2.2 a request does not tell the version, and copies cost several renders' time. But a
    function serves one cluster, so they are needless once that has delivered anything.
    """

    def __init__(self) -> None:
        self._has_delivered = False

    def keep(self, request: Request, response: Response, is_waiting: bool) -> None:
        xr = request.xr
        if self._has_delivered or xr is None or xr.is_v2 or request.message.meta.capabilities:
            return
        if request.message.extra_resources:
            self._has_delivered = xr.is_stored
        elif is_waiting and _linger(Names(request), request.observed, response, fnv1.READY_FALSE):
            response.warn(
                "RequirementsNotDelivered",
                "the step waits for objects that only Crossplane 1.15 and later can fetch, so its "
                "resources stay as they are; upgrade Crossplane, or remove the requirements",
            )


def _linger(names: Names, keys: Iterable[str], response: Response, ready: int) -> bool:
    """Sends copies with no mark, which would change the objects. The context names them instead."""
    note = {}
    for key in may_linger(names, keys, response):
        copy = response.resources[key] = copy_of(names, key, marked=False, ready=ready)
        note[key] = fingerprint(copy.struct)
    if note:
        response.context = structs.merge(response.context, encode_plain({COPIES: note}))
    return bool(note)


def may_linger(names: Names, keys: Iterable[str], response: Response) -> list[str]:
    """Those of the keys that are left out, and whose objects no new key names too."""
    left_out = [key for key in sorted(keys) if _is_left_out(names, key, response)]
    if not left_out:
        return left_out
    namespace = names.request.xr.namespace if names.request.xr else ""
    new = response.resources.keys() - set(names.request.observed)
    headers = (Header.parse(response.resources[key].struct) for key in new)
    taken = {header.identity(namespace) for header in headers if header.name}
    return [key for key in left_out if names.header(key).identity(namespace) not in taken]


def _keep_needed(names: Names, kept: list[str], response: Response) -> dict[str, str]:
    """Keeps the Usages of kept objects and what those name, and whatever would take a kept or a
    protected object with it. Gives the reasons, but for the Usages.
    """
    usages = defaultdict(list)
    for usage, (by, of) in (names.usages | names.desired_usages).items():
        usages[by].append((usage, of))
    holders, reasons = _left_out_holders(names, response), {}

    def keep(key: str, reason: str) -> None:
        if _is_left_out(names, key, response):
            response.resources[key], reasons[key] = copy_of(names, key, marked=True), reason
            kept.append(key)

    def keep_holders(key: str) -> None:
        for place in _places(names.request.observed[key].resource) if holders else ():
            for holder in holders.get(place, ()):
                keep(holder, f"deleting it would delete {names.current_name(key)}")

    for key in sorted(names.request.observed) if holders else ():
        sent = response.resources.get(key)
        is_protected = names.is_marked(key, PROTECT) and not names.header(key).is_being_deleted
        # One that is left out and not kept was let go. A later step's is here as a copy.
        if sent and (is_protected or marks.is_marked(sent.struct, PROTECT)):
            keep_holders(key)
    for by in kept:
        keep_holders(by)
        for usage, of in usages[by]:
            keep(of, f"{names.current_name(by)} uses it")
            if of in response.resources and _is_left_out(names, usage, response):
                response.resources[usage] = copy_of(names, usage, marked=True)
    return reasons


def _left_out_holders(names: Names, response: Response) -> dict[str | GroupKind, list[str]]:
    """The keys of the Namespaces by their names, and of the CRDs and XRDs by their kinds."""
    holders: dict[str | GroupKind, list[str]] = defaultdict(list)
    observed = names.request.observed
    for key in sorted(set(observed).difference(response.resources)):
        if structs.type_of(struct := observed[key].resource)[1] not in _MAY_HOLD:
            continue
        for top in _with_manifest(struct):
            kind, spec = text(top, "kind"), child(top, "spec")
            if (text(top, "apiVersion"), kind) == ("v1", "Namespace"):
                holders[text(child(top, "metadata"), "name")].append(key)
            elif kind in _DEFINITIONS:
                defined = GroupKind(text(spec, "group"), text(child(spec, "names"), "kind"))
                holders[defined].append(key)
    return holders


def _places(struct: bytes) -> Iterator[str | GroupKind]:
    """The namespaces and the kinds with which an object would go."""
    for top in _with_manifest(struct):
        yield GroupKind.of(text(top, "apiVersion"), text(top, "kind"))
        yield from filter(None, [text(child(top, "metadata"), "namespace")])
        if text(top, "kind") == "Release":
            yield from filter(None, [text(child(child(top, "spec"), "forProvider"), "namespace")])


def _with_manifest(struct: bytes) -> Iterator[Fields]:
    """An object, and the one that it wraps if it is provider-kubernetes' Object."""
    yield (top := structs.fields(struct))
    if text(top, "kind") == "Object":
        yield child(child(child(top, "spec"), "forProvider"), "manifest")


def _is_left_out(names: Names, key: str, response: Response) -> bool:
    """Whether this response would have Crossplane delete an object that nobody else is deleting."""
    return (
        key not in response.resources
        and key in names.request.observed
        and not names.header(key).is_being_deleted
    )


def reclaim_string_data(names: Names, composed: Iterable[Composed], response: Response) -> None:
    """Makes a key that leaves a Secret's stringData leave the Secret.

    The API server stores it under data, where nobody owns it, so no apply would remove it. Sent
    there once as it is, it becomes Crossplane's, and the next apply does.
    """
    observed, resources = names.request.observed, response.resources
    for key in [each.key for each in composed if each.tree["kind"] == "Secret"]:
        if key not in observed or key not in resources:
            continue
        struct, sent = observed[key].resource, structs.fields(resources[key].struct)
        stored = child(structs.fields(struct), "data")
        if extra := stored.keys() - child(sent, "data").keys() - child(sent, "stringData").keys():
            ours, theirs = owned_fields(structs.decode(struct))
            applied = ours.get("f:stringData", {}).keys() - theirs.get("f:data", {}).keys()
            if data := {
                name: text(stored, name) for name in sorted(extra) if f"f:{name}" in applied
            }:
                merged = structs.merge(resources[key].struct, encode_plain({"data": data}))
                resources[key] = resources[key]._replace(struct=merged)
