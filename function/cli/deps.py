"""`function-ytt deps`: fetch the schemas of the project's packages, and pin them."""

from __future__ import annotations

import click

from function import project
from function.cli import console, flags
from function.cli.console import notice, say
from function.oci.registries import Registries
from function.project import fetching, packages
from function.wording import count


@click.command("deps", short_help="Fetch the schemas of the project's providers.")
@click.option("--update", is_flag=True, help="Take the newest versions that are allowed.")
@flags.registries
def command(update: bool, registries: Registries) -> None:
    """Fetch the CRDs, XRDs and Compositions of the project's packages into the cache.

    The packages are those of function-ytt.yaml, crossplane-project.yaml, upbound.yaml and
    crossplane.yaml, and those that they depend on. function-ytt.lock pins each by its digest.
    Registries are reached with the credentials of `docker login`.
    """
    found = project.require()
    for problem in packages.unfetched(found.contents.package_files):
        notice(f"{problem}.")
    # A provider can take minutes, which a log in CI must show too.
    with console.progress(is_logged=True) as progress:
        pinned, fetched = fetching.fetch(found, update, registries, progress)
    for pin, package in pinned.items():
        kinds = [each["kind"] for each in package.apis]
        held = {"CRD": package.count_crds(), "Composition": kinds.count("Composition")}
        held["XRD"] = len(kinds) - held["Composition"]
        listed = ", ".join(count(number, noun) for noun, number in held.items() if number)
        verb = "Fetched" if pin in fetched else "Cached "
        say(f"{verb} {pin.package} {pin.version}: {listed or 'no schemas'}")
    if pinned:
        say(f"{found.settings.path(packages.LOCK)} pins {count(len(pinned), 'package')}.")
    else:
        say(f"There is no package to fetch; list providers under packages in {found.file}.")
