"""`pack --push` puts every folder in one repository, and a mount can name that repository."""

import pytest

from tests.cli.authoring import composition, failure, folder, printed, run, write  # noqa: F401
from tests.pack.packing import project, step  # noqa: F401

REPOSITORY = "localhost:1/team/app"
ONE, TWO = (f"{REPOSITORY}@sha256:{digit * 64}" for digit in "12")
SOURCE = f"source: OCI\noci:\n  ref: {ONE}\n"
WITH_LIBRARY = step(SOURCE + f"libraries:\n  common: {{oci: {{ref: '{TWO}'}}}}\n")
TWO_STEPS = step(SOURCE) + step(f"source: OCI\noci: {{ref: '{TWO}', path: ./}}\n", "second")


@pytest.mark.parametrize("steps", [WITH_LIBRARY, TWO_STEPS], ids=["library", "steps"])
@pytest.mark.parametrize("command", ["pack", "render xr.yaml", "simulate xr.yaml"])
def test_one_folder_does_not_stand_in_for_two_artifacts(steps, command):
    write("composition.yaml", composition(steps))
    result = run(*command.split(), "composition.yaml", "--mount", f"{REPOSITORY}=templates/app")
    assert f"--mount {ONE}=FOLDER" in failure(result)


def test_the_repository_serves_for_the_one_artifact_that_no_mount_names():
    write("composition.yaml", composition(WITH_LIBRARY))
    mounts = "--mount", f"{REPOSITORY}=templates/app", "--mount", f"{TWO}=templates/common"
    rendered = printed(run("render", "xr.yaml", "composition.yaml", *mounts))
    assert rendered[1]["data"] == {"value": "SMALL!"}


def test_the_repository_serves_for_different_folders_of_two_versions():
    library = f"libraries:\n  common: {{oci: {{ref: '{TWO}', path: common}}}}\n"
    write("composition.yaml", composition(step(SOURCE + "  path: app\n" + library)))
    result = run("render", "xr.yaml", "composition.yaml", "--mount", f"{REPOSITORY}=templates")
    assert printed(result)[1]["data"] == {"value": "SMALL!"}
