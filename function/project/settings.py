"""The file `function-ytt.yaml`. `make input` writes its JSON Schema from the fields here."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from function.errors import Mistake, Position, UserError
from function.manifests.reader import Manifest, check, parse, read_bytes
from function.oci.reference import is_host, parse_reference
from function.oci.registries import Registries
from function.wording import did_you_mean, is_slip

NAME = "function-ytt.yaml"
API_VERSION = "ytt.fn.crossplane.io/v1beta1"
KIND = "Project"

_KIND = re.compile(rb"""^kind:\s*["']?(\w+)""", re.MULTILINE)


def _package(text: str) -> str:
    reference = parse_reference(text)
    if not (reference.tag or reference.digest):
        raise ValueError(f"give its version too, as in {text}:v1.2.3")
    return text


def _address(text: str) -> str:
    """Whoever can change the file in a pull request must not choose where secrets are sent."""
    if not is_host(text) or not re.search(r":\d+$", text):
        raise ValueError("expected HOST:PORT, such as localhost:9444")
    if not Registries().reaches("http", text):
        raise ValueError(
            "a function gets secrets in plain text, so this file can name only localhost;"
            " give another host with --function"
        )
    return text


class Fields(BaseModel, extra="forbid", strict=True, defer_build=True):
    """A project of function-ytt. Paths are relative to this file."""

    apiVersion: Literal["ytt.fn.crossplane.io/v1beta1"] | None = None
    kind: Literal["Project"] | None = None
    paths: list[str] | None = Field(
        default=None,
        description="The files and folders that hold XRDs, Compositions and sample XRs. By "
        "default, all.",
    )
    exclude: list[str] | None = Field(
        default=None,
        description="What is no part of the project, in patterns like those of .gitignore.",
    )
    mounts: dict[str, str] | None = Field(
        default=None,
        description="For each folder in the function's pod, or artifact, the local folder "
        "that stands in.",
    )
    schemas: list[str] | None = Field(
        default=None,
        description="CRDs, OpenAPI documents and .xpkg files, or folders of them, to check "
        "the resources by.",
    )
    packages: list[Annotated[str, AfterValidator(_package)]] | None = Field(
        default=None,
        description="Providers and Configurations for `deps` to fetch, each as "
        "HOST/REPOSITORY:TAG.",
    )
    functions: dict[str, Annotated[str, AfterValidator(_address)]] | None = Field(
        default=None,
        description="For other Functions, by name, the localhost:PORT at which each runs "
        "with --insecure.",
    )
    overrides: str | None = Field(default=None, description="The operator's overrides file.")


@dataclass(frozen=True)
class Settings:
    root: Path
    fields: Fields
    written: Manifest

    def path(self, name: str) -> Path:
        """A path of the file, as the user would type it in the current folder."""
        path = os.path.normpath(self.root / name)
        return Path(path if self.root.is_absolute() else os.path.relpath(path))


def find(start: Path) -> Settings | None:
    """Those of the nearest file at or above `start`. Their paths are absolute if `start` is."""
    folder = Path(os.path.abspath(start))
    for each in folder, *folder.parents:
        root = each if start.is_absolute() else Path(os.path.relpath(each))
        if (written := document(root)) is not None:
            settings = Settings(root, check(Fields, written), written)
            if mistakes := _missing_paths(settings):
                raise UserError.of(*mistakes)
            return settings
    return None


def blank(root: Path) -> Settings:
    return Settings(root, Fields(), _empty(root / NAME))


def document(root: Path) -> Manifest | None:
    """The fields, unchecked, unless the file is something else, such as a Function's manifest."""
    if not os.path.isfile(file := root / NAME):
        return None
    content = read_bytes(file)
    try:
        documents = parse(content, str(file))
    except UserError:
        if (kind := _KIND.search(content)) and kind[1].decode() != KIND:
            return None
        raise
    first = documents[0] if documents else _empty(file)
    if not isinstance(first, Manifest) or not _is_ours(first):
        return None
    if len(documents) > 1:
        raise UserError(f"expected one YAML document, found {len(documents)}", Position(str(file)))
    return first


def _is_ours(written: Manifest) -> bool:
    if "kind" not in written:
        return not written or any(is_slip(k, name) for k in written for name in Fields.model_fields)
    group = str(written.get("apiVersion", API_VERSION)).partition("/")[0]
    return is_slip(str(written["kind"]), KIND) and is_slip(group, API_VERSION.partition("/")[0])


def _empty(file: Path) -> Manifest:
    written = Manifest()
    written.file, written.line, written.nodes = str(file), 1, {}
    return written


def _missing_paths(settings: Settings) -> list[Mistake]:
    fields = settings.fields
    named: list[tuple[str, tuple[str | int, ...]]] = [
        *((name, ("paths", index)) for index, name in enumerate(fields.paths or ())),
        *((name, ("mounts", key)) for key, name in (fields.mounts or {}).items()),
        *((name, ("schemas", index)) for index, name in enumerate(fields.schemas or ())),
        *([(fields.overrides, ("overrides",))] if fields.overrides is not None else []),
    ]
    mistakes = []
    for name, place in named:
        where, path = settings.written.where(*place), settings.path(name)
        if not os.path.exists(path):
            advice = _suggestion(settings.root, name) or f"; paths are relative to {NAME}"
            mistakes.append(Mistake(f"there is no {name}{advice}", where, advice))
        elif place[0] == "mounts" and not path.is_dir():
            text = f"{name} is not a folder; name the folder of the templates"
            mistakes.append(Mistake(text, where))
    return mistakes


def _suggestion(root: Path, name: str) -> str:
    """For the first part of the path that is missing."""
    known = next((part for part in Path(name).parents if os.path.isdir(root / part)), Path())
    try:
        beside = os.listdir(root / known)
    except OSError:
        return ""
    _, *rest = Path(name).relative_to(known).parts
    choices = (Path(known, each, *rest) for each in beside)
    return did_you_mean(name, [str(each) for each in choices if os.path.exists(root / each)])
