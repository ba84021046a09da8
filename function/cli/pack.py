"""`function-ytt pack`: a Composition that brings its templates along."""

from __future__ import annotations

import functools
from itertools import zip_longest
from pathlib import Path

import click

from function import project
from function.cli import flags, outputs
from function.cli.console import notice, say, write
from function.errors import UserError
from function.local import artifacts, runners
from function.manifests.reader import parse, read_text
from function.oci.reference import Reference, parse_reference
from function.oci.registries import Registries
from function.pack import composition
from function.pack.steps import Packer
from function.project.contents import PACKED, searchable


@flags.parsed
def _target(text: str) -> Reference:
    try:
        target = parse_reference(text)
    except ValueError as error:
        raise ValueError(f"expected oci://HOST/REPOSITORY[:TAG]: {error}") from None
    if target.digest:
        raise ValueError("leave out the digest, which follows from the files")
    return target


@click.command("pack", short_help="Put a Composition's templates in it, or in a registry.")
@click.argument("file", metavar="[COMPOSITION]", type=flags.FILE, required=False)
@click.option(
    "--output-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a file for each Composition here. With no COMPOSITION, for all of the project's.",
)
@flags.pairs_flag(
    "--mount", "DIRPATH=FOLDER", "The local folder for a folder or an artifact that a step names."
)
@click.option(
    "--push",
    metavar="oci://HOST/REPO[:TAG]",
    callback=_target,
    help="Push the folders to this repository, and pin their digests.",
)
@click.option(
    "--credentials",
    metavar="NAME",
    help="With --push: the step's credentials with which the function is to fetch them.",
)
@click.option(
    "--check",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Print and push nothing, and exit with status 1 if this file is out of date.",
)
@flags.registries
def command(
    file: Path | None,
    output_dir: Path | None,
    mount: dict[str, str],
    push: Reference | None,
    credentials: str | None,
    check: Path | None,
    registries: Registries,
) -> None:
    """Print COMPOSITION with its folders and libraries inline, ready for kubectl apply.

    Each oci.ref that has a tag is pinned to its digest. Comments and order are kept. Hidden files
    and test cases stay out. Registries are reached with the credentials of `docker login`.
    """
    if credentials and not push:
        raise click.UsageError("--credentials is for what --push pushes")
    if check and output_dir:
        raise click.UsageError("--check compares one file; drop it, or --output-dir")
    if not file and not output_dir:
        raise click.UsageError("give a COMPOSITION, or --output-dir to pack all of a project's")
    shelf = None
    if push:
        from function.pack.shelf import Shelf  # It loads the HTTP library.

        shelf = Shelf(push)
    resolve = functools.cache(functools.partial(artifacts.resolve, registries=registries))
    packer = Packer(runners.mounts(mount, Path()), resolve, shelf, credentials)
    found = project.find() if file else project.require()
    outputs.watch(output_dir)
    if output_dir:
        packed = composition.pack_into(output_dir, file, packer, found)
        files = {path: each.text.encode() for path, each in packed.items()}
        outputs.check(files, PACKED)
    else:
        assert file
        packed = {file: composition.pack(file, composition.in_project(file, packer, found))}
    for warning in (line for each in packed.values() for line in each.warnings):
        notice(f"Warning: {warning}")
    if file and check:
        _check(check, packed[file].text)
        return
    for pushed in shelf.push(registries) if shelf else ():
        say(f"Pushed {pushed}, tagged {pushed.tag}", err=True)
    if not output_dir:
        write("".join(each.text for each in packed.values()))
        return
    outputs.save(files, PACKED)
    for path in files:
        say(f"Wrote {path}")
    for path in sorted(set() if file else set(output_dir.glob("*.yaml")) - set(files)):
        if searchable(path).startswith(PACKED):
            notice(f"{path} is from a Composition that the project no longer has; delete it.")


def _check(path: Path, text: str) -> None:
    advice = "run this command without --check, and save its output there"
    if not path.exists():
        raise UserError(f"{path} does not exist; {advice}")
    found = read_text(path)
    # Without its last line feed, a block scalar that ends the file has another value.
    if found + "\n" == text and parse(found, str(path)) == parse(text, str(path)):
        return
    if found != text:
        pairs = enumerate(zip_longest(found.split("\n"), text.split("\n")), 1)
        line = next(number for number, (old, new) in pairs if old != new)
        raise UserError(f"{path} is out of date from line {line}; {advice}")
