"""`@ytt:md5`."""

import hashlib
from typing import Any

from function.ytt.modules.arguments import exported, exports, string


@exported("md5.sum", 1)
def _sum(text: Any) -> str:
    return hashlib.md5(string(text).encode("latin-1"), usedforsecurity=False).hexdigest()


EXPORTS = exports("md5", _sum)
