"""A folder that changes at the worst moment of its reading never gives part of a version."""

import os
import shutil
import time
from functools import partial

import pytest

from function.compose import Config
from function.compose.sources import folder as folders
from tests.compose.harness import DATA, OVERLAY, XP, made, thing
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
    monkeypatch.setattr(folders, "_stamp", lambda status: (status.st_dev, status.st_ino, 0, 0, 0))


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
    monkeypatch.setattr(folders, "open", interrupted(open), raising=False)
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

    def read_after_update(self, folder):
        if folder.endswith("lib") and updates:
            version(updates.pop())
        return read(self, folder)

    monkeypatch.setattr(folders.Folders, "read", read_after_update)
    answer = embedded(**source(tmp_path / "app"), libraries={"lib": str(tmp_path / "lib")})
    assert answer.resources == {"a": made(pair=[2, 2])}


class Clock:
    """Stands in for `time`. It runs ahead of the real clock by as much as a test has waited."""

    def __init__(self):
        self.ahead = 0

    def sleep(self, seconds):
        pass

    def time(self):
        return time.time() + self.ahead

    def monotonic(self):
        return time.monotonic() + self.ahead


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(folders, "time", clock)
    return clock


FILES = {f"{name}.yml": thing(name, "size: 1") for name in "abc"}
OBSERVED = {name: made(size=1) for name in "abc"}
DOUBLE = OVERLAY + '#@overlay/match by=overlay.all, expects="0+"\n---\nsize: 2'


def server(embedded):
    """A worker that has read nothing yet."""
    return embedded.configured(folder_rest=60)


@pytest.mark.parametrize("is_new_worker", [False, True])
def test_a_folder_that_is_emptied_and_refilled_loses_nothing(embedded, tmp_path, is_new_worker):
    files = FILES | {"z.yml": DOUBLE}
    observed, worker = {name: made(size=2) for name in "abc"}, server(embedded)
    assert worker(**source(write(tmp_path, files)), observed=observed).resources == observed
    steps = [(tmp_path / name).unlink for name in files]
    steps += [partial(write, tmp_path, {n: text}) for n in files for text in ("", files[n])]
    for step in steps:
        step()
        worker = server(embedded) if is_new_worker else worker
        answer = worker(**source(tmp_path), observed=observed)
        if not is_new_worker:
            assert answer.resources == observed
        elif answer.outcome.label != "fatal":
            assert answer.resources.keys() == observed.keys()


@pytest.mark.parametrize(
    "edit", [lambda path: path.unlink(), lambda path: path.write_text("#! Nothing is left.")]
)
def test_a_deletion_goes_through_once_the_folder_is_still(embedded, tmp_path, clock, edit):
    worker, given = server(embedded), source(write(tmp_path, FILES)) | {"ttl": "1h"}
    worker(**given, observed=OBSERVED)
    edit(tmp_path / "c.yml")
    answer = worker(**given, observed=OBSERVED)
    assert answer.resources == OBSERVED and answer.message.meta.ttl.seconds <= 61
    clock.ahead = 60
    answer = worker(**given, observed=OBSERVED)
    assert (sorted(answer.resources), answer.message.meta.ttl.seconds) == (["a", "b"], 3600)


def test_a_file_system_whose_clock_is_ahead_is_believed_too(embedded, tmp_path, clock, monkeypatch):
    monkeypatch.setattr(clock, "time", lambda: 0)
    worker, given = server(embedded), source(write(tmp_path, {"a.yml": thing("a")}))
    assert len(worker(**given, observed=OBSERVED).resources) == 3
    clock.ahead = 60
    assert len(worker(**given, observed=OBSERVED).resources) == 1


def test_an_edit_that_deletes_nothing_shows_at_once(embedded, tmp_path):
    worker = server(embedded)
    worker(**source(write(tmp_path, FILES)), observed=OBSERVED)
    write(tmp_path, {"a.yml": thing("a", "size: 20"), "d.yml": thing("d")})
    expected = OBSERVED | {"a": made(size=20), "d": made()}
    assert worker(**source(tmp_path), observed=OBSERVED).resources == expected


def test_a_later_step_keeps_what_a_restless_folder_lacks(embedded, tmp_path):
    first = server(embedded)(**source(write(tmp_path, {"a.yml": thing("a")})), observed=OBSERVED)
    template = XP + thing("b", "earlier: #@ xp.desired_names()")
    second = embedded(template, observed=OBSERVED, desired=first.resources, context=first.context)
    assert second.resources == {"a": made(), "b": made(earlier=["a"]), "c": made(size=1)}


def test_neither_a_configmap_nor_a_command_waits(embedded, tmp_path):
    publish(tmp_path, "..1", {"a.yml": thing("a")})
    assert list(server(embedded)(**source(tmp_path), observed=OBSERVED).resources) == ["a"]
    folder = write(tmp_path / "plain", FILES)
    embedded(**source(folder))
    write(folder, {"b.yml": "", "c.yml": ""})
    assert list(embedded(**source(folder), observed=OBSERVED).resources) == ["a"]


def test_files_that_are_always_empty_work(embedded, tmp_path):
    template = DATA + thing("a", 'text: #@ data.read("empty.txt")')
    write(tmp_path, {"a.yml": template, "empty.txt": "", "empty.yml": ""})
    assert embedded(**source(tmp_path)).resources == {"a": made(text="")}
    write(tmp_path, {"a.yml": template + "more: 1\n", "empty.yml": ""})
    assert embedded(**source(tmp_path)).resources == {"a": made(text="", more=1)}
