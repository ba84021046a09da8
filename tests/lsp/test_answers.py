"""Completion, hover, definitions, the outline and the preview."""

import pytest

from function import ytt
from function.lsp import reference
from function.ytt import modules
from tests.lsp.client import CURSOR, Refused, path_of
from tests.marks import every_fourth


def typed(editor, path, old, new=None):
    """`old` is replaced by `new`, one of which has the cursor. The file is rendered first."""
    text = path.read_text()
    assert old.replace(CURSOR, "") in text
    editor.type(path)
    editor.diagnostics(path)
    return editor.type(path, text.replace(old.replace(CURSOR, ""), old if new is None else new, 1))


def offered(editor, path, place):
    return {each["label"]: each for each in editor.ask("completion", path, place)}


def hovered(editor, path, text):
    place = typed(editor, path, text)
    editor.diagnostics(path)
    return editor.ask("hover", path, place)["contents"]["value"]


@pytest.mark.parametrize(
    ("old", "new", "wanted", "unwanted"),
    every_fourth(
        ("#@ data.values.region", "#@ data.values.‸", "region rules", "values"),
        ("#@ data.values.region", "#@ str((data.values.re‸", "region", ""),
        ("#@ data.values.region", "#@ values.rules[0].‸", "days", "region"),
        ("#@ data.values.region", "#@ values.region.‸", "upper format", ""),
        ("#@ data.values.region", "#@ data.‸", "values read", ""),
        ("#@ data.values.region", '#@ xp.get(values, "‸', "region", ""),
        ("#@ rule.days", "#@ rule.‸", "days", "region"),
        ("#@ rule.days", "#@ xp.‸", "observed annotations xr_name", ""),
        ("#@ rule.days", "#@ ‸", "rule values qualified xp len None", ""),
        ('"names.star", "qualified")', '"‸', "names.star @ytt:yaml", "schema.yml"),
        ('"qualified")', '"‸")', "qualified", "name"),
        ("    tier: hot", "    #@overlay/‸\n    tier: hot", "overlay/match schema/desc", ""),
        ("    tier: hot", "    #@overlay/match ‸\n    tier: hot", "by missing_ok", ""),
        ('observed("bucket", "status.atProvider.arn")', 'observed("‸', "bucket notes", ""),
        ('["bucket"], needs={"the ARN": arn})', '["bucket", "‸', "bucket settings", ""),
        ("depends_on", "‸depends_on", "previously protect", ""),
        ('status.atProvider.arn")', "status.atProvider.‸", "arn endpoint", "status"),
        ('status.atProvider.arn")', 'sta‸")', "status spec", "arn"),
        ("kind: Bucket", "kind: ‸", "Bucket", "ConfigMap Site"),
        ("kind: ConfigMap", "kind: Con‸", "ConfigMap Secret", "Bucket"),
        ("apiVersion: storage.example.org/v1", "apiVersion: ‸", "storage.example.org/v1", "v1"),
        ("    tier: hot", "    ti‸", "tier", "region days"),
        ("    tier: hot", "    tier: ‸", "hot cold", "region"),
        ("    - days: #@ rule.days", "    - ‸", "days prefix", "tier"),
        ("#@ rule.days", "#@ rule.days\n      ‸", "prefix", "days"),
        ("metadata:\n", "metadata:\n  ‸\n", "labels name", "annotations"),
    ),
)
def test_completion_works_in_a_broken_line(editor, files, old, new, wanted, unwanted):
    found = offered(editor, files.main, typed(editor, files.main, old, new)).keys()
    assert found >= set(wanted.split())
    assert not found & set(unwanted.split())


def test_completion_works_in_a_file_that_was_broken_when_it_was_opened(editor, files):
    text = files.main.read_text().replace("tier: hot", "tier: [").replace("rule.days", "rule.‸")
    found = offered(editor, files.main, editor.type(files.main, text))
    assert found["days"]["documentation"] == "How long objects stay."
    assert found["days"]["detail"] == "integer"


def test_with_no_schema_the_values_are_the_xrd_s(editor, files):
    place = typed(editor, files.composition, "data.values.region", "data.values.re‸")
    region = offered(editor, files.composition, place)["region"]
    assert region["documentation"] == "The region, by the XRD."
    assert editor.under(files.composition, region["textEdit"]["range"]) == "re"
    place = typed(editor, files.composition, "data.values.re‸gion")
    found = editor.ask("definition", files.composition, place)
    assert (path_of(found["uri"]), found["range"]["start"]["line"]) == (files.xrd, 19)


def test_functions_come_with_their_signatures(editor, files):
    place = typed(editor, files.main, "xp.‸observed")
    signature = 'xp.observed(name, path="", default=None)'
    assert offered(editor, files.main, place)["observed"]["detail"] == signature
    found = editor.ask("signatureHelp", files.main, typed(editor, files.main, '"bucket", ‸"status'))
    assert (found["signatures"][0]["label"], found["activeParameter"]) == (signature, 1)


def test_the_reference_has_all_that_the_engine_has_and_no_more():
    loads = "".join(f'#@ load("@ytt:{name}", "{name}")\n' for name in modules.NAMES)
    lists = "".join(f"{name}: #@ dir({name})\n" for name in modules.NAMES)
    [document] = ytt.compile({"a.yml": (loads + lists).encode()}).run().documents
    members = {f"{name}.{each}" for name, names in document.data.items() for each in names}
    assert members == {name for name in reference.members() if not name.startswith("xp.")}
    assert reference.ANNOTATIONS.keys() == ytt.ANNOTATIONS


def test_the_reference_has_all_of_xp(editor, files):
    editor.type(files.main, files.main.read_text() + '#@ fail(" ".join(dir(xp)))\n')
    names = editor.diagnostics(files.main)[0]["message"].removeprefix("fail: ").split()
    assert {f"xp.{name}" for name in names} == {
        name for name in reference.members() if name.startswith("xp.")
    }


@pytest.mark.parametrize(
    ("text", "wanted"),
    every_fourth(
        ("data.values.re‸gion", ["string", "Where the site runs.", '"eu-west-1"', "shop.yaml"]),
        ("#@ val‸ues = ", ["region: eu-west-1\nrules:\n- days: 30"]),
        ("#@ rule.da‸ys", ["How long objects stay.", "\n30\n90\n"]),
        ("for/end ru‸le", ["days: 30\n---\ndays: 90"]),
        ('quali‸fied("b', ['qualified(name, region="none")', "Joins a", '"bucket-eu-west-1"']),
        ("xp.obser‸ved", ["An observed composed resource", "\nNone\n"]),
        ("atProvider.a‸rn", ["The bucket's ARN."]),
        ('["buc‸ket"]', ["Bucket (storage.example.org/v1)"]),
        ("    reg‸ion: ", ["Where the bucket lies.", '"eu-west-1"']),
        ("ti‸er: hot", ['`"hot"`, `"cold"`']),
    ),
)
def test_hover(editor, files, text, wanted):
    shown = hovered(editor, files.main, text)
    assert [each for each in wanted if each not in shown] == [], shown


def test_hover_tells_a_part_of_an_expression_from_the_whole(editor, files):
    assert '\n"eu-west-1"\n' in hovered(editor, files.composition, "values.regio‸n")
    assert '"🌍 é eu-west-1"' in hovered(editor, files.composition, '" ‸+ data')
    assert '"BUCKET"' in hovered(editor, files.composition, "word.up‸per")
    assert '\n"bucket"\n' in hovered(editor, files.names, "return na‸me")


def test_hover_follows_an_unsaved_sample(editor, files):
    editor.type(files.shop, files.shop.read_text().replace("eu-west-1", "ap-south-1"))
    assert '"ap-south-1"' in hovered(editor, files.main, "values.re‸gion")


def test_hover_shows_what_a_status_makes_of_a_value(editor, files):
    place = typed(editor, files.main, "arn: #@ a‸rn")
    with pytest.raises(Refused):  # It waits for the simulation.
        editor.ask("rename", files.main, place, newName="x")
    first, later = editor.ask("hover", files.main, place)["contents"]["value"].split("```\n\nIts")
    assert "None" in first
    assert "(string)" in later


def test_plain_ytt_has_values_too(editor, folder):
    (folder / "values.yml").write_text("#@data/values\n---\nport: 80\n")
    (text := folder / "a.txt").write_text(
        '(@ load("@ytt:data", "data") @)é (@= data.values.port @)'
    )
    assert "\n80\n" in hovered(editor, text, "po‸rt")
    assert "port" in offered(editor, text, typed(editor, text, "port @)", "‸"))


@pytest.mark.parametrize(
    ("name", "text", "target", "line"),
    every_fourth(
        ("main", "data.values.re‸gion", "schema", 'region: ""'),
        ("main", "rule.da‸ys", "schema", "days: 0"),
        ("main", '"nam‸es.star"', "names", "# Joins a name and a region."),
        ("main", '"quali‸fied"', "names", 'def qualified(name, region="none"):'),
        ("main", "#@ quali‸fied(", "names", 'def qualified(name, region="none"):'),
        ("main", "arn: #@ a‸rn", "main", '#@ arn = xp.observed("bucket", "status.atProvider.arn")'),
        ("main", 'observed("buc‸ket"', "main", 'annotations: #@ xp.annotations("bucket")'),
        ("composition", "settings, buc‸ket", "main", 'annotations: #@ xp.annotations("bucket")'),
        ("composition", "#@ sho‸ut", "composition", "def shout(word):"),
    ),
)
def test_definition(editor, files, name, text, target, line):
    path = getattr(files, name)
    found = editor.ask("definition", path, typed(editor, path, text))
    assert path_of(found["uri"]) == getattr(files, target)
    lines = getattr(files, target).read_text().split("\n")
    assert lines[found["range"]["start"]["line"]].strip() == line


def test_the_outline_has_resources_and_functions(editor, files):
    def outline(path, text=None):
        editor.type(path, text)
        editor.diagnostics(path)
        found = editor.ask("documentSymbol", path)
        return [(it["name"], it["detail"], it["range"]["end"]["line"] + 1) for it in found]

    assert outline(files.composition) == [("notes", "ConfigMap", 37), ("shout", "shout(word)", 42)]
    computed = files.main.read_text().replace('annotations("bucket"', 'annotations("buc" + "ket"')
    assert outline(files.main, computed) == [
        ("bucket", "Bucket", 17),
        ("settings", "ConfigMap", 25),
    ]


def test_the_preview_follows_the_chosen_sample(editor, files):
    editor.type(files.main)
    shown = editor.command("preview", files.main)
    assert "region: eu-west-1" in shown
    assert "notes" not in shown
    assert editor.heard[-1]["method"] == "window/showDocument"
    preview = path_of(editor.heard[-1]["params"]["uri"])
    assert preview.read_text() == shown

    editor.choice = {"title": "examples/shop-abroad.yaml (shop-abroad)"}
    editor.command("chooseSample", files.main)
    assert editor.heard[-1]["params"]["actions"][1:] == [editor.choice]
    assert '"us-east-2"' in hovered(editor, files.main, "values.re‸gion")
    editor.ask("documentSymbol", files.main)
    assert "region: us-east-2" in preview.read_text()
    with pytest.raises(Refused, match="there is no sample other"):
        editor.command("chooseSample", files.main, "other")


def test_the_preview_of_a_broken_file_is_its_error(editor, files):
    editor.type(files.main, files.main.read_text() + "#@ 1 // 0\n")
    shown = editor.command("preview", files.main)
    assert "main.yml:26: floored division by zero" in shown
    assert "Bucket" not in shown
