"""The requests that the operator lets this function serve. Any other is Fatal."""

from __future__ import annotations

from function.compose.config import Config
from function.compose.errors import ComposeError
from function.compose.protocol.request import Composite


def check_scope(xr: Composite | None, config: Config) -> None:
    if config.mode == ("operation" if xr else "composition"):
        raise ComposeError(
            f"this function runs with --mode={config.mode}, so it does not serve "
            + ("Compositions" if xr else "Operations")
        )
    if xr and config.target_namespaces:
        namespace = xr.namespace or xr.claim_namespace
        if namespace not in config.target_namespaces:
            where = (
                f'is in the namespace "{namespace}"' if namespace else "has no namespace or claim"
            )
            raise ComposeError(
                f"{xr} {where}, and this function serves only "
                f"--target-namespaces={','.join(config.target_namespaces)}"
            )
