"""The input of function-patch-and-transform, and `mode: Resources` as such an input."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr, model_validator

from function.errors import Mistake
from function.kube.fieldpath import parse_target
from function.manifests.reader import Manifest

Path = tuple[str | int, ...]
Side = Literal["xr", "resource", "environment"]


class Untranslatable(Exception):
    """The reason alone. Whoever knows the patch makes a `UserError` of it."""


def keys_of(path: str) -> Path:
    try:
        return parse_target(path)
    except ValueError as error:
        raise Untranslatable(str(error)) from None


class _Model(BaseModel):
    """As in Go, a null is a field that is not set. Each part remembers where it was written."""

    model_config = ConfigDict(extra="forbid", strict=True)
    _written: Any = PrivateAttr()

    @model_validator(mode="wrap")
    @classmethod
    def _remember(cls, given: Any, handler: Any) -> Self:
        is_map = isinstance(given, dict)
        made: Self = handler({k: v for k, v in given.items() if v is not None} if is_map else given)
        made._written = given
        return made

    @property
    def written(self) -> Manifest:
        written: Manifest = self._written
        return written

    def called(self, text: str) -> Mistake:
        """What a message about this part begins with."""
        return Mistake(text, self.written.where())


class Math(_Model):
    type: Literal["Multiply", "ClampMin", "ClampMax"]
    multiply: int | None = None
    clampMin: int | None = None
    clampMax: int | None = None


class Pattern(_Model):
    type: Literal["literal", "regexp"]
    literal: str | None = None
    regexp: str | None = None
    result: Any = None


class Match(_Model):
    patterns: list[Pattern] = []
    fallbackValue: Any = None
    fallbackTo: Literal["Value", "Input"] = "Value"


class Regexp(_Model):
    match: str
    group: int = 0


class Join(_Model):
    separator: str = ""


class Replace(_Model):
    search: str
    replace: str = ""


class String(_Model):
    type: Literal["Format", "Convert", "TrimPrefix", "TrimSuffix", "Regexp", "Join", "Replace"]
    fmt: str | None = None
    convert: (
        Literal[
            "ToUpper",
            "ToLower",
            "ToBase64",
            "FromBase64",
            "ToJson",
            "ToSha1",
            "ToSha256",
            "ToSha512",
            "ToAdler32",
        ]
        | None
    ) = None
    trim: str | None = None
    regexp: Regexp | None = None
    join: Join | None = None
    replace: Replace | None = None


class Convert(_Model):
    toType: Literal["string", "int", "int64", "bool", "float64", "object", "array"]
    format: Literal["none", "quantity", "json"] = "none"


class Transform(_Model):
    type: Literal["map", "match", "math", "string", "convert"]
    map: dict[str, Any] | None = None
    match: Match | None = None
    math: Math | None = None
    string: String | None = None
    convert: Convert | None = None


class Variable(_Model):
    fromFieldPath: str


class Format(_Model):
    fmt: str


class Combine(_Model):
    variables: list[Variable]
    strategy: Literal["string"]
    string: Format


class Policy(_Model):
    fromFieldPath: Literal["Optional", "Required"] = "Optional"
    toFieldPath: Literal[
        "Replace",
        "MergeObjects",
        "MergeObjectsAppendArrays",
        "ForceMergeObjects",
        "ForceMergeObjectsAppendArrays",
        "MergeObject",
        "AppendArray",
    ] = "Replace"


class Patch(_Model):
    type: Literal[
        "FromCompositeFieldPath",
        "CombineFromComposite",
        "ToCompositeFieldPath",
        "CombineToComposite",
        "FromEnvironmentFieldPath",
        "CombineFromEnvironment",
        "ToEnvironmentFieldPath",
        "CombineToEnvironment",
        "PatchSet",
    ] = "FromCompositeFieldPath"
    fromFieldPath: str | None = None
    toFieldPath: str | None = None
    combine: Combine | None = None
    patchSetName: str | None = None
    transforms: list[Transform] = []
    policy: Policy | None = None

    @property
    def is_required(self) -> bool:
        return self.policy is not None and self.policy.fromFieldPath == "Required"

    @property
    def is_combine(self) -> bool:
        return self.type.startswith("Combine")

    @property
    def sources(self) -> list[str]:
        if self.is_combine:
            return [each.fromFieldPath for each in self.combine.variables] if self.combine else []
        return [self.fromFieldPath] if self.fromFieldPath else []

    @property
    def target(self) -> str | None:
        return self.toFieldPath or (None if self.is_combine else self.fromFieldPath)

    def direction(self, *, has_resource: bool) -> tuple[Side, Side]:
        """From where and to where. The environment's own patches have only the two other sides."""
        named: Side = "xr" if "Composite" in self.type else "environment"
        other: Side = "resource" if has_resource else "environment" if named == "xr" else "xr"
        return (named, other) if "From" in self.type else (other, named)


class PatchSet(_Model):
    name: str
    patches: list[Patch] = []


class ConnectionDetail(_Model):
    name: str
    type: Literal["FromConnectionSecretKey", "FromFieldPath", "FromValue"]
    fromConnectionSecretKey: str | None = None
    fromFieldPath: str | None = None
    value: str | None = None


class MatchCondition(_Model):
    type: str
    status: str


class ReadinessCheck(_Model):
    type: Literal[
        "MatchString",
        "MatchInteger",
        "NonEmpty",
        "MatchCondition",
        "MatchTrue",
        "MatchFalse",
        "None",
    ]
    fieldPath: str | None = None
    matchString: str | None = None
    matchInteger: int | None = None
    matchCondition: MatchCondition | None = None


class Resource(_Model):
    name: str
    base: dict[str, Any] | None = None
    patches: list[Patch] = []
    connectionDetails: list[ConnectionDetail] = []
    readinessChecks: list[ReadinessCheck] = []


class Environment(_Model):
    patches: list[Patch] = []


class SecretReference(_Model):
    name: str | None = None
    namespace: str | None = None
    patches: list[Patch] = []


class Input(_Model):
    apiVersion: str
    kind: Literal["Resources"]
    metadata: Any = None
    patchSets: list[PatchSet] = []
    environment: Environment | None = None
    resources: list[Resource] = []
    writeConnectionSecretToRef: SecretReference | None = None

    def patches_of(self, resource: Resource) -> Iterator[tuple[Patch, PatchSet | None]]:
        """In the order in which they apply. A reference to no set is given as it is."""
        sets = {each.name: each for each in self.patchSets}
        for patch in resource.patches:
            found = sets.get(patch.patchSetName or "") if patch.type == "PatchSet" else None
            yield from ((each, found) for each in (found.patches if found else [patch]))
