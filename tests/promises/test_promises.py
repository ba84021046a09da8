"""Holds main to what each release gave its users. A folder here is one release, and never changes.

`example` is the release's Compositions, overrides files and test cases, as users stored them.
`names.txt` is what they could type or import. `artifact` is what `pack --push` made of a folder.
"""

import hashlib
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.cli.authoring import run
from tests.promises import surface


class Release(NamedTuple):
    commit: str
    cases: int
    digest: str

    @property
    def folder(self):
        return Path(__file__).parent / self.commit


RELEASES = [
    Release("53d6df1", 44, "2c04582637055471f0df31d8db48cde0a347c8c1de7197f70db24ecc4f9b26d5"),
    Release("8fcf187", 75, "4aa3801a1d6a77f86a0470cb879c1425d45be5ae8d5309ba8fda32ff2c54caaf"),
]
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.commit)


def test_the_copies_are_as_they_were_released(release):
    digest = hashlib.sha256()
    for path in sorted(path for path in release.folder.rglob("*") if path.is_file()):
        name, content = path.relative_to(release.folder).as_posix(), path.read_bytes()
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    assert digest.hexdigest() == release.digest, "mend the product, and leave these files alone"


@pytest.mark.slow
def test_the_released_cases_pass(release):
    result = run("test", release.folder / "example")
    assert result.stdout.endswith(f"\n{release.cases} passed, 0 failed\n"), result.stdout


def test_the_released_cases_pass_under_the_official_ytt(release, ytt_binary):
    result = run("test", release.folder / "example", "--compare", ytt_binary)
    assert result.stdout.endswith(f"\n{release.cases} passed, 0 failed\n"), result.stdout


def test_every_released_name_still_exists(release):
    released = set((release.folder / "names.txt").read_text().splitlines())
    # The manual never showed this package, which the first list has too.
    shown = {name for name in released if not name.startswith("python function.compose.")}
    assert sorted(shown - surface.names()) == []
