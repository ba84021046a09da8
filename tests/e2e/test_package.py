"""`make push` embeds the image and pushes the package, and crane pulls it back."""

import json
import os
import platform
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

from tests.e2e.programs import ROOT, output, program, read_yaml

ARCH = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]


@pytest.fixture(scope="module")
def package(registry, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    runtime = dist / f"runtime-{ARCH}.tar"
    runtime.symlink_to(Path(os.environ["IMAGES"], "runtime.tar").resolve())
    reference = f"{registry}/team/function-ytt:v0.1.0"
    # --old-file leaves out the one step that needs Docker.
    settings = [f"DIST={dist}", f"ARCHS={ARCH}", f"PACKAGE={reference}"]
    output("make", "push", f"--old-file={runtime}", *settings, cwd=ROOT)
    return reference


@pytest.fixture(scope="module")
def files(package):
    """The package's paths, and the content of package.yaml."""
    found = {}
    command = [program("CRANE"), "export", package, "-"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as crane,
        tarfile.open(fileobj=crane.stdout, mode="r|") as archive,
    ):
        for member in archive:
            wanted = member.name == "package.yaml"
            found["/" + member.name] = archive.extractfile(member).read() if wanted else None
    assert crane.returncode == 0
    return found


def test_it_declares_both_capabilities(files):
    meta = next(yaml.safe_load_all(files["/package.yaml"]))
    assert (meta["kind"], meta["metadata"]["name"]) == ("Function", "function-ytt")
    assert meta["apiVersion"] == "meta.pkg.crossplane.io/v1beta1"
    assert meta["spec"]["capabilities"] == ["composition", "operation"]


def test_it_holds_the_input_crd_and_nothing_else(files):
    _, crd = filter(None, yaml.safe_load_all(files["/package.yaml"]))
    [source] = (ROOT / "package/input").glob("*.yaml")
    assert crd["metadata"]["name"] == "ytts.ytt.fn.crossplane.io"
    assert crd["spec"] == read_yaml(source)[0]["spec"]


def test_it_starts_the_function_as_uid_2000_with_no_arguments(package, files):
    image = json.loads(output(program("CRANE"), "config", package))
    assert (image["os"], image["architecture"]) == ("linux", ARCH)
    config = image["config"]
    assert config["Entrypoint"] == ["/opt/function-ytt/bin/function-ytt"]
    assert config["Entrypoint"][0] in files
    assert (config["User"], config.get("Cmd")) == ("2000:2000", None)


def test_crossplane_can_find_the_metadata_without_pulling_the_runtime(package):
    layers = json.loads(output(program("CRANE"), "manifest", package))["layers"]
    marks = [layer.get("annotations", {}).get("io.crossplane.xpkg") for layer in layers]
    assert marks == [None] * (len(layers) - 1) + ["base"]
