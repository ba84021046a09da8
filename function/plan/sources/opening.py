"""Opens the source that the user named."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from function.manifests.reader import files_in
from function.plan.errors import PlanError
from function.plan.sources import dumps
from function.plan.sources.base import Source, Store
from function.plan.sources.files import Files
from function.plan.sources.saved import Saved


def open_cluster(context: str | None, namespace: str, progress: Callable[[str], None]) -> Source:
    # The client is slow to import, and a plan from files has no use for it.
    from function.plan.sources.client import Client
    from function.plan.sources.cluster import Cluster

    return Cluster(Client(context), bool(namespace), progress)


def open_files(paths: Sequence[Path]) -> Source:
    """One saved plan, or any number of files and folders of objects."""
    store = Store()
    files = [file for path in paths for file in files_in(path)]
    for file in files:
        dump = dumps.read(file)
        for packed in dump.items:
            store.add(packed)
        if dump.header and dump.header["kind"] == dumps.SAVED:
            if len(files) > 1:
                raise PlanError(f"{file} is a saved plan, which is whole; give it to --from alone")
            return Saved(file, dump.header, store)
    origin = ", ".join(map(str, paths))
    if not store.kinds:
        raise PlanError(f"{origin} holds no objects; did the command that wrote it fail?")
    return Files(origin, store)
