"""A folder that changes at the worst moment of its reading never gives part of a version."""

import os
import shutil

import pytest

from function.compose import ComposeError, Config
from function.compose.sources import folder as folders
from function.compose.sources import walk
from tests.compose.harness import DATA, made, thing
from tests.compose.sources.test_sources import publish, source, write


class ConfigMap:
    """The kubelet's whole update, in its order. The two folders' names are used in turn."""

    def __init__(self, mount):
        self.mount, self.version = mount, 0
        self.update()

    def files(self):
        names = ["a.yml", "b.yml", f"only-{self.version}.yml"]
        return {name: f"version: {self.version}".encode() for name in names}

    def update(self):
        self.version += 1
        publish(self.mount, f"..{self.version % 2}", self.files())
        for name in self.files():
            if not (self.mount / name).is_symlink():
                (self.mount / name).symlink_to(f"..data/{name}")
        (self.mount / f"only-{self.version - 1}.yml").unlink(missing_ok=True)
        shutil.rmtree(self.mount / f"..{(self.version - 1) % 2}", ignore_errors=True)


@pytest.fixture
def stopped_clock(monkeypatch):
    """The coarsest timestamps that a kernel could have."""
    monkeypatch.setattr(walk, "_stamp", lambda status: (status.st_dev, status.st_ino, 0, 0, 0))


@pytest.mark.parametrize("updates", [1, 2])
def test_a_configmap_update_before_any_system_call_loses_no_file(
    tmp_path, monkeypatch, stopped_clock, updates
):
    mount, reader = ConfigMap(tmp_path), folders.Folders(Config())
    countdown = [-1]

    def interrupted(call):
        def wrapper(*arguments, **options):
            countdown[0] -= 1
            for _ in range(updates if countdown[0] == 0 else 0):
                mount.update()
            return call(*arguments, **options)

        return wrapper

    for name in "stat", "lstat", "listdir", "readlink", "open":
        monkeypatch.setattr(os, name, interrupted(getattr(os, name)))
    monkeypatch.setattr(walk, "open", interrupted(open), raising=False)
    for calls in range(1, 1000):
        before, countdown[0] = mount.files(), calls
        assert reader.read(str(tmp_path)).files in (before, mount.files())
        if countdown[0] > 0:
            break
    assert 20 < calls < 999


def test_a_source_and_a_library_in_one_configmap_come_from_one_version(
    embedded, tmp_path, monkeypatch
):
    def version(n):
        template = '#@ load("@lib:n.star", "n")\n' + thing("a", f"pair: #@ [{n}, n]")
        publish(tmp_path, f"..{n}", {"app/a.yml": template, "lib/n.star": f"n = {n}"})

    version(1)
    for name in "app", "lib":
        (tmp_path / name).symlink_to(f"..data/{name}")
    read, updates = folders.Folders.read, [2]

    def read_after_update(self, folder, request):
        if folder.endswith("lib") and updates:
            version(updates.pop())
        return read(self, folder, request)

    monkeypatch.setattr(folders.Folders, "read", read_after_update)
    answer = embedded(**source(tmp_path / "app"), libraries={"lib": str(tmp_path / "lib")})
    assert answer.resources == {"a": made(pair=[2, 2])}


@pytest.mark.parametrize("was_read", [False, True])
def test_a_file_is_not_read_between_its_truncation_and_its_writing(tmp_path, monkeypatch, was_read):
    reader, files = folders.Folders(Config()), {"a.yml": b"a: 1", "b.yml": b"b: 1"}
    write(tmp_path, files)
    if was_read:
        reader.read(str(tmp_path))
    write(tmp_path, {"b.yml": b""})
    writes = [{"b.yml": b"b: 1"}]
    monkeypatch.setattr(folders, "_NEWLY_EMPTY", 60)
    monkeypatch.setattr(folders, "_EMPTIED", 60)
    monkeypatch.setattr(folders.time, "sleep", lambda _: writes and write(tmp_path, writes.pop()))
    assert reader.read(str(tmp_path)).files == files


def test_a_file_that_stays_emptied_is_fatal_at_first_and_then_believed(tmp_path, monkeypatch):
    reader = folders.Folders(Config())
    reader.read(str(write(tmp_path, {"a.yml": b"a: 1", "b.yml": b"b: 1"})))
    write(tmp_path, {"b.yml": b""})
    monkeypatch.setattr(folders, "_PATIENCE", 0)
    monkeypatch.setattr(folders, "_EMPTIED", 60)
    with pytest.raises(ComposeError, match=r"b\.yml was emptied a moment ago"):
        reader.read(str(tmp_path))
    monkeypatch.setattr(folders, "_EMPTIED", 0)
    assert reader.read(str(tmp_path)).files == {"a.yml": b"a: 1", "b.yml": b""}


def test_files_that_are_always_empty_work(embedded, tmp_path):
    template = DATA + thing("a", 'text: #@ data.read("empty.txt")')
    write(tmp_path, {"a.yml": template, "empty.txt": "", "empty.yml": ""})
    assert embedded(**source(tmp_path)).resources == {"a": made(text="")}
    write(tmp_path, {"a.yml": template + "more: 1\n", "empty.yml": ""})
    assert embedded(**source(tmp_path)).resources == {"a": made(text="", more=1)}
