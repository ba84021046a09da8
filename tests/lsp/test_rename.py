import pytest
import yaml

from tests.cli.authoring import run
from tests.lsp.client import CURSOR, Refused
from tests.marks import every_fourth


def rename(editor, path, at, name, text=None):
    text = text or path.read_bytes().decode()
    assert at.replace(CURSOR, "") in text
    place = editor.type(path, text.replace(at.replace(CURSOR, ""), at, 1))
    editor.apply(editor.ask("rename", path, place, newName=name))


def test_a_renamed_resource_keeps_its_object(editor, files, folder, monkeypatch):
    monkeypatch.chdir(folder)
    before = run("simulate", files.shop, "--yaml").stdout
    (observed := folder / "observed.txt").write_text(before)

    rename(editor, files.main, 'observed("buc‸ket"', "store")
    assert editor.texts[files.main] == (
        files.main.read_text()
        .replace('observed("bucket"', 'observed("store"')
        .replace('["bucket"]', '["store"]')
        .replace('annotations("bucket"', 'annotations("store", previously=["bucket"]')
    )
    assert editor.texts[files.composition] == files.composition.read_text().replace(
        "bucket", "store"
    )
    for path, text in editor.texts.items():
        path.write_text(text)
    after = run("render", files.shop, "--observed-resources", observed).stdout
    [old], [new] = (
        [each["metadata"] for each in yaml.safe_load_all(text) if each["kind"] == "Bucket"]
        for text in (before, after)
    )
    assert new["name"] == old["name"]
    assert new["annotations"]["ytt.fn.crossplane.io/names"] == "bucket,store"


@pytest.mark.slow
def test_a_second_rename_keeps_both_earlier_names(editor, files):
    path, text = files.composition, files.composition.read_text().replace("\n", "\r\n")
    rename(editor, path, "name: no‸tes", "memo", text)
    rename(editor, path, "name: me‸mo", "diary", editor.texts[path])
    added = "name: diary\r\n            ytt.fn.crossplane.io/previously: notes,memo"
    assert editor.texts[path] == text.replace("name: notes", added)
    rename(editor, files.main, '"sett‸ings"', "a")
    rename(editor, files.main, '"‸a"', "b", editor.texts[files.main])
    assert 'previously=["settings", "a"])' in editor.texts[files.main]
    assert editor.diagnostics(files.main) == []


@pytest.mark.slow
def test_a_rename_can_be_taken_back(editor, files):
    rename(editor, files.main, '"sett‸ings"', "a")
    rename(editor, files.main, '"‸a"', "settings", editor.texts[files.main])
    assert 'previously=["a"])' in editor.texts[files.main]
    assert editor.diagnostics(files.main) == []


@pytest.mark.slow
def test_a_name_that_is_sought_among_the_observed_is_renamed(editor, files):
    text = files.main.read_text() + '#@ is_new = "bucket" not in xp.observed_names()\n'
    rename(editor, files.main, '["buc‸ket"]', "store", text)
    assert '"store" not in' in editor.texts[files.main]


def test_a_name_that_a_function_passes_on_is_renamed(editor, files):
    helper = (
        '#@ def arn_of(name):\n#@   return xp.observed(name, "status.atProvider.arn")\n#@ end\n'
    )
    old = '#@ arn = xp.observed("bucket", "status.atProvider.arn")'
    text = files.main.read_text().replace(old, helper + '#@ arn = arn_of("bucket")')
    rename(editor, files.main, '["buc‸ket"]', "store", text)
    assert 'arn_of("store")' in editor.texts[files.main]
    assert 'qualified("bucket"' in editor.texts[files.main]


@pytest.mark.parametrize(
    ("old", "new", "name", "said"),
    every_fourth(
        ("", "", "settings", 'another resource is named "settings"'),
        ("", "", 'a"b', "cannot be the name"),
        ("", "", "true", "cannot be the name"),
        ('observed("bucket"', 'observed("buc" + "ket"', "store", "main.yml:5 reads"),
        ('annotations("bucket"', 'annotations("buc" + "ket"', "store", "by hand"),
        ('("bucket")', '("bucket", previously=list([]))', "store", "by hand"),
        ("rule.days", "rule.nothing", "store", "do not render"),
    ),
)
def test_a_rename_that_could_lose_something_is_refused(editor, files, old, new, name, said):
    with pytest.raises(Refused, match=said):
        rename(editor, files.main, '["buc‸ket"]', name, files.main.read_text().replace(old, new))
