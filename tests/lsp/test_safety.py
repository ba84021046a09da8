import random
import shutil
import socket
import subprocess
import sys
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.lsp.client import LINE_END, Editor, Refused, units
from tests.server.running import alive, until

EXAMPLES = Path(__file__).parents[2] / "example"
LOOP = "#@ while True:\n#@   x = 1\n#@ end\n"


def test_an_endless_loop_stops_no_answer_and_yields_to_the_next_edit(editor, files):
    text = files.main.read_text()
    place = editor.type(files.main, text.replace("values.region", "values.‸region", 1) + LOOP)
    assert "region" in [each["label"] for each in editor.ask("completion", files.main, place)]
    assert "Where the site runs" in editor.ask("hover", files.main, place)["contents"]["value"]
    assert files.main not in editor.published
    workers = psutil.Process(editor.process.pid).children()
    editor.type(files.main, text)
    editor.until(lambda: files.main in editor.published)
    assert editor.published[files.main]["version"] == editor.versions[files.main]
    assert psutil.Process(editor.process.pid).children() == workers


@pytest.mark.slow
def test_an_endless_loop_is_reported_at_its_line_even_if_a_status_starts_it(editor, files):
    editor.type(files.main, files.main.read_text() + LOOP.replace("True", "arn"))
    editor.until(lambda: editor.shown(files.main))
    [found] = editor.shown(files.main)
    assert "endless loop" in found["message"]
    assert found["range"]["start"]["line"] in (25, 26)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
@pytest.mark.parametrize("is_plain", [False, True])
def test_a_template_that_eats_memory_is_reported(editor, files, folder, is_plain):
    path = folder.parent / "plain" / "a.yml" if is_plain else files.main
    path.parent.mkdir(exist_ok=True)
    editor.type(path, '#@ x = "a" * 900000000\n---\na: 1\n')
    assert "memory limit" in editor.diagnostics(path)[0]["message"]


@pytest.mark.slow
def test_a_worker_that_dies_is_replaced(editor, files):
    place = editor.type(files.main, "#@ ‸\n" + LOOP + files.main.read_text())
    editor.ask("completion", files.main, place)
    [worker] = psutil.Process(editor.process.pid).children()
    worker.kill()
    assert "ended its process" in editor.diagnostics(files.main)[0]["message"]
    editor.type(files.main)
    assert editor.diagnostics(files.main) == []


@pytest.mark.slow
def test_opening_a_folder_reaches_nothing_and_runs_nothing(files, folder):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        with files.function_ytt.open("a") as settings:
            settings.write(f"functions: {{other: '{address}', function-ytt: '{address}'}}\n")
            settings.write(f"packages: ['{address}/provider:v1.0.0']\n")
        with files.composition.open("a") as composition:
            composition.write("  - {step: other, functionRef: {name: other}}\n")
        (folder / "function").mkdir()
        for name in "function/__init__.py", "yaml.py":
            (folder / name).write_text("open('ran', 'w')")
        fetching = files.composition.read_text().replace("source: FileSystem", "source: OCI")
        fetching = fetching.replace("fileSystem: {dirPath: ", f"oci: {{ref: {address}")
        fetching = fetching.replace("/templates", "/templates@sha256:" + "0" * 64)
        with Editor(folder) as editor:
            editor.type(files.composition)
            assert "kind: ConfigMap" in editor.command("preview", files.composition)
            editor.type(files.composition, fetching)
            [found] = editor.diagnostics(files.composition)
            assert "not on this machine" in found["message"]
            assert found["severity"] == 3
            [worker] = psutil.Process(editor.process.pid).children()
        until(lambda: not alive(worker), "the worker to end")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert not (folder / "ran").exists()


def everything(editor, path, place):
    """The answers to all that can be asked about a place."""
    where, context = {"start": place, "end": place}, {"diagnostics": []}
    names = "completion", "signatureHelp", "hover", "definition", "prepareRename"
    answers = [editor.ask(name, path, place) for name in names]
    return [*answers, editor.ask("codeAction", path, range=where, context=context)]


def test_no_secret_is_shown(editor, files, folder):
    secret = "correct-horse-battery"
    (folder / "site.test.yaml").write_text(
        "apiVersion: test.ytt.fn.crossplane.io/v1beta1\nkind: Case\nxr: examples/shop.yaml\n"
        "composition: composition.yaml\nfunctionCredentials:\n  apiVersion: v1\n  kind: Secret\n"
        f"  metadata: {{name: db, namespace: a}}\n  stringData: {{password: {secret}}}\n"
    )
    given = "    credentials: [{name: db, source: Secret, secretRef: {name: db, namespace: a}}]\n"
    files.composition.write_text(
        files.composition.read_text().replace("    input:", given + "    input:", 1)
    )
    lines = [
        '#@ load("@ytt:base64", "base64")',
        '#@ word = xp.credentials("db")["password"]',
        '#@ more = {word: base64.encode(word), "url": "db://app:" + word, "own": "hunter" + "22"}',
        '#@ more["url"]',
        "---\napiVersion: v1\nkind: Secret\nmetadata:",
        '  annotations: #@ xp.annotations("login")',
        "stringData:",
        '  own: #@ more["own"]\n',
    ]
    text = files.main.read_text() + "\n".join(lines)
    editor.type(files.main, text)
    assert editor.diagnostics(files.main) == []
    said = [editor.command("preview", files.main)]
    for row in 26, 27, 28, 35:
        for column in range(3, len(text.split("\n")[row]), 3):
            said += everything(editor, files.main, {"line": row, "character": column})
    editor.type(files.main, text + "#@ fail(word)\n")
    said += editor.diagnostics(files.main)
    said += everything(editor, files.main, {"line": 27, "character": 4})
    assert "db://app:[redacted]" in str(said)
    for each in secret, b64encode(secret.encode()).decode(), "hunter22":
        assert each not in str(said)


def test_the_server_in_a_cluster_imports_none_of_it():
    code = "import sys, function.cli.main, function.cli.serve, function.server.app"
    code += ", function.server.nursery, function.compose.composer; print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = "function.lsp", "function.ytt.probes", "pygls", "lsprotocol", "cattrs"
    assert "function.ytt.program" in names
    assert [name for name in names if name.startswith(ours)] == []


PIECES = [*"()[]{}\"'.,:=#\t\r\0é🌍\u2028\ufeff\ud800\\", "#@", "#@ ", "(@", "@)", "\n", "\n---\n"]
PIECES += [" end", "def ", "load(", "xp.", '"""', "- ", "|", "&a", "*a", " in ", "  "]


def mangled(text, chance):
    for _ in range(chance.randint(1, 3)):
        code = [at for at in range(len(text)) if text.startswith("#@", at)]
        start = chance.randint(0, len(text))
        if code and chance.random() < 0.6:
            start = chance.choice(code) + chance.randint(0, 40)
        end = start + chance.choice([0, 0, 1, 5, 40, len(text)])
        text = text[:start] + chance.choice(["", chance.choice(PIECES)]) + text[end:]
    return text.replace("\n", "\r\n") if chance.random() < 0.2 else text


@pytest.mark.parametrize("edits", [2, pytest.param(8, marks=pytest.mark.slow)])
def test_mangled_examples_leave_no_request_unanswered(editor, folder, edits):
    chance = random.Random(edits)
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    found = (path for path in sorted(folder.rglob("*.*")) if path.suffix != ".pyc")
    paths = [path for path in found if "#@" in path.read_text() or path.suffix == ".star"]
    assert len(paths) > 30
    for path in paths if edits > 2 else chance.sample(paths, 5):
        for _ in range(edits):
            editor.type(path, text := mangled(path.read_text(), chance))
            lines = LINE_END.split(text)
            code = [row for row, line in enumerate(lines) if "#@" in line] or [0]
            for row in *chance.choices(code, k=3), *chance.choices(range(len(lines) + 2), k=2):
                width = units("".join(lines[row : row + 1]))
                place = {"line": row, "character": chance.randint(0, width + 2)}
                everything(editor, path, place)
            assert "internal error" not in str(editor.diagnostics(path)), text
            editor.ask("documentSymbol", path)
            editor.command("preview", path)
            if chance.random() < 0.1:
                with suppress(Refused):
                    editor.ask("rename", path, place, newName="other")
        editor.close(path)
