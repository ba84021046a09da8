"""`@ytt:md5` and `@ytt:sha256`."""

import hashlib
from typing import Any

from function.ytt.modules.arguments import Stateless, exported, string


@exported("md5.sum", 1)
def _md5(text: Any) -> str:
    return hashlib.md5(string(text).encode("latin-1"), usedforsecurity=False).hexdigest()


@exported("sha256.sum", 1)
def _sha256(text: Any) -> str:
    return hashlib.sha256(string(text).encode("latin-1")).hexdigest()


MD5 = Stateless("md5", _md5)
SHA256 = Stateless("sha256", _sha256)
