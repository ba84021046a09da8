"""`function-ytt migrate`: a Composition with ytt templates in place of its patches."""

from __future__ import annotations

from pathlib import Path

import click

from function.cli import flags, outputs
from function.cli.console import notice, say, write
from function.manifests.reader import read_objects
from function.migrate import composition


@click.command("migrate", short_help="Turn a Composition's patches into ytt templates.")
@click.argument("file", metavar="COMPOSITION", type=flags.FILE)
@click.option(
    "--xrd",
    type=flags.FILE_OR_FOLDER,
    help="The XRD. A field that it requires, or gives a default, then needs no fallback.",
)
@click.option(
    "--output-dir",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the Composition and a folder of templates there. No file is overwritten.",
)
def command(file: Path, xrd: Path | None, output_dir: Path | None) -> None:
    """Print COMPOSITION with a ytt step for `mode: Resources` and for each step of
    function-patch-and-transform.

    Other steps stay, and every resource keeps its name. What cannot be carried over is an error.
    Compare the result with `function-ytt diff`.
    """
    xrds = read_objects(xrd) if xrd else ()
    migrated = composition.migrate(file, xrds, is_inline=output_dir is None)
    if output_dir is None:
        write(migrated.text)
    else:
        # Templates from an earlier run may have been edited since, and so are sources too.
        texts = {file.name: migrated.text, **migrated.files}
        outputs.create({output_dir / name: text.encode() for name, text in texts.items()})
        for name in texts:
            say(f"Wrote {output_dir / name}", err=True)
        templates = output_dir / composition.TEMPLATES
        say(f"Give the other commands --mount {composition.MOUNT}={templates}", err=True)
    for text in migrated.notices:
        notice(f"Note: {text}.")
