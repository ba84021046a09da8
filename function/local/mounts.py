"""Checks the mounts that put a local folder in an artifact's place.

A mount may name a repository, for whichever version a Composition pins. But `pack --push` puts all
of a Composition's folders in one repository. With the same folder in the place of each, one step
would render another's templates, and its own resources would be left out.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from typing import Any

from function.compose.config import Mounts
from function.compose.sources.oci import mounted
from function.local.errors import ScenarioError
from function.manifests.reader import Manifest, field
from function.oci.reference import Reference, parse_reference


def check_mounts(inputs: Iterable[Manifest], mounts: Mounts) -> None:
    """`inputs` are those of one pipeline's ytt steps."""
    if not mounts:
        return
    firsts: dict[tuple[str, str, str], tuple[Reference, Manifest]] = {}
    by_version = tuple(mount for mount in mounts if _names_a_version(mount[0]))
    for reference, oci in (found for each in inputs for found in _artifacts(each)):
        path = oci.get("path", ".")
        if not mounted(oci["ref"], path, mounts) or mounted(oci["ref"], path, by_version):
            continue
        place = reference.host, reference.repository, posixpath.normpath(path)
        first, other = firsts.setdefault(place, (reference, oci))
        if first != reference:
            raise ScenarioError(
                f"the mount of {reference.host}/{reference.repository} would "
                f"put one folder in the place of both this artifact and the one at "
                f"{other.where('ref')}; name the artifact that the folder is for by its whole ref, "
                f"as in --mount {other['ref']}=FOLDER",
                oci.where("ref"),
            )


def idle_mounts(inputs: Iterable[Manifest], mounts: Mounts) -> list[str]:
    """A line for each mount that matches nothing while an artifact is fetched, as a slip would."""
    refs = [oci["ref"] for each in inputs for _, oci in _artifacts(each)] if mounts else []
    fetched = " and ".join(dict.fromkeys(ref for ref in refs if not mounted(ref, ".", mounts)))
    return [
        f"The mount of {name} matches no artifact, so the registry's {fetched} is used."
        for name, folder in mounts
        if fetched and _parsed(name) and not any(mounted(it, ".", ((name, folder),)) for it in refs)
    ]


def oci_blocks(step_input: Any) -> list[Any]:
    """The `oci` of the source and of each library, as written. A library may have None."""
    libraries = field(step_input, "libraries")
    holders = [step_input] if field(step_input, "source") == "OCI" else []
    holders += libraries.values() if isinstance(libraries, dict) else ()
    return [field(holder, "oci") for holder in holders]


def _artifacts(step_input: Manifest) -> Iterator[tuple[Reference, Manifest]]:
    """The input has yet to be checked, so what is malformed is passed by."""
    for oci in oci_blocks(step_input):
        if (reference := _parsed(field(oci, "ref"))) and isinstance(oci.get("path", "."), str):
            yield reference, oci


def _names_a_version(name: str) -> bool:
    reference = _parsed(name)
    return bool(reference and (reference.tag or reference.digest))


def _parsed(text: object) -> Reference | None:
    try:
        return parse_reference(text) if isinstance(text, str) else None
    except ValueError:
        return None
