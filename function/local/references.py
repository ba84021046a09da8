"""`…Ref`, `…Refs` and `…Selector`: how a managed resource names the others that it needs.

    vpcIdSelector: {matchControllerRef: true}       the template writes this
    vpcIdRef: {name: shop-4f2c}                     the provider picks an object, once
    vpcId: vpc-0a1b                                 and takes its ID, once that is ready

So a value beats a reference, and a reference a selector, unless its policy is `resolve: Always`.
The kind that a field refers to is compiled into the provider, and only the description in its CRD
tells. Without that, the field's name narrows the search, and nothing is a finding that some kind
could make right.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from function.compose.observed.marks import EXTERNAL_NAME
from function.kube.fieldpath import format_path
from function.kube.objects import Identity, Object, controller, field, has_labels, identity
from function.local import usages
from function.local.state import connection_secret

_FIELD = re.compile(r"(.+?)(?<!Secret)(?<!Key)(?<!ConfigMap)(Ref|Refs|Selector)")
_TARGET = re.compile(
    r"(?:References? to|Selector for)(?: an?)?(?: list of)? (\w+)(?: in (\w+))? to populate (\w+)"
)
_REFERENCE = {"name", "namespace", "policy"}
_SELECTOR = {"matchLabels", "matchControllerRef", "namespace", "policy"}
# provider-kubernetes and provider-helm carry other objects here.
_FOREIGN = ("manifest", "values")


class Wire(NamedTuple):
    """One value that a provider takes from other objects."""

    path: tuple[str | int, ...]
    """Of the map that has its fields."""

    stem: str
    """Such as `vpcId`."""

    holder: Object
    """That map."""

    schema: Mapping[str, Any]
    kind: str = ""
    service: str = ""

    value_field: str = ""
    """Such as `subnetIds`. Like the two before it, it is empty if no schema tells."""

    @property
    def references(self) -> list[Object]:
        given = self.holder.get(f"{self.stem}Refs") or [self.holder.get(f"{self.stem}Ref")]
        return [each for each in given if field(each, "name")] if isinstance(given, list) else []

    @property
    def selector(self) -> Object | None:
        """None if the provider no longer heeds it."""
        found = self.holder.get(f"{self.stem}Selector")
        is_due = not (self.references or self.has_value) or _policy(found, "resolve") == "Always"
        return found if isinstance(found, dict) and is_due else None

    @property
    def has_value(self) -> bool:
        names = [self.value_field] if self.value_field else [self.stem, f"{self.stem}s"]
        return any(self.holder.get(name) for name in names)

    @property
    def is_optional(self) -> bool:
        given = [self.selector] if self.selector is not None else self.references
        return all(_policy(each, "resolution") == "Optional" for each in given)

    @property
    def is_many(self) -> bool | None:
        if f"{self.stem}Refs" in (*self.holder, *(self.schema.get("properties") or ())):
            return True
        return False if self.kind or f"{self.stem}Ref" in self.holder else None

    def __str__(self) -> str:
        ending = "Selector" if self.selector is not None else "Refs" if self.is_many else "Ref"
        return format_path((*self.path, self.stem + ending))


def _policy(given: Any, name: str) -> Any:
    return field(given, "policy", name)


def wires(found: Object, schema: Callable[[], Mapping[str, Any] | None]) -> list[Wire]:
    """Those of a managed resource, or of a Usage, whose selectors Crossplane itself resolves."""
    spec = found.get("spec")
    if (found["apiVersion"], found["kind"]) in usages.TYPES:
        ends = ((side, field(spec, side)) for side in ("of", "by"))
        return [
            Wire(("spec", side), "resource", end, {}, str(end.get("kind")))
            for side, end in ends
            if field(end, "resourceSelector") is not None
        ]
    if field(spec, "forProvider") is None:
        return []
    below = field(schema(), "properties", "spec", "properties")
    parts = "forProvider", "initProvider"
    return [
        wire
        for it in parts
        for wire in _walk(("spec", it), field(spec, it), field(below, it) or {})
    ]


def _walk(path: tuple[str | int, ...], value: Any, schema: Mapping[str, Any]) -> Iterator[Wire]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _walk((*path, index), item, schema.get("items") or {})
    stems = set()
    for key, item in value.items() if isinstance(value, dict) else ():
        if not isinstance(item, dict | list) or key in _FOREIGN:
            continue
        below = field(schema, "properties", key) or {}
        if not (named := _FIELD.fullmatch(key)) or not _is_wire(named[2], item, below, schema):
            yield from _walk((*path, key), item, below)
        elif named[1] not in stems:
            stems.add(named[1])
            told = _TARGET.match(" ".join(str(below.get("description")).split()))
            yield Wire(path, named[1], value, schema, *(told.groups("") if told else ()))


def _is_wire(ending: str, value: Any, schema: Mapping[str, Any], parent: Mapping[str, Any]) -> bool:
    """A pod's `nodeSelector` and a `secretKeyRef` are named alike."""
    if parent and not field(schema.get("items") or schema, "properties", "policy"):
        return False
    if ending == "Selector":
        return isinstance(value, dict) and bool(value) and value.keys() <= _SELECTOR
    items = value if ending == "Refs" and isinstance(value, list) else [value]
    return all(isinstance(it, dict) and "name" in it and it.keys() <= _REFERENCE for it in items)


class Index:
    """Objects, by all that a reference can go by."""

    def __init__(self, objects: Iterable[Object]) -> None:
        self._objects = list(objects)
        # Many resources have the same selector, which may match hundreds.
        self._selected: dict[Any, list[Object]] = {}
        self._alike: dict[tuple[int, str], list[Object]] = {}

    @cached_property
    def _by(self) -> dict[Any, list[Object]]:
        found: dict[Any, list[Object]] = {}
        for each in sorted(self._objects, key=identity):
            it = identity(each)
            secret = (
                (it.name, it.namespace) if it[:2] == ("", "Secret") else connection_secret(each)
            )
            keys = [("name", it.name), ("controller", _controller_of(each))]
            keys += ("secret", secret), ("any", None)
            keys += (("label", pair) for pair in (field(each, "metadata", "labels") or {}).items())
            for key in keys:
                found.setdefault(key, []).append(each)
        return found

    def named(self, found: Object, wire: Wire, reference: Object) -> list[Object]:
        """All that the reference may mean."""
        return self._fitting(found, wire, reference, self._by.get(("name", reference["name"]), []))

    def selected(self, found: Object, wire: Wire, selector: Object) -> list[Object]:
        """All that the selector may match, in the order of their names."""
        labels = (selector.get("matchLabels") or {}).items()
        owner = selector.get("matchControllerRef") and ("controller", _controller_of(found))
        home = selector.get("namespace") or field(found, "metadata", "namespace")
        key = repr(labels), owner, home, found["apiVersion"], found["kind"], wire.kind, wire.service
        if key not in self._selected:
            keys = [owner or ("any", None), *(("label", (k, str(v))) for k, v in labels)]
            matches = [
                each
                for each in min((self._by.get(it, []) for it in keys), key=len)
                if has_labels(each, labels) and (not owner or _controller_of(each) == owner[1])
            ]
            self._selected[key] = self._fitting(found, wire, selector, matches)
        return self._selected[key]

    def targets(self, found: Object, wire: Wire) -> list[Object]:
        """Those that are here, and that it surely or very likely means."""
        if (selector := wire.selector) is None:
            groups = [self.named(found, wire, each) for each in wire.references]
            return [it for each in groups for it in _likeliest(found, wire, each, by_name=True)]
        matches = self.selected(found, wire, selector)
        if not wire.kind:
            if (key := (id(matches), wire.stem)) not in self._alike:
                self._alike[key] = _named_after(wire, matches)
            matches = _likeliest(found, wire, self._alike[key], by_name=False)
        return matches[:1] if wire.is_many is False else matches

    def provider_config(self, found: Object) -> Object | None:
        reference, own = field(found, "spec", "providerConfigRef"), identity(found)
        for each in self._by.get(("name", str(field(reference, "name"))), ()):
            it = identity(each)
            is_own = f".{own.group}".endswith(f".{it.group}")
            is_near = it.namespace in ("", own.namespace)
            if is_own and is_near and it.kind == (field(reference, "kind") or "ProviderConfig"):
                return each
        return None

    def needed_to_delete(self, found: Object, wired: Wired) -> Iterator[tuple[Object, str]]:
        """What a provider needs in order to delete a resource, each with why."""
        if not (config := self.provider_config(found)):
            return
        yield config, "is its ProviderConfig"
        credentials = field(config, "spec", "credentials")
        secret = field(credentials, "secretRef") or field(credentials, "connectionSecretRef")
        home = field(secret, "namespace") or identity(config).namespace
        for writer in self._by.get(("secret", (field(secret, "name"), home)), ()):
            if identity(writer)[:2] != ("", "Secret") or controller(writer):
                yield writer, "gives its ProviderConfig the credentials"
            # Such a resource only fetches the credentials of the cluster that it refers to.
            for wire in wired(writer) if writer["kind"].endswith("Auth") else ():
                yield from (
                    (it, "is the cluster that it is in") for it in self.targets(writer, wire)
                )

    def _fitting(
        self, found: Object, wire: Wire, given: Object, objects: Iterable[Object]
    ) -> list[Object]:
        own = identity(found)
        homes = "", given.get("namespace") or own.namespace
        is_usage = (found["apiVersion"], found["kind"]) in usages.TYPES
        return [
            each
            for each in objects
            if (it := identity(each)).namespace in homes
            and wire.kind in ("", it.kind)
            and wire.service in ("", it.group.partition(".")[0])
            and (is_usage or _provider(it.group) & _provider(own.group))
        ]


Wired = Callable[[Object], Sequence[Wire]]


def _controller_of(found: Object) -> Any:
    return field(controller(found), "uid")


def _provider(group: str) -> set[str]:
    """`ec2.aws.upbound.io` is of one provider with `iam.aws.upbound.io` and `aws.upbound.io`."""
    return {group, group.partition(".")[2]}


def _likeliest(found: Object, wire: Wire, objects: list[Object], by_name: bool) -> list[Object]:
    """With no kind known: those that the field is named after, or the only one of that name."""
    if wire.kind:
        return objects
    own, kind = identity(found), found["kind"]
    others = [each for each in objects if each["kind"] != kind or identity(each) != own]
    alike = _named_after(wire, others)
    exact = [each for each in alike if each["kind"].lower() == _noun(wire.stem)] or alike
    if len({each["kind"] for each in exact}) == 1:
        return exact
    return others if by_name and len(others) == 1 else []


def _named_after(wire: Wire, objects: list[Object]) -> list[Object]:
    noun = _noun(wire.stem)
    return [
        it for it in objects if noun.endswith(kind := it["kind"].lower()) or kind.endswith(noun)
    ]


@cache
def _noun(stem: str) -> str:
    return re.sub(r"(Id|Arn|Name)s?$", "", stem).lower()


def resolved(wire: Wire, targets: Sequence[Object]) -> Object:
    """The fields that the provider writes beside it, as far as their shape is known."""
    is_many = wire.is_many
    if not targets or (is_many is None and len(targets) > 1):
        return {}
    fields: Object = {}
    if wire.selector is not None:
        names = [{"name": identity(each).name} for each in targets]
        fields = {f"{wire.stem}Refs": names} if is_many else {f"{wire.stem}Ref": names[0]}
    is_whole = wire.selector is not None or len(targets) == len(wire.references)
    is_due = any(_policy(it, "resolve") == "Always" for it in (wire.selector, *wire.references))
    if wire.value_field and is_whole and (is_due or not wire.has_value):
        values = [_value(each, wire.value_field) for each in targets]
        fields[wire.value_field] = values if is_many else values[0]
    return fields


def _value(target: Object, value_field: str) -> str:
    reported = field(target, "status", "atProvider")
    if value_field.endswith(("Arn", "Arns")):
        return str(field(reported, "arn") or f"{identity(target).name}.arn")
    external = field(target, "metadata", "annotations", EXTERNAL_NAME) or field(reported, "id")
    return str(external or f"{identity(target).name}.external-name")


def matches_nothing(found: Object, wire: Wire, index: Index) -> bool:
    """Whether only a sibling could match the selector, and none does."""
    selector = wire.selector
    if not selector or not selector.get("matchControllerRef") or wire.is_optional:
        return False
    matches = index.selected(found, wire, selector)
    return not any(wire.kind or identity(each) != identity(found) for each in matches)


def dangling(
    found: Object,
    wired: Wired,
    index: Index,
    deleted: Index,
    is_whole: bool,
    name_of: Callable[[Identity], str],
) -> Iterator[tuple[str, str]]:
    """Each message, which follows the resource's name, with its remedy.

    `is_whole` says that its XR has composed all that it ever will.
    """
    for wire in wired(found):
        if is_whole and matches_nothing(found, wire, index):
            labels = (wire.selector or {}).get("matchLabels") or {}
            wanted = ", ".join(f"{key}={value}" for key, value in labels.items())
            what = f"no {wire.kind or 'resource'} of its XR" + f" with {wanted}" * bool(wanted)
            remedy = "correct its labels, or drop matchControllerRef if another XR composes that"
            yield f"has {wire}, which matches {what}", remedy
        for reference in wire.references if wire.selector is None else ():
            gone = _likeliest(found, wire, deleted.named(found, wire, reference), by_name=True)
            if gone and not _likeliest(found, wire, index.named(found, wire, reference), True):
                remedy = "keep that, or name another, since a provider selects only once"
                yield (
                    f"has {wire}, which names {name_of(identity(gone[0]))}, and this deletes it",
                    remedy,
                )
    if (config := deleted.provider_config(found)) and not index.provider_config(found):
        message = f"has the ProviderConfig {name_of(identity(config))}, and this deletes it"
        yield message, "keep that, or name another"


def written(found: Object, fields: Collection[tuple[Wire, Object]]) -> Object:
    """The object with what `resolved` gave. Crossplane would undo a write within an array."""
    for wire, each in fields:
        if each and all(isinstance(step, str) for step in wire.path):
            found = _with(found, wire.path, each)
    return found


def _with(value: Any, path: Sequence[str | int], fields: Object) -> Any:
    return value | ({path[0]: _with(value[path[0]], path[1:], fields)} if path else fields)
