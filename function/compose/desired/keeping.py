"""Sends again, as they are, the observed objects that no step renders and that must not go.

This step cannot know whether a later one renders such an object. So it sends a copy with the mark
`kept`, which a later step replaces. Each ytt step drops the earlier steps' copies and decides anew.
Only a copy that nothing replaced reaches the cluster, so an observed `kept` proves that no step
renders the resource.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.desired.documents import Composed, Mistakes, annotations_of, group_kind
from function.compose.desired.renames import EarlierDocument
from function.compose.engines.base import EARLIER
from function.compose.observed import marks
from function.compose.observed.managed_fields import held_struct
from function.compose.observed.marks import EXTERNAL_NAME, KEPT, NAMES, PROTECT, GroupKind, Header
from function.compose.observed.names import Names, fingerprint
from function.compose.observed.notes import write_note
from function.compose.observed.shared_condition import SharedCondition, listed
from function.compose.protocol import structs
from function.compose.protocol.encoding import to_text
from function.compose.protocol.response import Resource, Response
from function.ytt.convert import from_plain

CONDITION = "ResourcesKept"
_REASONS = "Kept", "NothingKept"

_WAYS_OUT = (
    "Render a protected resource again, delete its object, or remove the object's annotation "
    f"{PROTECT} to let Crossplane delete it."
)

_Identity = tuple[GroupKind, str, str]
"""Its kind, and then "name" or "external name" with that value."""

_Object = tuple[GroupKind, str, str]
"""Its kind, namespace and name."""


def drop_copies(names: Names, response: Response) -> None:
    for key in names.copies:
        del response.resources[key]


def copy_of(names: Names, key: str, marked: bool) -> Resource:
    """It is called ready, since what no step renders must not make the XR unready."""
    changes = {KEPT: "true" if marked else None}
    if key in names.desired_histories:
        changes[NAMES] = ",".join(names.desired_histories[key])
    struct = held_struct(names.request.observed[key].resource, None, changes)
    return Resource(struct, fnv1.READY_TRUE)


def keep_protected(
    names: Names, composed: Mapping[str, Composed], response: Response, mistakes: Mistakes
) -> None:
    """Keeps the protected objects that nothing renders, and what they use."""
    kept, rendered = {}, []
    if names.may_be_protected:
        rendered = [*composed.values(), *_newcomers(names, composed, response)]
        _check_kinds(names, rendered, mistakes)
        kept = {
            key: "it is protected"
            for key in sorted(set(names.request.observed).difference(response.resources))
            if names.is_marked(key, PROTECT) and _is_left_out(names, key, response)
        }
    for key in kept:
        response.resources[key] = copy_of(names, key, marked=True)
    if kept:
        kept |= _keep_used(names, list(kept), response)
        _check_for_forgotten_renames(names, kept, rendered, mistakes)

    reasons = [
        f"{names.current_name(key)} ({names.header(key)}) is no longer rendered, "
        f"and is kept because {reason}"
        for key, reason in kept.items()
        if names.is_marked(key, KEPT)
    ]
    if reasons or not _is_set_by_others(names, response):
        condition = SharedCondition(names.request, CONDITION, _REASONS)
        condition.set(response, f"{listed(reasons)}. {_WAYS_OUT}" if reasons else "")


def _is_set_by_others(names: Names, response: Response) -> bool:
    """Whether the Composition has a condition of that type of its own. A Fatal leaves Unknown."""
    if not (observed := names.request.condition(CONDITION)):
        return False
    if any(each.type == CONDITION for each in response.conditions):
        return True
    return observed.get("status") != "Unknown" and observed.get("reason") not in (None, *_REASONS)


def keep_while_renaming(names: Names, is_renaming: bool, response: Response) -> None:
    """Earlier steps learn a new name only in the next reconcile, and may drop what needs it now."""
    keys = names.request.observed if is_renaming else names.unmarked_copies
    note = {}
    for key in may_linger(names, keys, response):
        response.resources[key] = copy = copy_of(names, key, marked=False)
        note[key] = fingerprint(copy.struct)
    write_note(response, marks.RENAMING, note)


def may_linger(names: Names, keys: Iterable[str], response: Response) -> list[str]:
    """Those of the keys that are left out, and whose objects no new key names."""
    left_out = [key for key in sorted(keys) if _is_left_out(names, key, response)]
    taken = _new_objects(names, response) if left_out else set()
    return [key for key in left_out if _object(names, names.header(key)) not in taken]


def _new_objects(names: Names, response: Response) -> set[_Object]:
    """Those that new keys name. A copy of one would put it under two keys."""
    new = response.resources.keys() - set(names.request.observed)
    headers = (Header.parse(response.resources[key].struct) for key in new)
    return {_object(names, header) for header in headers if header.name}


def _object(names: Names, header: Header) -> _Object:
    xr = names.request.xr
    namespace = (xr and xr.namespace) or header.namespace
    return GroupKind.of(header.api_version, header.kind), namespace, header.name


def _newcomers(
    names: Names, composed: Mapping[str, Composed], response: Response
) -> Iterator[Composed]:
    """The earlier steps' resources that have no object yet, with what tells which one they want.

    Another function knows nothing of `protect`, so its resources are checked here.
    """
    observed = names.request.observed
    if not names.desired:
        return
    for key in sorted(response.resources.keys() - {each.key for each in composed.values()}):
        struct = response.resources[key].struct
        if key in observed and structs.type_of(struct) == structs.type_of(observed[key].resource):
            continue
        header, name = Header.parse(struct), names.current_name(key)
        metadata = {
            "name": header.name,
            "namespace": header.namespace,
            "annotations": {EXTERNAL_NAME: header.annotation(EXTERNAL_NAME)},
        }
        tree = from_plain({"apiVersion": header.api_version, "kind": header.kind})
        document = EarlierDocument(EARLIER + name, tree=tree)
        yield Composed(name, key, document, tree | from_plain({"metadata": metadata}))


def _keep_used(names: Names, users: list[str], response: Response) -> dict[str, str]:
    """Keeps the Usages of kept objects, and what those name. Gives the reasons for the latter."""
    usages = defaultdict(list)
    for usage, (by, of) in (names.usages | names.desired_usages).items():
        usages[by].append((usage, of))
    used = {}
    for by in users:
        for usage, of in usages[by]:
            if _is_left_out(names, of, response):
                response.resources[of] = copy_of(names, of, marked=True)
                used[of] = f"{names.current_name(by)} uses it"
                users.append(of)
            if of in response.resources and _is_left_out(names, usage, response):
                response.resources[usage] = copy_of(names, usage, marked=True)
    return used


def _is_left_out(names: Names, key: str, response: Response) -> bool:
    """Whether this response would have Crossplane delete an object that nobody else is deleting."""
    return (
        key not in response.resources
        and key in names.request.observed
        and not names.header(key).is_being_deleted
    )


def _check_for_forgotten_renames(
    names: Names, kept: Iterable[str], composed: Iterable[Composed], mistakes: Mistakes
) -> None:
    """Two resources would fight over one object, or over one database behind two objects."""
    keys = defaultdict(list)
    for key in kept:
        for identity in _observed_identities(names.header(key)):
            keys[identity].append(key)
    for each in composed:
        for identity in _rendered_identities(each):
            for key in keys.get(identity, ()):
                if _would_duplicate(names, each, identity, names.header(key)):
                    old = names.current_name(key)
                    why = "protected" if names.is_marked(key, PROTECT) else "in use"
                    mistakes.add(
                        each.document,
                        f'it has the {identity[1]} of "{old}" ({names.header(key)}), which is '
                        f'{why} and no longer rendered; if you renamed "{old}" to '
                        f'"{each.name}", add previously=["{old}"] to its annotations; if a later '
                        f'step still renders "{old}", move "{each.name}" to that step',
                    )
                    break
            else:
                continue
            break


def _would_duplicate(names: Names, each: Composed, identity: _Identity, kept: Header) -> bool:
    """Not if its own object has long had that name too, or if it is for another namespace."""
    own = names.header(each.key) if each.key in names.request.observed else None
    if own and identity in _observed_identities(own):
        return False
    xr, namespace = names.request.xr, each.tree["metadata"].get("namespace")
    is_elsewhere = bool(namespace and kept.namespace and namespace != kept.namespace)
    return identity[1] != "name" or not is_elsewhere or bool(xr and xr.namespace)


def _observed_identities(header: Header) -> Iterator[_Identity]:
    kind = GroupKind.of(header.api_version, header.kind)
    return _identities(kind, header.name, header.annotation(EXTERNAL_NAME))


def _rendered_identities(each: Composed) -> Iterator[_Identity]:
    tree = each.tree
    external_name = annotations_of(tree).get(EXTERNAL_NAME)
    given = tree["metadata"].get("name"), external_name
    return _identities(group_kind(tree), *(to_text(v) if type(v) is str else "" for v in given))


def _identities(kind: GroupKind, name: str, external_name: str) -> Iterator[_Identity]:
    for label, value in ("name", name), ("external name", external_name):
        if value:
            yield kind, label, value


def _check_kinds(names: Names, composed: Iterable[Composed], mistakes: Mistakes) -> None:
    """Crossplane would forget the old object, and nothing would then keep it in view."""
    observed = names.request.observed
    for each in composed:
        found, tree = observed.get(each.key), each.tree
        if (
            found is not None
            and structs.type_of(found.resource) != (tree["apiVersion"], tree["kind"])
            and marks.is_of_another_kind(found.resource, group_kind(tree))
            and not each.hold
            and names.is_marked(each.key, PROTECT)
            and not (header := names.header(each.key)).is_being_deleted
        ):
            mistakes.add(
                each.document,
                f"its object is the protected {header} of {header.api_version}, which Crossplane "
                f"would abandon for a new {to_text(each.tree['kind'])}; give the new kind a name "
                f"of its own, or first remove protect",
            )
