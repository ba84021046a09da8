"""`@ytt:sha256`."""

import hashlib
from typing import Any

from function.ytt.modules.arguments import exported, exports, string


@exported("sha256.sum", 1)
def _sum(text: Any) -> str:
    return hashlib.sha256(string(text).encode("latin-1")).hexdigest()


EXPORTS = exports("sha256", _sum)
