"""The fields that a plan relies on, beyond those of `manifests.shapes`."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel, ValidationError, field_validator

from function.errors import UserError
from function.kube import stored
from function.kube.fieldpath import format_path
from function.kube.fieldsets import is_entry
from function.kube.objects import Object, identity
from function.manifests.shapes import Metadata
from function.validation import mistakes


class _Manager(BaseModel, defer_build=True):
    fieldsV1: dict[str, Any] | None = None

    @field_validator("fieldsV1")
    @classmethod
    def _holds_only_maps(cls, fields: dict[str, Any] | None) -> dict[str, Any] | None:
        if not is_entry({"fieldsV1": fields}):
            raise ValueError(
                'each field in it must be a map, such as {}; "k:" must be followed by a JSON'
                ' object, and "v:" by JSON'
            )
        return fields


class _Metadata(Metadata):
    name: str
    managedFields: list[_Manager] | None = None


class Stored(BaseModel, defer_build=True):
    apiVersion: str
    kind: str
    metadata: _Metadata


class _Secret(Stored):
    data: dict[str, str | None] | None = None
    stringData: dict[str, str] | None = None


def of(found: Any) -> type[Stored]:
    return _Secret if stored.is_secret(found) else Stored


class _Name(BaseModel, defer_build=True):
    name: str = ""
    namespace: str = ""


class _Reference(_Name):
    apiVersion: str
    kind: str


class _Selector(BaseModel, defer_build=True):
    matchLabels: dict[str, str] | None = None


class _Machinery(BaseModel, defer_build=True):
    compositionRef: _Name | None = None
    compositionSelector: _Selector | None = None
    compositionRevisionRef: _Name | None = None
    compositionRevisionSelector: _Selector | None = None
    resourceRefs: list[_Reference] | None = None


class _Spec(_Machinery):
    crossplane: _Machinery | None = None
    claimRef: _Name | None = None


class _XR(BaseModel, defer_build=True):
    spec: _Spec | None = None
    status: dict[str, Any] | None = None


def check_xr(xr: Object, where: str) -> None:
    try:
        _XR.model_validate(xr)
    except ValidationError as error:
        texts = "; ".join(text for _, text, _ in mistakes(_XR, error, format_path))
        raise UserError(f"{where}: the {xr['kind']} {identity(xr).name}: {texts}") from None
