"""`function-ytt eval`. Each command line in SAME also runs through the official ytt."""

import os
import shlex
import subprocess
import sys

import click
import pytest

from tests.cli.authoring import evaluate

FILES = {
    "app/b.yml": "name: b\n",
    "app/a.yml": "name: #@ 'a' * 2\n",
    "app/a-b.yml": "name: a-b\n",
    "app/a/z.yaml": "name: z\n",
    "app/a/notes.txt": "deep\n",
    "app/.hidden/h.yml": "name: hidden\n",
    "app/empty.yml": "",
    "app/part.lib.yml": "name: part\n",
    "app/text.txt": "sum: (@= str(1 + 1) @)\n",
    "app/data.json": '{"name": "json"}\n',
    "app/_ytt_lib/lib/values.yml": "#@data/values\n---\nk: default\n",
    "app/_ytt_lib/lib/out.yml": '#@ load("@ytt:data", "data")\nk: #@ data.values.k\n',
    "uses-lib.yml": (
        '#@ load("@ytt:library", "library")\n#@ load("@ytt:template", "template")\n'
        '--- #@ template.replace(library.get("lib").eval())\n'
    ),
    "one.yml": "name: one\n",
    "loose.yml": "# plain\na: #@ 1\n",
    "twice.yml": "a: #@ 1\nb: yes\na: 2\n",
    "schema.yml": "#@data/values-schema\n---\n#@schema/validation min=1\nsize: 0\n",
    "values/1.yml": "a: 1\nlist: [1]\n",
    "values/2.txt": "a: 2\n---\nb: {c: 3}\n",
}
STDIN = b"name: stdin\n"
ENVIRON = {"DV_b__c": "1", "DV_a": "[x]", "LIB_k": "env"}
INSPECT = "--data-values-inspect "
SAME = [
    "",
    "-f app",
    "-f one.yml -f app/a -f- -f one.yml",
    "-f=one.yml -o=json",
    "-fone.yml -ojson,yaml -o yaml",
    "-f one.yml -o xml",
    "-f one.yml --nope",
    "-f one.yml extra",
    "-f",
    "-f missing.yml",
    "-f- -f-",
    "-f a=b=one.yml",
    "-f app -f x/y.yml=one.yml -f z.txt=- -f alias=values --files-inspect",
    "-f app --files-inspect -o json",
    "-f twice.yml",
    "-f twice.yml --implicit-map-key-overrides",
    "-f twice.yml --implicit-map-key-overrides -s",
    "-f twice.yml --implicit-map-key-overrides=true -s --strict=false",
    "-f loose.yml",
    "-f loose.yml --ignore-unknown-comments --debug",
    "-f app --file-mark '*.yml:exclude=true'",
    "-f app --file-mark 'a**/*:exclude=true' --files-inspect",
    "-f app --file-mark 'a*/*:exclude=true'",
    "-f app --file-mark a.yml:type=yaml-plain --file-mark data.json:type=yaml-template",
    "-f app --file-mark b.yml:type=data --file-mark part.lib.yml:for-output=true",
    "-f app --file-mark b.yml:path=0.yml --file-mark b.yml:exclusive-for-output=true",
    "-f app --file-mark b.yml:for-output=false",
    "-f app --file-mark b.yml",
    "-f alias.yml=one.yml --file-mark one.yml:exclude=true",
    "-f links",
    "-f links --allow-symlink-destination app,one.yml",
    "-f links --allow-symlink-destination one",
    "-f links/link.yml --dangerous-allow-all-symlink-destinations",
    "-f app --output-files out",
    "-f app --file-mark text.txt:type=text-plain --output-files ./out/ -o json",
    "-f one.yml --dangerous-emptied-output-directory values --output-files out",
    "-f one.yml --dangerous-emptied-output-directory .",
    "-f schema.yml",
    INSPECT,
    INSPECT + "-f schema.yml --dangerous-data-values-disable-validation -o json",
    INSPECT + "-v a=b=c -v=x.y=1,2 --data-value-yaml z=[1] --data-value-file f=one.yml",
    INSPECT + "--data-value-file a=- --data-value-yaml a=1 -v a=2",
    INSPECT + "-v a=flag --data-values-env DV --data-values-file values",
    INSPECT + "--data-values-env-yaml DV --data-values-env DV",
    INSPECT + "--data-values-file - --data-values-file values/2.txt",
    INSPECT + "--data-values-file links/link.yml",
    INSPECT + "--data-value-file a=values",
    INSPECT + "-v a",
    INSPECT + "-v a:b=1",
    INSPECT + "-v @:b=1",
    "-f app -f uses-lib.yml -v @lib:k=flag",
    "-f app -f uses-lib.yml --data-values-env @lib:LIB",
    "-f app -v @lib:k=unused",
    "-f schema.yml --data-values-schema-inspect",
    "-f schema.yml --data-values-schema-inspect -o openapi-v3",
    "-f schema.yml --data-values-schema-inspect -o openapi-v3 -o json",
    "--data-values-schema-inspect -o openapi-v3",
    "-f one.yml -o openapi-v3",
]


def lay_out(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "links").mkdir()
    (folder / "links/link.yml").symlink_to("../one.yml")
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture
def project(tmp_path):
    return lay_out(tmp_path / "ours")


@pytest.mark.parametrize("line", SAME)
def test_flags_do_what_they_do_in_ytt(line, project, tmp_path, ytt_binary):
    args, theirs = shlex.split(line), lay_out(tmp_path / "theirs")
    official = subprocess.run(
        [ytt_binary, *args], cwd=theirs, input=STDIN, env=ENVIRON, capture_output=True
    )
    try:
        ours = 0, evaluate(args, project, STDIN, ENVIRON)
    except click.ClickException as error:
        ours = error.exit_code, b""
    assert ours == (official.returncode, official.stdout), official.stderr
    assert contents(project) == contents(theirs)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-f https://example.org/a.yml", "fetches no URLs"),
        ("-f a.yml=https://example.org/?a=b", "fetches no URLs"),
        ("--data-values-file http://example.org/v.yml", "fetches no URLs"),
        ("-f missing.yml", "missing.yml: No such file"),
        ("-f links", "--allow-symlink-destination"),
        ("-f one.yml -o pos", "yaml, json and openapi-v3"),
        ("-f ../up.yml=one.yml --output-files out", "outside the output folder"),
        ("-f one.yml --dangerous-emptied-output-directory ..", "holds the current folder"),
        ("-f twice.yml", "twice.yml:3"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(line, message, project):
    before = contents(project)
    with pytest.raises(click.ClickException, match=message):
        evaluate(shlex.split(line), project)
    assert contents(project) == before


def test_only_their_owner_can_read_output_files(project):
    evaluate(["-f", "one.yml", "--output-files", "out"], project)
    assert (project / "out/one.yml").read_text() == "name: one\n"
    assert os.stat(project / "out/one.yml").st_mode & 0o077 == 0


def run(*args, stdin, python=()):
    command = [sys.executable, *python, "-m", "function", "eval", *args]
    return subprocess.run(command, input=stdin, capture_output=True, text=True)


def test_the_command_prints_documents_and_loads_nothing_of_the_server():
    done = run("-f-", stdin="#@ print('note')\na: #@ 1 + 1\n", python=["-X", "importtime"])
    assert (done.returncode, done.stdout) == (0, "a: 2\n")
    assert "note" in done.stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "function.ytt" in imported
    assert not imported & {"grpc", "pydantic", "google.protobuf", "ruamel.yaml", "re2"}


def test_the_command_exits_1_with_no_documents_when_a_template_fails():
    done = run("-f-", stdin="a: 1\n---\nb: #@ fail('stop')\n")
    assert (done.returncode, done.stdout) == (1, "")
    assert "stdin.yml:3" in done.stderr
    assert "Traceback" not in done.stderr
