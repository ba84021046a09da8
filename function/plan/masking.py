"""Replaces secrets by digests, for a saved plan.

    Secret      password: hunter2                  password: digest-5f1c…
    ConfigMap   url: db://app:hunter2@db           url: db://app:digest-5f1c…@db
    Deployment  checksum: f52fbd32… (its SHA-256)  checksum: hidden-90ab…
    Database    users: {hunter2: admin}            users: {digest-5f1c…: admin}
    Queue       token: abc (from who knows where)  token: unknown-77e0…

A digest is an HMAC under a random key that is never written, so nobody can try a guess against it.
Equal values have equal digests within one file. A template that copies a secret therefore copies
its digest, and the copy can still be compared. What is `hidden-` cannot.
"""

from __future__ import annotations

import hashlib
import hmac
import json
import re
import secrets
from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any

from function.compose.observed import marks
from function.kube import stored
from function.kube.objects import Object, field
from function.local.cluster import has_machinery

Leaf = tuple[str, str | float]
"""A string or a number, after the key that it is under."""

# A shorter value, such as a port, is looked for only as a whole word.
_LONG = 6
# A secret that happens to be "True" or "Ready" must not change what an object is, or its readiness.
_NEVER_SECRET = ("apiVersion", "kind", "type", "status", "phase")
_NEVER_SECRET_PREFIXES = ("crossplane.io/", marks.PREFIX)
_NEVER_SECRET_KEYS = {*_NEVER_SECRET, "metadata", "spec", "data", "conditions", "name", "namespace"}
_DIGEST = re.compile(r"digest-[0-9a-f]{24}")
_MASKED = re.compile(r"(?:digest|hidden)-[0-9a-f]{24}", re.IGNORECASE)
_UNKNOWN = re.compile(r"unknown-[0-9a-f]{24}")
# What gives JSON, YAML or a file of variables its shape, or else one letter or digit.
_SHAPE = re.compile(
    r"""("[^"]*"\s*:|^\s*[\w.-]+(?::\s|=\w)|\\u....|\\.|\b(?:true|false|null)\b)|[0-9A-Za-z]""",
    re.MULTILINE,
)

# These hold an earlier copy of the whole object, with secrets that are known no more.
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_COPIES = (LAST_APPLIED, "kapp.k14s.io/original")


class Digests:
    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)

    def of(self, value: bytes, prefix: str = "digest") -> str:
        """Templates test for an empty value, so it stays empty."""
        text = value.decode("latin-1")
        if not text or _MASKED.fullmatch(text):
            return text
        return f"{prefix}-{hmac.digest(self._key, prefix.encode() + value, 'sha256').hex()[:24]}"


class Lookalikes(Digests):
    """For a template that parses a secret, and so fails on its digest. They are never shown."""

    def of(self, value: bytes, prefix: str = "digest") -> str:
        def other(found: re.Match[str]) -> str:
            if found[1]:
                return found[1]
            sort = next(it for it in (digits, ascii_lowercase, ascii_uppercase) if found[0] in it)
            return secrets.choice(sort[1:].replace(found[0], ""))

        return _SHAPE.sub(other, value.decode(errors="replace"))


class Mask:
    """Masks the data of every Secret within an object, and what an XR's templates copied there.

    `copied` are the values to look for in other text. `derived` has what the templates render from
    digests in place of each string that they render from the real values. `keys` are the maps' keys
    that come from a secret, and are no copy of one. `doubted` are values that may come from one.
    """

    def __init__(
        self,
        digests: Digests,
        copied: Iterable[bytes] = (),
        derived: Mapping[Leaf, Any] | None = None,
        keys: Collection[str] = (),
        doubted: Collection[Leaf] = (),
    ) -> None:
        self.digests = digests
        self._derived = derived or {}
        self._keys = {key: self._hidden(key) for key in keys}
        self._doubted = doubted
        self._forms = {text: self._unknown(text) for _, text in doubted if isinstance(text, str)}
        for value in copied:
            self._forms |= {each: digests.of(each.encode(), "hidden") for each in checksums(value)}
            self._forms[b64encode(value).decode()] = _encoded(digests.of(value))
            self._forms[value.decode(errors="replace")] = digests.of(value)
        patterns = map(_pattern, sorted(filter(None, self._forms), key=len, reverse=True))
        self._pattern = re.compile("|".join([_MASKED.pattern, _UNKNOWN.pattern, *patterns]))
        self._is_idle = not (self._forms or self._derived or self._keys or doubted)

    def object(self, found: Object) -> Object:
        """What Crossplane finds the object by stays as it is."""
        masked: Object = self._value("", found | {"metadata": None})
        metadata = dict(found.get("metadata") or {})
        for part in metadata.keys() & {"annotations", "labels"}:
            metadata[part] = self._value(part, metadata[part])
        metadata = self._with_owners(metadata)
        if has_machinery(found) and (last := field(found, "metadata", "annotations", LAST_APPLIED)):
            with suppress(ValueError):  # Its keys tell what the next `kubectl apply` removes.
                metadata["annotations"][LAST_APPLIED] = json.dumps(_keys_only(json.loads(last)))
        if stored.is_secret(found) and isinstance(notes := metadata.get("annotations"), dict):
            own = Mask(self.digests, secret_values(found))
            metadata["annotations"] = {key: own._value(key, note) for key, note in notes.items()}
        return masked | {
            "apiVersion": found["apiVersion"],
            "kind": found["kind"],
            "metadata": metadata,
        }

    def xr(self, found: Object) -> Object:
        """Templates write only an XR's status. The rest is their input."""
        masked = Mask(self.digests).object(found)
        masked["metadata"] = self._with_owners(masked["metadata"], only="f:status")
        return (
            masked | {"status": self._value("", found["status"])} if "status" in found else masked
        )

    def key(self, name: str) -> str:
        if self._is_idle or name in _NEVER_SECRET_KEYS or name.startswith(_NEVER_SECRET_PREFIXES):
            return name
        if name not in self._keys:
            self._keys[name] = self._text("", name)
        return self._keys[name]

    def _with_owners(self, metadata: Object, only: str = "") -> Object:
        """`managedFields` repeats each map's keys, and the values that name an array's items."""
        if self._is_idle or not (entries := metadata.get("managedFields")):
            return metadata
        masked = []
        for entry in entries:
            fields = dict(entry.get("fieldsV1") or {})
            for name in fields.keys() & {only} if only else fields:
                fields[name] = self._field_set(name[2:], fields[name])
            masked.append(entry | {"fieldsV1": fields})
        return metadata | {"managedFields": masked}

    def _field_set(self, key: str, fields: Object) -> Object:
        masked = {}
        for name, below in fields.items():
            prefix, rest = name[:2], name[2:]
            if prefix == "f:" and rest != "ownerReferences":
                masked[prefix + self.key(rest)] = self._field_set(rest, below)
            elif prefix in ("k:", "v:") and key != "finalizers":
                item = json.dumps(self._value(key, json.loads(rest)), separators=(",", ":"))
                masked[prefix + item] = self._field_set(key, below)
            else:
                masked[name] = below
        return masked

    def _value(self, key: str, value: Any) -> Any:
        if isinstance(value, str):
            return value if self._is_idle else self._text(key, value)
        if isinstance(value, list):
            return [self._value(key, item) for item in value]
        if not isinstance(value, dict):
            if is_leaf(value) and (key, value) in self._derived:
                return self._hidden(str(value))
            return self._unknown(str(value)) if (key, value) in self._doubted else value
        is_secret = stored.is_secret(value)
        return {
            self.key(name): self._data(item, name == "data")
            if is_secret and name in ("data", "stringData") and isinstance(item, dict)
            else self._value(name, item)
            for name, item in value.items()
            if name not in _COPIES
        }

    def _text(self, key: str, text: str) -> str:
        if is_never_secret(key, text):
            return text
        masked = self._pattern.sub(lambda found: self._forms.get(found[0], found[0]), text)
        if masked == text and self._is_encoded(text):
            masked = self._hidden(text)
        return self._unless_derived(key, text, masked)

    def _is_encoded(self, text: str) -> bool:
        """Whether it is base64 of something with a secret in it, such as `user:password`."""
        found = self._pattern.findall(_decoded(text).decode(errors="replace"))
        return any(each in self._forms for each in found)

    def _data(self, data: Object, is_base64: bool) -> Object:
        masked = {}
        for key, value in data.items():
            text = "" if value is None else str(value)
            digest = self.digests.of(_decoded(text) if is_base64 else text.encode())
            digest = _encoded(digest) if is_base64 else digest
            masked[self.key(key)] = self._unless_derived(key, text, digest, is_base64)
        return masked

    def _unless_derived(self, key: str, text: str, masked: str, is_base64: bool = False) -> str:
        rendered = self._derived.get((key, text), masked)
        if rendered == masked or is_digest(rendered):
            return str(rendered)
        return _encoded(self._hidden(text)) if is_base64 else self._hidden(text)

    def _hidden(self, text: str) -> str:
        return self.digests.of(text.encode(errors="replace"), "hidden")

    def _unknown(self, text: str) -> str:
        return self.digests.of(text.encode(errors="replace"), "unknown")


def _keys_only(value: Any) -> Any:
    return {key: _keys_only(item) for key, item in value.items()} if isinstance(value, dict) else 0


def is_never_secret(key: str, value: Any) -> bool:
    if key in _COPIES or key.startswith(_NEVER_SECRET_PREFIXES):
        return True
    return key in _NEVER_SECRET and isinstance(value, str)


def is_leaf(value: Any) -> bool:
    """True, false and "" say too little to give a secret away."""
    return value != "" and type(value) in (str, int, float)


def text_of(value: Any) -> str:
    """Every number in a request is a double."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def occurs(value: Any, text: str) -> bool:
    form = text_of(value)
    return form in text and (len(form) >= _LONG or bool(re.search(_pattern(form), text)))


def _pattern(form: str) -> str:
    """A short one must be a whole word. A search is far quicker if the text comes first."""
    text = re.escape(form)
    return text if len(form) >= _LONG else rf"{text}(?<![^\W_]{text})(?![^\W_])"


def derived(real: Any, masked: Any, stale: Any, key: str = "") -> Iterator[tuple[Leaf, Any]]:
    """The leaves of one render that another, from masked secrets, does not have in their place.

    What `stale`, the object in the cluster, has in such a place was made from an earlier secret.
    """
    if real == masked:
        return
    if isinstance(real, dict):
        if stored.is_secret(real) and stored.is_secret(masked):
            yield from derived(real.get("stringData"), masked.get("stringData"), None)
            real, masked = stored.with_string_data(real), stored.with_string_data(masked)
            stale = None
        for name, item in real.items():
            yield from derived(item, field(masked, name), field(stale, name), name)
    elif isinstance(real, list):
        for index, item in enumerate(real):
            yield from derived(item, _item(masked, index, item), _item(stale, index, item), key)
    elif is_leaf(real):
        yield (key, real), masked
        if is_leaf(stale) and stale != real:
            yield (key, stale), None


def other_keys(real: Any, masked: Any, stale: Any) -> Iterator[tuple[Object, Object, Object]]:
    """The maps of one render that have other keys in the second, each with its counterparts."""
    if real == masked:
        return
    if isinstance(real, dict):
        real, masked, stale = (_as_stored(each) for each in (real, masked, stale))
        if real.keys() - masked.keys():
            yield real, masked, stale
        for name, item in real.items():
            yield from other_keys(item, masked.get(name), stale.get(name))
    elif isinstance(real, list):
        for index, item in enumerate(real):
            yield from other_keys(item, _item(masked, index, item), _item(stale, index, item))


def _as_stored(value: Any) -> Object:
    if stored.is_secret(value):
        return stored.with_string_data(value)
    return value if isinstance(value, dict) else {}


def _item(items: Any, index: int, like: Any) -> Any:
    """The one with the same name, since a webhook or the edit may have moved it."""
    if not isinstance(items, list):
        return None
    named = [each for each in items if field(like, "name") and field(each, "name") == like["name"]]
    return next(iter(named or items[index:]), None)


def checksums(value: bytes) -> list[str]:
    """ytt's two hashes, by which an earlier template may have given the value away."""
    return [
        hashlib.new(name, value, usedforsecurity=False).hexdigest() for name in ("sha256", "md5")
    ]


def secret_values(value: Any) -> Iterator[bytes]:
    """Those of every Secret in it, also of one that another object wraps."""
    if isinstance(value, list):
        for item in value:
            yield from secret_values(item)
    elif stored.is_secret(value):
        for name in "data", "stringData":
            data = value.get(name)
            for text in map(str, data.values()) if isinstance(data, dict) else ():
                yield _decoded(text) if name == "data" else text.encode(errors="replace")
    elif isinstance(value, dict):
        for key, item in value.items():
            if key != "managedFields" and isinstance(item, dict | list):
                yield from secret_values(item)


def leaves(value: Any, key: str = "") -> Iterator[Leaf]:
    if is_leaf(value):
        yield key, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from leaves(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, key)


def texts(value: Any) -> Iterator[str]:
    """Its strings, its numbers and its keys."""
    yield from (text_of(leaf) for _, leaf in leaves(value))
    yield from keys(value)


def keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from keys(item)


def is_digest(value: Any) -> bool:
    """Whether it is one digest and no more, plain or in base64."""
    return isinstance(value, str) and any(map(_DIGEST.fullmatch, _readings(value)))


def differ_surely(one: Any, other: Any) -> bool:
    """Of two unequal values with something masked in them: whether the real ones differ too."""
    if isinstance(one, list) and isinstance(other, list):
        return len(one) != len(other)
    return is_digest(one) and is_digest(other)


def is_masked(value: Any) -> bool:
    found = (leaf for _, leaf in leaves(value) if isinstance(leaf, str))
    return any(_MASKED.search(reading) for text in found for reading in _readings(text))


def is_unknown(value: Any) -> bool:
    return any(map(_UNKNOWN.search, texts(value)))


def _readings(text: str) -> tuple[str, str]:
    return text, _decoded(text).decode("latin-1")


def _decoded(text: str) -> bytes:
    try:
        return b64decode("".join(text.split()), validate=True)
    except ValueError:
        return text.encode(errors="replace")


def _encoded(text: str) -> str:
    return b64encode(text.encode()).decode()
