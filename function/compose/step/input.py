"""The YTT input. Its CRD, JSON Schema and field reference are generated from these models."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, Self, TypeVar

import durationpy
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_camel

from function.compose.errors import ComposeError
from function.compose.outcome import FindingName
from function.compose.protocol import structs
from function.kube.fieldpath import format_path, parse_path
from function.oci.reference import parse_reference
from function.validation import describe_type, mistakes


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", strict=True, frozen=True, defer_build=True
    )


M = TypeVar("M", bound=Model)


def validate(model: type[M], data: Any) -> M:
    """Raises one error that names every mistake."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        found = mistakes(model, error, format_path)
        text = "; ".join(mistake.text for mistake in found)
        raise ComposeError(text, found[0].text, found[0].location) from None


TTL_PATTERN = r"^(never|0|([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))+)$"


def _field_path(path: str) -> str:
    parse_path(path)
    return path


Name = Annotated[str, Field(min_length=1)]
FieldPath = Annotated[str, AfterValidator(_field_path)]


class FileSystem(Model):
    dir_path: Name = Field(description="A ytt directory in the function's pod.")


class Environment(Model):
    key: Name = Field(
        description="The key in the pipeline's environment that holds a template, "
        "or a map of path to text."
    )


class Oci(Model):
    ref: Name = Field(description="The artifact, by its digest: HOST/REPOSITORY@sha256:DIGEST.")
    path: str = Field(".", description="A folder in the artifact. By default its root.")
    credentials: Name | None = Field(
        None,
        description="The name of the step's credentials for the registry: "
        "a Secret with .dockerconfigjson, or with username and password.",
    )

    @field_validator("ref")
    @classmethod
    def _is_pinned(cls, ref: str) -> str:
        if not (reference := parse_reference(ref)).digest:
            raise ValueError(
                f"{reference} has no digest, and a tag can move; "
                "pin it with: function-ytt pack COMPOSITION"
            )
        return str(reference)

    @field_validator("path")
    @classmethod
    def _stays_inside(cls, path: str) -> str:
        if path.startswith("/") or ".." in path.split("/") or not path.isprintable():
            raise ValueError("give a folder inside the artifact, such as config")
        return path


class Library(Model):
    files: dict[str, str] | None = Field(None, description="The library's files, by path.")
    oci: Oci | None = Field(None, description="The artifact that holds the library.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.files is None) == (self.oci is None):
            raise ValueError("set either files or oci")
        return self


def _folder_or_library(given: Any, _: Any) -> str | Library:
    """pydantic would report a mistake once for each member of the union."""
    if isinstance(given, dict):
        return Library.model_validate(given)
    if not isinstance(given, str):
        raise ValueError(
            f"it must be a string or a map with files or oci, not {describe_type(given)}"
        )
    if not given:
        raise ValueError("it must not be empty")
    return given


class Selection(Model):
    """What the input's requirements have in common with a template's ExtraResources."""

    api_version: Name = Field(description="The objects' API version.")
    kind: Name = Field(description="The objects' kind.")
    match_name: Name | None = Field(None, description="The object's name.")
    match_labels: dict[str, str] | None = Field(
        None, description="Labels that each object has. An empty map matches every object."
    )
    namespace: str | None = Field(
        None, description='Where to look: by default a namespaced XR\'s own namespace; "" for none.'
    )

    @model_validator(mode="after")
    def _has_one_match(self) -> Self:
        choices = {k: f for k, f in type(self).model_fields.items() if k.startswith("match_")}
        given = [key for key in choices if getattr(self, key) is not None]
        if not given:
            raise ValueError("set one of " + ", ".join(str(f.alias) for f in choices.values()))
        if len(given) > 1 and not all("labels" in key for key in given):
            raise ValueError(" and ".join(str(choices[k].alias) for k in given) + " conflict")
        return self


class Requirement(Selection):
    match_name_from: FieldPath | None = Field(
        None, description="The XR's field that holds the object's name. Unset, nothing matches."
    )
    match_labels_from: Any = Field(
        None,
        description="The XR's field that holds a map of labels, or a map of label to the XR's "
        "field that holds its value. They add to matchLabels. Unset, nothing matches.",
        json_schema_extra={"type": ["string", "object"]},
    )
    optional: bool = Field(False, description="Whether no match is allowed. If not, it is Fatal.")

    @field_validator("match_labels_from")
    @classmethod
    def _holds_paths(cls, given: Any) -> Any:
        paths = list(given.values()) if isinstance(given, dict) else [given]
        if not paths or not all(isinstance(path, str) for path in paths):
            raise ValueError("give a field path of the XR, or a map of label to field path")
        for path in paths:
            parse_path(path)
        return given

    @property
    def xr_paths(self) -> list[str]:
        """The XR's fields by which it selects."""
        source = self.match_name_from or self.match_labels_from or {}
        return [source] if isinstance(source, str) else list(source.values())


class ValuesLayer(Model):
    source: Literal["Environment", "Inline", "Composite", "Requirement"] = Field(
        description="Where the values come from."
    )
    inline: dict[str, Any] | None = Field(None, description="Inline: the values.")
    requirement: Name | None = Field(None, description="Requirement: the requirement's key.")
    field_path: FieldPath | None = Field(
        None,
        description="Composite: the XR's field, spec by default. "
        "Requirement: each object's field, a map or YAML text.",
    )
    ignore_undeclared: bool = Field(
        False, description="Whether keys that the schema does not declare are dropped, not Fatal."
    )

    @model_validator(mode="after")
    def _fits_source(self) -> Self:
        needed = {"Inline": ["inline"], "Requirement": ["requirement", "fieldPath"]}
        required = needed.get(self.source, [])
        allowed = ["fieldPath"] if self.source == "Composite" else required
        given = {
            "inline": self.inline,
            "requirement": self.requirement,
            "fieldPath": self.field_path,
        }
        for name, value in given.items():
            if value is None and name in required:
                raise ValueError(f"source {self.source} needs {name}")
            if value is not None and name not in allowed:
                raise ValueError(f"source {self.source} takes no {name}")
        return self


class Checks(Model):
    strict: bool = Field(False, description="Whether a finding is Fatal.")
    schemas: bool = Field(
        False,
        description="Whether to get the kinds' schemas from Crossplane 2.2 or later. "
        "A schema finding is then Fatal.",
    )
    allow: list[FindingName] = Field(
        [], description="The findings that are never reported, by the commands either."
    )


class Input(Model):
    """Composes resources from ytt templates."""

    api_version: Literal["ytt.fn.crossplane.io/v1beta1", "template.fn.crossplane.io/v1beta1"] = (
        Field(description="The second is function-ytt-templating's, and means the same.")
    )
    kind: Literal["YTT"] = Field(description="The input's kind.")
    metadata: dict[str, Any] | None = Field(None, description="Ignored.")
    source: Literal["Inline", "FileSystem", "Environment", "OCI"] = Field(
        description="Where the templates come from."
    )
    inline: str | None = Field(None, description="Inline: one template, inline.yml in errors.")
    file_system: FileSystem | None = Field(None, description="FileSystem: the templates' folder.")
    environment: Environment | None = Field(
        None, description="Environment: where the environment holds the templates."
    )
    oci: Oci | None = Field(None, description="OCI: the artifact that holds the templates.")
    files: dict[str, str] = Field(
        {}, description="More files for any source, by path. On the same path these win."
    )
    libraries: dict[str, Annotated[Name | Library, WrapValidator(_folder_or_library)]] = Field(
        {},
        description="Libraries by name, which templates load as @name. "
        "Each is a folder in the function's pod, or a map with files or oci.",
    )
    requirements: dict[str, Requirement] = Field(
        {}, description="Cluster objects to fetch before the render, by key."
    )
    values: list[ValuesLayer] | None = Field(
        None,
        description="The layers of data.values; the later wins. "
        "By default Environment, then Composite. A Composition's list must place Composite.",
    )
    overlay_desired: bool = Field(
        False, description="Whether overlays also see, edit and remove earlier steps' resources."
    )
    auto_ready: bool = Field(
        False,
        description="Whether resources with no ready annotation get their observed readiness.",
    )
    usages: bool = Field(
        False,
        description="Whether to compose a Usage for each depends-on, which orders deletion.",
    )
    checks: Checks | None = Field(
        None, description="The likely mistakes that the function looks for in a cluster."
    )
    ttl: str | None = Field(
        None,
        description="How long the response holds: a Go duration, or never. By default --ttl.",
        json_schema_extra={"pattern": TTL_PATTERN},
    )

    @field_validator("inline", mode="before")
    @classmethod
    def _is_text(cls, given: Any) -> Any:
        if isinstance(given, dict | list):
            raise ValueError(
                f'it must be a string, not {describe_type(given)}: write "inline: |" with the '
                'template below it and no "template:" key, or its #@ comments are lost'
            )
        return given

    @field_validator("libraries")
    @classmethod
    def _are_library_names(cls, libraries: dict[str, Any]) -> dict[str, Any]:
        for name in libraries:
            if name in ("ytt", "crossplane"):
                raise ValueError(f"@{name} is built in; choose another name")
            if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
                raise ValueError(f'"{name}" must be letters, digits, "_", "-" and "."')
        return libraries

    @field_validator("ttl", mode="before")
    @classmethod
    def _is_duration(cls, given: Any) -> Any:
        if not isinstance(given, str) or not re.fullmatch(TTL_PATTERN, given):
            raise ValueError("give a duration with its unit, such as 90s or 1h30m, or never")
        if given != "never":
            try:
                durationpy.from_str(given)
            except (ValueError, OverflowError):
                raise ValueError("that is too long; write never") from None
        return given

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.source == "Inline" and self.inline is None and not self.files:
            raise ValueError("source Inline needs inline")
        if self.source == "FileSystem" and self.file_system is None:
            raise ValueError("source FileSystem needs fileSystem.dirPath")
        if self.source == "Environment" and self.environment is None:
            raise ValueError("source Environment needs environment.key")
        if self.source == "OCI" and self.oci is None:
            raise ValueError("source OCI needs oci.ref")
        return self

    def ttl_seconds(self, default: float | None) -> float | None:
        if self.ttl is None:
            return default
        return None if self.ttl == "never" else float(durationpy.from_str(self.ttl).total_seconds())


def parse_input(struct: bytes) -> Input:
    if not struct:
        raise ComposeError(
            "the step has no input; give it one with apiVersion: ytt.fn.crossplane.io/v1beta1, "
            "kind: YTT, and source: Inline, FileSystem, Environment or OCI"
        )
    return check_input(structs.decode(struct))


def check_input(data: dict[str, Any]) -> Input:
    given = {key: value for key, value in data.items() if value is not None}
    try:
        return validate(Input, given)
    except ComposeError as error:
        raise ComposeError(f"invalid input: {error}", error.advice, error.field) from None
