"""Which Compositions each sample XR or claim would get from Crossplane."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from function.errors import UserError
from function.kube.definitions import Definition
from function.kube.objects import field, group_of, identity
from function.local.claims import composite_of
from function.local.compositions import chosen_name, may_choose
from function.manifests.reader import Manifest
from function.wording import did_you_mean, is_slip, some

Kind = tuple[str, str]
"""A group and a kind."""


class Pair(NamedTuple):
    sample: Manifest
    """An XR or a claim, as it is written."""

    composition: Manifest
    xrd: Manifest | None

    @property
    def xr(self) -> Manifest:
        """A run moves it to the Composition's version, as an API server with no webhook does."""
        xr = as_xr(self.sample, self.xrd) if self.xrd else self.sample
        wanted = field(self.composition, "spec", "compositeTypeRef", "apiVersion")
        has_webhook = field(self.xrd, "spec", "conversion", "strategy") == "Webhook"
        if has_webhook and xr["apiVersion"] != wanted:
            raise UserError(
                f"only a webhook converts this XR to {wanted}; write"
                " it at that version, or exclude its file",
                xr.where("apiVersion"),
            )
        return xr


def as_xr(sample: Manifest, xrd: Manifest) -> Manifest:
    definition = Definition(xrd)
    if sample["apiVersion"].rpartition("/")[2] not in definition.served:
        raise UserError(
            f"the XRD at {xrd.where()} does not serve this version;"
            f" it serves {some(definition.served) or 'none'}",
            sample.where("apiVersion"),
        )
    return sample if sample["kind"] == definition.kind else composite_of(sample, definition.kind)


def kind_of(composition: Manifest) -> Kind:
    wanted = field(composition, "spec", "compositeTypeRef")
    return group_of(field(wanted, "apiVersion")), str(field(wanted, "kind"))


class Apis:
    """XRDs and Compositions, by the kind of their XRs. Of two with one name, the first counts."""

    def __init__(self, xrds: Sequence[Manifest], compositions: Sequence[Manifest]) -> None:
        self._xrds: dict[Kind, Manifest] = {}
        self._claims: dict[Kind, Kind] = {}
        self._compositions: dict[Kind, dict[str, Manifest]] = {}
        for xrd in xrds:
            definition = Definition(xrd)
            kind = definition.group, definition.kind
            self._xrds.setdefault(kind, xrd)
            if claim := definition.spec("claimNames", "kind"):
                self._claims.setdefault((definition.group, str(claim)), kind)
        for composition in compositions:
            named = self._compositions.setdefault(kind_of(composition), {})
            named.setdefault(identity(composition).name, composition)

    def xrd(self, composition: Manifest) -> Manifest | None:
        return self._xrds.get(kind_of(composition))

    def xrd_of(self, sample: Manifest) -> Manifest | None:
        return self._xrds.get(self._kind(sample))

    def of_kind(self, kind: Kind) -> list[Manifest]:
        """Its XRD and its Compositions."""
        xrds = [self._xrds[kind]] if kind in self._xrds else []
        return [*xrds, *self._compositions.get(kind, {}).values()]

    def knows(self, found: Manifest) -> bool:
        kind = self._kind(found)
        return kind in self._xrds or kind in self._compositions

    def meant(self, found: Manifest) -> str | None:
        """The kind that an unknown one is a slip for."""
        group, kind, _, _ = identity(found)
        known = (*self._xrds, *self._claims, *self._compositions)
        slips = (name for each, name in known if each == group and is_slip(kind, name))
        # With no XRD at hand, a Database is more likely the claim of an XDatabase.
        return next((name for name in slips if name[1:] != kind), None)

    def pairs(self, sample: Manifest) -> list[Pair]:
        """Several if Crossplane may pick any of them, and none if the kind has no Composition."""
        kind = self._kind(sample)
        xrd, candidates = self._xrds.get(kind), self._compositions.get(kind, {})
        chosen = _choose(sample, xrd, candidates) if candidates else []
        return [Pair(sample, composition, xrd) for composition in chosen]

    def _kind(self, found: Manifest) -> Kind:
        kind = identity(found)[:2]
        return self._claims.get(kind, kind)


def _choose(xr: Manifest, xrd: Manifest | None, named: dict[str, Manifest]) -> list[Manifest]:
    definition = Definition(xrd) if xrd else None
    chosen = [
        each
        for name, each in named.items()
        if may_choose(xr, definition, name, field(each, "metadata", "labels") or {})
    ]
    if chosen:
        return chosen
    own = ("spec", "crossplane") if field(xr, "spec", "crossplane") else ("spec",)
    if name := chosen_name(xr, definition):
        advice = did_you_mean(name, named) or f"; the project has {some(sorted(named))}"
        raise UserError(
            f"this {xr['kind']} would get the Composition"
            f' "{name}", and none for its kind has that name{advice}',
            xr.where(*own, "compositionRef"),
            advice,
        )
    raise UserError(
        f"no Composition for this kind has these labels;"
        f" compare them with those of {some(sorted(named))}",
        xr.where(*own, "compositionSelector"),
    )


def duplicates(found: Sequence[Manifest]) -> Iterator[tuple[Manifest, Manifest]]:
    """Each object that has an earlier one's kind and name, and that earlier one."""
    firsts: dict[tuple[str, str], Manifest] = {}
    for each in found:
        key = each["kind"], identity(each).name
        if key[1] and firsts.setdefault(key, each) is not each:
            yield each, firsts[key]
