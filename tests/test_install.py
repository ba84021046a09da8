"""The command does the same job when it is installed outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.server.running import Server, request, resources

ROOT = Path(__file__).parent.parent
TEMPLATE = """\
#@ load("@ytt:data", "data")
#@ load("@crossplane:crossplane.star", "xp")
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: #@ xp.annotations("settings")
data:
  subnet: #@ xp.cidr_subnet(data.values.cidr, 8, 3)
"""


def run(*command, cwd):
    # Inside a git hook, GIT_DIR and its like would point git back at the checkout.
    env = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PYTHON"))}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    """Built from the source distribution, so that a file missing from either one shows."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def repository(folder):
    """A repository of the working tree as it is now, less what .gitignore leaves out."""
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "init", "--quiet", "repository", cwd=folder)
    git += ["--git-dir", folder / "repository/.git", "--work-tree", ROOT]
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message=All", cwd=ROOT)
    return f"git+{(folder / 'repository').as_uri()}"


@pytest.fixture(scope="module", params=[wheel, repository])
def prefix(request, tmp_path_factory):
    """A new environment with the distribution in it. It borrows only the dependencies."""
    folder = tmp_path_factory.mktemp("installed")
    prefix = folder / "venv"
    venv.create(prefix, symlinks=True)
    # Python does not read .pth files in a folder added this way, so the checkout stays out.
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    flags = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(prefix / "bin/python", "-m", "pip", "install", *flags, request.param(folder), cwd=folder)
    where = run(
        prefix / "bin/python", "-c", "import function; print(function.__file__)", cwd=folder
    )
    assert Path(where).is_relative_to(prefix)
    return prefix


@pytest.mark.slow
def test_it_serves(prefix, tmp_path):
    with Server("--workers", "1", command=[prefix / "bin/function-ytt"], cwd=tmp_path) as server:
        response = server.call(request(TEMPLATE, spec={"cidr": "10.0.0.0/16"}))
    assert resources(response)["settings"]["data"] == {"subnet": "10.0.3.0/24"}


@pytest.mark.slow
def test_it_passes_the_examples(prefix, tmp_path):
    shutil.copytree(ROOT / "example", tmp_path / "example")
    cases = len(list(tmp_path.rglob("*.test.yaml")))
    printed = run(prefix / "bin/function-ytt", "test", "example", cwd=tmp_path)
    assert printed.splitlines()[-1] == f"{cases} passed, 0 failed"


@pytest.mark.slow
def test_it_starts_a_project_that_passes(prefix, tmp_path):
    run(prefix / "bin/function-ytt", "init", cwd=tmp_path)
    printed = run(prefix / "bin/function-ytt", "check", "--strict", cwd=tmp_path)
    assert printed == "Checked 1 Composition, 1 XRD, 1 sample XR and 1 case: no problems.\n"


def test_the_image_s_pins_satisfy_the_project():
    lock = (ROOT / "requirements.txt").read_text()
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", lock, re.MULTILINE))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for requirement in map(Requirement, project["dependencies"]):
        pin = pins.get(canonicalize_name(requirement.name))
        assert pin and pin in requirement.specifier, f"{requirement}: run `make requirements`"
