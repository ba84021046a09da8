"""What real programs push to a real registry renders as its folder does, and they read ours."""

import tarfile

import pytest
import yaml

from tests.e2e.programs import FUNCTION_YTT, ROOT, output, program

EXAMPLE = ROOT / "example/pack"
APP = EXAMPLE / "templates/app"
MOUNT = f"--mount=/templates={EXAMPLE}/templates"


def render(composition):
    return output(FUNCTION_YTT, "render", EXAMPLE / "xr.yaml", composition, MOUNT)


@pytest.fixture(scope="module")
def expected():
    return render(EXAMPLE / "composition.yaml")


def render_tag(tagged, path, scratch):
    """Has `pack` pin the tag first."""
    composition = yaml.safe_load((EXAMPLE / "composition.yaml").read_text())
    oci = {"ref": tagged, "path": path}
    composition["spec"]["pipeline"][0]["input"] |= {"source": "OCI", "oci": oci}
    (scratch / "tagged.yaml").write_text(yaml.safe_dump(composition))
    pinned = output(FUNCTION_YTT, "pack", scratch / "tagged.yaml", MOUNT)
    assert output(program("CRANE"), "digest", tagged).strip() in pinned
    (scratch / "pinned.yaml").write_text(pinned)
    return render(scratch / "pinned.yaml")


@pytest.mark.parametrize(
    ("folder", "arguments", "path"),
    [(APP.parent, ["app"], "app"), (APP, ["."], "."), (APP, ["site.yml", "pages"], ".")],
)
def test_what_oras_pushes_is_read(registry, expected, tmp_path, folder, arguments, path):
    tagged = f"{registry}/oras/app:v1"
    output(program("ORAS"), "push", "--plain-http", tagged, *arguments, cwd=folder)
    assert render_tag(tagged, path, tmp_path) == expected


def test_an_images_layers_apply_in_order(registry, expected, tmp_path):
    """A Docker image of gzipped layers is also what imgpkg pushes."""
    with (
        tarfile.open(tmp_path / "1.tar", "w") as first,
        tarfile.open(tmp_path / "2.tar", "w") as second,
    ):
        first.add(APP, "config")
        first.add(APP / "site.yml", "config/twice.yml")
        second.addfile(tarfile.TarInfo("config/.wh.twice.yml"))
    tagged = f"{registry}/image/app:v1"
    output(program("CRANE"), "append", "-f", "1.tar", "-f", "2.tar", "-t", tagged, cwd=tmp_path)
    assert render_tag(tagged, "config", tmp_path) == expected


def test_oras_pulls_what_pack_pushes(registry, expected, tmp_path):
    tagged = f"{registry}/pack/app:v1"
    pushed = output(FUNCTION_YTT, "pack", EXAMPLE / "composition.yaml", MOUNT, "--push", tagged)
    (tmp_path / "pushed.yaml").write_text(pushed)
    assert render(tmp_path / "pushed.yaml") == expected
    output(program("ORAS"), "pull", "--plain-http", tagged, "--output", tmp_path / "pulled")
    assert output("diff", "--recursive", APP, tmp_path / "pulled") == ""
