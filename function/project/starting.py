"""`init`: the project's file for a repository as it stands, or a first API for an empty one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from function.errors import UserError
from function.kube.objects import field, identity
from function.manifests import writer
from function.manifests.reader import Manifest, parse, read_bytes
from function.project import Project, pairing, settings, templates
from function.project.contents import Contents, is_template, searchable
from function.schemas.index import index

_STARTER = Path(__file__).with_name("starter")
_IGNORE = f"give `crossplane xpkg build` --ignore={settings.NAME}."
_CRD = re.compile(rb"^kind: *CustomResourceDefinition\b", re.MULTILINE)
_INSTALLS = re.compile(rb"^kind: *(?:Provider|Configuration)\s*$", re.MULTILINE)
_PACKAGE = re.compile(rb"""^ +package: *["']?([\w.-]+[.:][\w./:-]+:v[\w.-]+)""", re.MULTILINE)


def start(root: Path) -> tuple[dict[Path, bytes], list[str]]:
    """The files to write, the project's last, and notices. `root` is a relative path."""
    files: dict[Path, bytes] = {}
    notices: list[str] = []
    project = Project(settings.blank(root))
    contents = project.contents if root.is_dir() else Contents()
    fields: dict[str, Any] = {"apiVersion": settings.API_VERSION, "kind": settings.KIND}
    # `crossplane xpkg build` refuses any YAML below this file that is not the package's, or blank.
    is_package = (root / "crossplane.yaml") in contents.package_files
    if contents.files == contents.package_files and not is_package:
        for file in sorted(_STARTER.rglob("*.y*ml")):
            files[root / file.relative_to(_STARTER)] = file.read_bytes()
        fields["mounts"] = {"/templates": "templates"}
    else:
        left_out = _copies(contents, notices)
        kept = [each for each in contents.compositions if Path(each.file) not in left_out]
        mounts = _mounts(project, kept, notices)
        found = {
            "exclude": [_pattern(os.path.relpath(file, root)) for file in left_out],
            "mounts": {name: os.path.relpath(path, root) for name, path in mounts.items()},
            "schemas": [os.path.relpath(path, root) for path in _schemas(contents, root)],
        }
        fields |= {name: value for name, value in found.items() if value}
    text = writer.dump(fields, sort=False, fold=False)
    if is_package and len(fields) == 2:
        text = f"# A project of function-ytt. If you set a field here, {_IGNORE}\n"
    elif is_package:
        notices.append(f"This folder is a package, so {_IGNORE}")
    if not (root.is_dir() and project.dependencies):
        text += "# Providers and Configurations whose schemas `function-ytt deps` is to fetch:\n"
        listed = _installed(contents) or ["registry.example.org/providers/aws-s3:v2.1.0"]
        text += "# packages:\n" + "".join(f"# - {each}\n" for each in listed)
    return files | {root / settings.NAME: text.encode()}, notices


def _copies(contents: Contents, notices: list[str]) -> list[Path]:
    """The files to exclude, so that no name is there twice. A source wins over its packed copy."""

    def rank(each: Manifest) -> tuple[bool, bool, int, int]:
        is_patch = not any(field(each, "spec", name) for name in ("compositeTypeRef", "versions"))
        has_folder = any(folder.is_folder for folder in templates.folders(each, {}))
        return is_patch, not has_folder, len(Path(each.file).parts), len(each.file)

    left_out: list[Path] = []
    for found in contents.xrds, contents.compositions:
        for copy, first in pairing.duplicates(sorted(found, key=rank)):
            if copy.file != first.file and Path(copy.file) not in left_out:
                left_out.append(Path(copy.file))
                notices.append(
                    f'Excluded {copy.file}: the {copy["kind"]} "{identity(copy).name}" is also in'
                    f" {first.file}."
                )
    if left_out:
        notices.append("If these are for another cluster, give them a project of their own.")
    return sorted(left_out)


def _pattern(path: str) -> str:
    return "/" + re.sub(r"([\\*?\[])", r"\\\1", path)


def _mounts(project: Project, compositions: list[Manifest], notices: list[str]) -> dict[str, Path]:
    """As the cases have them, or else the one folder whose path ends most like the pod's."""
    used = [folder for each in compositions for folder in project.folders(each)]
    # That this machine has a /lib says nothing of the pod's.
    lost = [each for each in used if not each.path or each.path.is_absolute()]
    beside = {folder.named for folder in used if folder not in lost}
    wanted = {folder.named: folder for folder in lost if folder.is_folder}
    in_cases = list(_mounts_of_cases(project.contents)) if wanted else []
    sources = (file for file in project.contents.files if wanted and b"#@" in searchable(file))
    local = {folder for file in sources for folder in file.parents}
    local -= {folder for each in compositions for folder in Path(each.file).parents}
    mounts = {}
    for name, folder in wanted.items():
        parts = Path(name).parts
        ends = ({each for each in local if each.parts[-n:] == parts[-n:]} for n in (3, 2, 1))
        given = {path for each, path in in_cases if each == name}
        choices = given or next(filter(None, ends), set())
        if len(choices) == 1 and name not in beside:
            mounts[name] = choices.pop()
        else:
            notices.append(
                f"{folder.step.where('input')}: cannot tell which folder here is {name}; name it"
                f" under mounts in {settings.NAME}."
            )
    return mounts


def _mounts_of_cases(contents: Contents) -> Iterator[tuple[str, Path]]:
    for case in contents.cases:
        with suppress(UserError):
            mounts = field(next(iter(parse(read_bytes(case), str(case))), None), "mounts")
            for name, folder in mounts.items() if isinstance(mounts, dict) else ():
                if os.path.isdir(path := os.path.normpath(case.parent / str(folder))):
                    yield name, Path(path)


def _schemas(contents: Contents, root: Path) -> list[Path]:
    """The files of CRDs, or their folder if it holds nothing else."""
    crds = {file for file in contents.files if _has_crds(file)}
    mixed = {folder for file in contents.files if file not in crds for folder in file.parents}
    mixed.add(root)
    return sorted({file if file.parent in mixed else file.parent for file in crds})


def _has_crds(file: Path) -> bool:
    with suppress(UserError):
        text = searchable(file)
        return bool(_CRD.search(text) and not is_template(text) and index(file))
    return False


def _installed(contents: Contents) -> list[str]:
    """The packages that the repository's manifests install, though perhaps not all for its APIs."""
    texts = (text for text in map(searchable, contents.files) if _INSTALLS.search(text))
    return sorted({name.decode() for text in texts for name in _PACKAGE.findall(text)})
