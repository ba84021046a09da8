"""`function-ytt eval`: the embedded engine behind ytt's own flags and standard output."""

from __future__ import annotations

import os
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import click

from function import memory, ytt
from function.cli import outputs
from function.cli.console import notice, say, write
from function.cli.eval.files import Disk, Input, mark_files, value_layers, write_files
from function.cli.flags import render_memory
from function.errors import UserError
from function.ytt.nodes import Tree
from function.ytt.schema import openapi
from function.ytt.yaml.syntax import YamlError
from function.ytt.yaml.writer import write_json, write_yaml

# Each flag that takes a value can be repeated.
VALUE_FLAGS = [
    ("-f --file", "[ALIAS=]PATH", "A file, a folder, or - for standard input."),
    ("--file-mark", "PATH:KEY=VALUE", "Change a file's path or type, or whether it is output."),
    ("-v --data-value", "KEY=TEXT", "Set a data value to a string."),
    ("--data-value-yaml", "KEY=YAML", "Set a data value to parsed YAML."),
    ("--data-value-file", "KEY=PATH", "Set a data value to a file's content."),
    ("--data-values-file", "PATH", "Set data values from plain YAML."),
    ("--data-values-env", "PREFIX", "Set strings from variables such as PREFIX_a__b."),
    ("--data-values-env-yaml", "PREFIX", "The same, parsed as YAML."),
    ("-o --output", "FORMAT", "yaml or json; also openapi-v3 when inspecting the schema."),
    ("--output-files", "FOLDER", "Write each template's output to a file in this folder."),
    ("--dangerous-emptied-output-directory", "FOLDER", "The same, but delete the folder first."),
    ("--allow-symlink-destination", "PATH", "Follow symbolic links that lead here."),
]
SWITCHES = [
    ("--files-inspect", "Print the files' paths."),
    ("--data-values-inspect", "Print the final data values."),
    ("--data-values-schema-inspect", "Print the schema. Needs -o openapi-v3."),
    ("-s --strict", "Refuse ambiguous YAML scalars."),
    ("--ignore-unknown-comments", "Allow plain # comments in templates."),
    ("--implicit-map-key-overrides", "Let a repeated key replace the earlier one."),
    ("--dangerous-data-values-disable-validation", "Skip the schema's validations."),
    ("--dangerous-allow-all-symlink-destinations", "Follow every symbolic link."),
    ("--debug", "Accepted for ytt's sake. It prints nothing more."),
]
BOOLEANS = {
    **dict.fromkeys(["1", "t", "T", "true", "True", "TRUE"], True),
    **dict.fromkeys(["0", "f", "F", "false", "False", "FALSE"], False),
}


class YttCommand(click.Command):
    """Also takes Go's spellings, `-o=json` and `--strict=false`, and exits 1 on a bad flag."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_value = {name for names, *_ in VALUE_FLAGS for name in names.split()}
        long_names = {name: names.split()[-1] for names, _ in SWITCHES for name in names.split()}
        plain: list[str] = []
        switches: dict[str, bool] = {}
        remaining = iter(args)
        for argument in remaining:
            name, equals, value = argument.partition("=")
            if name in long_names and (not equals or value in BOOLEANS):
                switches[long_names[name]] = BOOLEANS.get(value, True)
            elif name in takes_value and (equals or (value := next(remaining, "\0")) != "\0"):
                plain += [name, value]
            else:
                plain.append(argument)
        try:
            return super().parse_args(ctx, [name for name, on in switches.items() if on] + plain)
        except click.UsageError as error:
            raise UserError(f"{error.format_message()} See --help.") from None


@click.command(
    "eval",
    cls=YttCommand,
    params=[
        *(click.Option(n.split(), metavar=m, help=h, multiple=True) for n, m, h in VALUE_FLAGS),
        *(click.Option(n.split(), help=h, is_flag=True) for n, h in SWITCHES),
    ],
)
@render_memory
def command(**flags: Any) -> None:
    """Render ytt templates, with ytt's flags and ytt's output.

    It runs the engine that the function uses, and fetches no URLs.
    """
    write(_evaluate(SimpleNamespace(**flags)))


def _evaluate(flags: Any) -> bytes:
    flags.output = _formats(flags)
    outputs.watch(_output_folder(flags))
    links = _split_commas(flags.allow_symlink_destination)
    disk = Disk(links, flags.dangerous_allow_all_symlink_destinations)
    try:
        inputs: list[Input] = [each for argument in flags.file for each in disk.read(argument)]
        files = mark_files(inputs, flags.file_mark)
        if flags.files_inspect:
            paths = [f.path for f in files if "_ytt_lib" not in f.path.split("/")[:-1]]
            names = [os.fsencode(path).decode("latin-1") for path in paths]
            return _show(names, flags) if names else b""
        layers = list(value_layers(flags, disk))
        with memory.limited(flags.memory_limit):
            return _render(files, layers, flags)
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}") from None
    except (ytt.Error, YamlError) as error:
        raise UserError(str(error)) from None


def _split_commas(arguments: Iterable[str]) -> list[str]:
    return [part for argument in arguments if argument for part in argument.split(",")]


def _formats(flags: Any) -> list[str]:
    """The formats that `-o` names, checked. The first of yaml and json counts."""
    formats = _split_commas(flags.output)
    for name in formats:
        if name not in ("yaml", "json", "openapi-v3"):
            raise UserError(f"-o {name}: the formats of eval are yaml, json and openapi-v3")
    if ("openapi-v3" in formats) != flags.data_values_schema_inspect and not flags.files_inspect:
        raise UserError("--data-values-schema-inspect and -o openapi-v3 go together: give both")
    return [name for name in formats if name != "openapi-v3"] or ["yaml"]


def _render(files: list[ytt.File], layers: list[ytt.Layer], flags: Any) -> bytes:
    options = ytt.Options(
        strict=flags.strict,
        ignore_unknown_comments=flags.ignore_unknown_comments,
        implicit_map_key_overrides=flags.implicit_map_key_overrides,
        skip_validation=flags.dangerous_data_values_disable_validation,
    )
    program = ytt.compile(files, options)
    if flags.data_values_schema_inspect:
        schema = program.schema()
        return _show(openapi.document(None, False) if schema is None else schema.tree, flags)
    if flags.data_values_inspect:
        values = program.values(layers)
        return b"" if values.is_empty else _show(values.tree, flags)

    result = program.run(layers, print=lambda text: say(text, err=True))
    if folder := _output_folder(flags):
        emptied = any(flags.dangerous_emptied_output_directory[-1:])
        return write_files(result.files, folder, empty_first=emptied)
    if any(map(_is_text_output, files)):
        notice("Text templates are not printed. To get them, use --output-files.")
    return result.json() if flags.output[0] == "json" else result.yaml()


def _output_folder(flags: Any) -> str:
    folders = flags.dangerous_emptied_output_directory[-1:] + flags.output_files[-1:]
    return next(filter(None, folders), "")


def _is_text_output(file: ytt.File) -> bool:
    if file.for_output is False or "_ytt_lib/" in file.path or ".lib." in file.path:
        return False
    return file.type.startswith("text") if file.type else file.path.endswith(".txt")


def _show(tree: Tree, flags: Any) -> bytes:
    """What an inspection prints. ytt prints none that has an output folder."""
    if _output_folder(flags):
        return b""
    return write_json(tree) if flags.output[0] == "json" else write_yaml(tree)
