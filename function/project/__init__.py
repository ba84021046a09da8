"""A repository's XRDs, Compositions, sample XRs, templates and schemas.

Nothing here runs a template or reaches a registry; `fetching` alone does the latter. A `Project`
reads each thing once, when it is first asked for, so make a new one after files change.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from function.compose.config import Mounts
from function.compose.sources.folder import unmount
from function.errors import Position, Problem, UserError
from function.kube.objects import field, identity
from function.manifests.reader import Manifest
from function.manifests.shapes import written_steps
from function.project import contents, packages, pairing, settings, templates
from function.project.pairing import Pair
from function.schemas import Catalog
from function.wording import some

__all__ = ["Pair", "Project", "find", "require"]


def find(start: Path = Path()) -> Project | None:
    """The project that a file or a folder lies in. Its paths are absolute if `start` is."""
    found = settings.find(start)
    return Project(found) if found else None


def require() -> Project:
    """That of the current folder."""
    if found := find():
        return found
    raise UserError(
        f"there is no project here: no {settings.NAME} of kind Project is in this folder or above"
        " it; `function-ytt init` writes one"
    )


class Project:
    def __init__(self, found: settings.Settings) -> None:
        self.settings = found
        self.file = found.path(settings.NAME)
        self.functions = found.fields.functions or {}
        self.overrides = found.path(found.fields.overrides) if found.fields.overrides else None
        self._mounts = {
            name: str(found.path(folder)) for name, folder in (found.fields.mounts or {}).items()
        }

    @cached_property
    def contents(self) -> contents.Contents:
        return contents.search(self.settings)

    def mounts(self, *compositions: Manifest, given: Mounts = ()) -> dict[str, str]:
        """Those `given`, then the file's, then the folders that lie beside these Compositions."""
        stated = {name: it for name, it in self._mounts.items() if unmount(name, given) == name}
        stated |= dict(given)
        found: dict[str, str] = {}
        for each in compositions:
            for name, folder in templates.nearby(each, stated, self.settings.root).items():
                if not os.path.samefile(found.setdefault(name, folder), folder):
                    raise UserError(
                        f"{name} stands for {folder} here, and for {found[name]} in"
                        " another Composition of this run; give each dirPath a name of its own",
                        each.where(),
                    )
        return found | stated

    def folders(self, composition: Manifest) -> list[templates.Folder]:
        """Where its steps' templates and libraries are."""
        return list(templates.folders(composition, self.mounts(composition)))

    def compositions_of(self, file: Path) -> list[Manifest]:
        """Those that render a template file, or that are written in the file."""
        real = Path(os.path.realpath(file))
        return [each for each, homes in self._homes if any(map(real.is_relative_to, homes))]

    @cached_property
    def _homes(self) -> list[tuple[Manifest, list[str]]]:
        """Each Composition, with the real paths of its file and of its folders."""
        found = []
        for each in self.contents.compositions:
            paths = each.file, *(folder.path for folder in self.folders(each))
            found.append((each, [os.path.realpath(path) for path in paths if path]))
        return found

    @cached_property
    def apis(self) -> pairing.Apis:
        return pairing.Apis(self.xrds, self.compositions)

    @cached_property
    def pairs(self) -> list[Pair]:
        """Each sample with each of the project's own Compositions that it may get."""
        own, found = set(map(id, self.contents.compositions)), []
        for sample in self.contents.samples:
            try:
                found += [pair for pair in self.apis.pairs(sample) if id(pair.composition) in own]
            except UserError:
                continue  # `check` reports it.
        return found

    @cached_property
    def xrds(self) -> list[Manifest]:
        """Its own, and then those of its Configurations."""
        return self.contents.xrds + self._fetched("CompositeResourceDefinition")

    @cached_property
    def compositions(self) -> list[Manifest]:
        """Its own, and then those of its Configurations."""
        return self.contents.compositions + self._fetched("Composition")

    @cached_property
    def schema_paths(self) -> list[Path]:
        """With `xrds`, what a Catalog is made of. It lacks what `require_packages` misses."""
        given = [self.settings.path(name) for name in self.settings.fields.schemas or ()]
        return given + [each.crds for each in self._packages.found.values() if each.crds]

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.schema_paths, self.xrds)

    @cached_property
    def environment(self) -> list[Manifest]:
        """Its EnvironmentConfigs. Of those that several clusters have by one name, the first."""
        found = reversed(self.contents.environment)
        return list({identity(each).name: each for each in found}.values())

    @cached_property
    def function_names(self) -> set[str]:
        """Those that its Compositions' steps call."""
        steps = (step for each in self.compositions for step in written_steps(each))
        return {str(field(step, "functionRef", "name")) for step in steps}

    @cached_property
    def dependencies(self) -> list[packages.Dependency]:
        return packages.declared(self.settings, self.contents.package_files)

    @cached_property
    def problems(self) -> list[Problem]:
        """Its files that do not parse, and its names that are there twice."""
        return [*self.contents.problems, *self._twice.values()]

    @cached_property
    def passed_over(self) -> list[Problem]:
        """What the search could not look into. A step's template may well compose any kind."""
        return [it for it in self.contents.passed_over if not self.compositions_of(Path(it.file))]

    def all_compositions(self) -> list[Manifest]:
        """Its own, for a command that must not miss one, nor take the wrong one of two."""
        if self.problems:
            raise UserError("\n".join(map(str, self.problems)))
        if not self.contents.compositions:
            raise UserError(f"the project of {self.file} has no Composition")
        return self.contents.compositions

    def require_single(self, found: Iterable[Manifest]) -> None:
        """Of two with one name, it is unknown which the cluster would have."""
        for each in found:
            if twice := self._twice.get((each["kind"], identity(each).name)):
                raise UserError(str(twice))

    @cached_property
    def missing_packages(self) -> Problem | None:
        if not (missing := self._packages.missing):
            return None
        names = list(dict.fromkeys(each.package for each in missing))
        place = next((each.where for each in missing if isinstance(each.where, Position)), None)
        return Problem.at(
            place or self.settings.written.where(),
            f"the schemas of {some(names)} are not on this machine at the version that is asked"
            " for; run `function-ytt deps`",
        )

    def require_packages(self) -> None:
        """Without a declared package's schemas, its kinds would pass unchecked."""
        if self.missing_packages:
            raise UserError(str(self.missing_packages))

    @cached_property
    def _twice(self) -> dict[tuple[str, str], Problem]:
        found = {}
        for second, first in pairing.duplicates(self.contents.xrds + self.contents.compositions):
            kind, name = first["kind"], identity(first).name
            found[kind, name] = Problem.at(
                second.where("metadata", "name"),
                f'the {kind} "{name}" is also at {first.where()}, and a cluster holds only one;'
                " rename one, or list its file under exclude in function-ytt.yaml",
            )
        return found

    @cached_property
    def _packages(self) -> packages.Closure:
        wanted = self.dependencies
        return packages.closure(wanted, packages.read_lock(self.settings) if wanted else {})

    def _fetched(self, kind: str) -> list[Manifest]:
        found = self._packages.found.values()
        return [each for package in found for each in package.apis if each["kind"] == kind]
