import pytest

from tests.lsp.client import path_of
from tests.marks import every_fourth

ERROR, WARNING, INFORMATION = 1, 2, 3


def changed(path, old, new):
    text = path.read_text()
    assert old in text
    return text.replace(old, new, 1)


def marked(editor, path):
    """Each diagnostic's line and the text that it underlines."""
    ranges = (each["range"] for each in editor.shown(path))
    return [(each["start"]["line"] + 1, editor.under(path, each)) for each in ranges]


def test_a_sound_project_has_none(editor, files):
    for path in files.main, files.names, files.schema, files.composition, files.shop, files.xrd:
        editor.type(path)
        assert editor.diagnostics(path) == []


def test_the_steps_that_have_stand_ins_get_none(editor, files):
    more = """\
  - step: patches
    functionRef: {name: function-patch-and-transform}
    input:
      apiVersion: pt.fn.crossplane.io/v1beta1
      kind: Resources
      resources: [{name: more, base: {apiVersion: v1, kind: ConfigMap}}]
  - step: ready
    functionRef: {name: function-auto-ready}
"""
    editor.type(files.composition, files.composition.read_text() + more)
    assert editor.diagnostics(files.composition) == []


@pytest.mark.parametrize(
    ("old", "new", "line", "under", "said", "severity"),
    every_fourth(
        ("#@ rule.days", "#@ rule.days + * 2", 17, "*", "want primary expression", ERROR),
        ("#@ values =", "#@ values = 1 2 +", 4, "2", "want newline", ERROR),
        ("tier: hot", "tier: hot: x", 14, "tier: hot: x", "mapping values", ERROR),
        ("#@ rule.days", "#@ rule.days // 0", 17, "rule.days // 0", "division by zero", ERROR),
        ("values.rules", "values.nothing", 16, "nothing", "has no .nothing", ERROR),
        ("#@ arn\n", "#@ unheard_of\n", 24, "unheard_of", "undefined: unheard_of", ERROR),
        ("tier: hot", "tier: 5", 14, "tier: 5", "tier", WARNING),
    ),
)
def test_a_mistake_shows_at_its_place_until_it_is_mended(
    editor, files, old, new, line, under, said, severity
):
    editor.type(files.main, changed(files.main, old, new))
    [found] = editor.diagnostics(files.main)
    assert marked(editor, files.main) == [(line, under)]
    assert said in found["message"]
    assert found["severity"] == severity
    editor.type(files.main)
    assert editor.diagnostics(files.main) == []


def test_an_edit_can_break_and_mend_a_file_that_is_not_open(editor, files):
    editor.type(files.names, changed(files.names, "qualified", "other"))
    editor.until(lambda: editor.shown(files.main))
    assert marked(editor, files.main)[0][0] == 3
    editor.type(files.names)
    editor.until(lambda: not editor.shown(files.main))


def test_an_error_in_a_function_shows_at_its_call_too(editor, files):
    editor.type(files.main, changed(files.main, "values.region)", "5)"))
    assert "string + int" in editor.diagnostics(files.main)[0]["message"]
    editor.until(lambda: editor.shown(files.names))
    assert (marked(editor, files.main)[0][0], marked(editor, files.names)[0][0]) == (25, 3)
    editor.close(files.main)
    editor.until(lambda: not editor.shown(files.names) and not editor.shown(files.main))


def test_an_error_shows_once_though_two_compositions_hint_at_it_differently(editor, files):
    for path in files.composition, files.shop:
        text = path.read_text().replace("Site", "Blog").replace("sites", "blogs")
        path.with_name(f"blog-{path.name}").write_text(text)
    text = changed(files.main, '"settings"', 'xp.xr["kind"]')
    text += '#@ load("@ytt:overlay", "overlay")\n#@overlay/match by=xp.composed("queue")\n'
    editor.type(files.main, text + "---\na: 1\n")
    [found] = editor.diagnostics(files.main)
    assert "the names are" in found["message"]


def test_a_failed_validation_shows_in_the_unsaved_sample_and_in_the_schema(editor, files):
    editor.type(files.shop, changed(files.shop, "eu-west-1", "eu"))
    [found] = editor.diagnostics(files.shop)
    assert "spec.region" in found["message"]
    assert marked(editor, files.shop) == [(7, "region: eu")]
    editor.until(lambda: editor.shown(files.schema))
    assert marked(editor, files.schema) == [(5, 'region: ""')]


def test_an_unsaved_xrd_judges_the_sample(editor, files):
    editor.type(files.xrd, changed(files.xrd, "type: string", "type: integer"))
    editor.diagnostics(files.xrd)
    assert marked(editor, files.shop) == [(7, "region: eu-west-1")]


def test_a_finding_that_takes_a_simulation_follows(editor, files):
    editor.type(files.main, changed(files.main, 'xp.observed("bucket"', 'xp.observed("buckit"'))
    editor.until(lambda: "stuck" in [each.get("code") for each in editor.shown(files.main)])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_columns_are_right_inside_a_composition(editor, files, ending):
    text = changed(files.composition, "values.region", "values.regoin").replace("\n", ending)
    editor.type(files.composition, text)
    [found] = editor.diagnostics(files.composition)
    assert found["range"]["start"] == {"line": 35, "character": 42}
    assert marked(editor, files.composition) == [(36, "regoin")]
    text = changed(files.composition, "word.upper()", '"🌍" + ) word').replace("\n", ending)
    editor.type(files.composition, text)
    editor.diagnostics(files.composition)
    assert (41, ")") in marked(editor, files.composition)


def test_a_mistake_in_the_input_or_its_yaml_shows_in_the_composition(editor, files):
    editor.type(files.composition, changed(files.composition, "autoReady: true", "autoReady: 1"))
    editor.diagnostics(files.composition)
    assert marked(editor, files.composition) == [(16, "autoReady: 1")]
    editor.type(files.composition, changed(files.composition, "mode: Pipeline", "mode: a: b"))
    editor.diagnostics(files.composition)
    assert marked(editor, files.composition) == [(7, "mode: a: b")]


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    every_fourth(
        ("main", "data.values.region", "data.values.regoin"),
        ("main", "#@ qualified(", "#@ qualifed("),
        ("main", "#@ values = data", "#@ values = dat"),
        ("main", "tier: hot", "teir: hot"),
        ("main", "tier: hot", "tier: hott"),
        ("main", "kind: ConfigMap", "kind: ConfigMop"),
        ("main", '"names.star"', '"nams.star"'),
        ("main", '"@ytt:data"', '"@ytt:date"'),
        ("main", "depends_on=", "depend_on="),
        ("main", '["bucket"]', '["buckt"]'),
        ("main", "atProvider.arn", "atProvider.arm"),
        ("main", "xp.observed", "xp.observd"),
        ("main", "#@ rule.days", "#@rule.days"),
        ("main", '#@ load("names', '#@load("names'),
        ("main", "#@ values =", "#@values ="),
        ("schema", "#@schema/desc", "#@schema/decs"),
        ("composition", "autoReady", "autoRedy"),
        ("composition", "#@ shout", "#@shout"),
        ("composition", "word.upper", "word.uper"),
    ),
)
def test_a_quick_fix_restores_the_text(editor, files, name, right, wrong):
    path = getattr(files, name)
    editor.type(path, changed(path, right, wrong))
    editor.diagnostics(path)
    editor.until(lambda: editor.shown(path))
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}
    context = {"diagnostics": [], "only": ["quickfix"]}
    actions = editor.ask("codeAction", path, range=whole, context=context)
    assert actions, editor.shown(path)
    assert list(map(path_of, actions[0]["edit"]["changes"])) == [path]
    editor.apply(actions[0]["edit"])
    assert editor.texts[path] == path.read_text()


def test_a_misspelt_value_is_marked_and_not_a_key_that_is_spelt_like_it(editor, files):
    editor.type(files.main, changed(files.main, "tier: hot", "regoin: #@ data.values.regoin"))
    [found] = editor.diagnostics(files.main)
    line = editor.texts[files.main].splitlines()[found["range"]["start"]["line"]]
    assert found["range"]["start"]["character"] == line.rindex("regoin")


def test_a_template_s_own_words_are_not_taken_for_a_suggestion(editor, files):
    code = """fail('rule (did you mean "rules"?)')"""
    editor.type(files.main, changed(files.main, "#@ rule.days", f"#@ rule.days and {code}"))
    editor.diagnostics(files.main)
    assert marked(editor, files.main) == [(17, f"rule.days and {code}")]


def test_a_file_that_was_never_saved_is_rendered(editor, files):
    new = files.main.with_name("new.yml")
    editor.type(new, "a: #@ 1 // 0\n")
    assert "division by zero" in editor.diagnostics(new)[0]["message"]


def test_a_change_on_the_disk_is_noticed(editor, files):
    editor.type(files.main)
    assert editor.diagnostics(files.main) == []
    files.names.unlink()
    changes = [{"uri": files.names.as_uri(), "type": 3}]
    editor.notify("workspace/didChangeWatchedFiles", changes=changes)
    editor.until(lambda: editor.shown(files.main))


def test_with_no_project_file_the_composition_and_the_sample_are_still_found(editor, files):
    files.function_ytt.unlink()
    editor.type(files.main, changed(files.main, "#@ rule.days", "#@ fail(str(rule.days))"))
    assert "fail: 30" in editor.diagnostics(files.main)[0]["message"]


@pytest.mark.parametrize("gone", [("shop", "shop_abroad"), ("composition",)])
def test_with_no_sample_only_what_needs_none_is_reported(editor, files, gone):
    for name in gone:
        getattr(files, name).unlink()
    editor.type(files.main)
    assert editor.diagnostics(files.main) == []
    editor.type(files.main, changed(files.main, "#@ arn\n", "#@ unheard_of\n"))
    editor.diagnostics(files.main)
    assert marked(editor, files.main) == [(24, "unheard_of")]


def test_credentials_that_no_case_gives_cause_no_error(editor, files):
    given = "    credentials: [{name: db, source: Secret, secretRef: {name: db, namespace: a}}]\n"
    editor.type(files.composition, changed(files.composition, "    input:", given + "    input:"))
    editor.type(files.main, files.main.read_text() + '#@ xp.credentials("db")["password"]\n')
    [found] = editor.diagnostics(files.main)
    assert (found["severity"], found["message"][:25]) == (WARNING, "with no credentials given")


def test_plain_ytt_is_rendered_from_the_folder_that_has_its_values(editor, folder):
    (folder / "values").mkdir()
    (folder / "app").mkdir()
    (folder / "values/values.yml").write_text("#@data/values\n---\nport: 80\n")
    text = '#@ load("@ytt:data", "data")\nport: #@ data.values.port\n'
    (app := folder / "app/app.yml").write_text(text)
    editor.type(app)
    assert editor.diagnostics(app) == []
    editor.type(app, text.replace("values.port", "values.prot"))
    assert editor.diagnostics(app)[0]["severity"] == ERROR
    assert marked(editor, app) == [(2, "prot")]


def test_what_flags_may_give_to_plain_ytt_is_no_error(editor, folder):
    app, schema = folder / "app.yml", folder / "schema.yml"
    editor.type(app, '#@ load("@ytt:data", "data")\nport: #@ data.values.name[0]\n')
    assert [each["severity"] for each in editor.diagnostics(app)] == [WARNING]
    editor.type(schema, '#@data/values-schema\n---\n#@schema/validation min_len=1\nname: ""\n')
    assert [each["severity"] for each in editor.diagnostics(schema)] == [WARNING]
    editor.type(app, "port: #@ 1 +\n")  # No flag mends this, so it is not a warning too.
    assert [each["severity"] for each in editor.diagnostics(app)] == [ERROR]


def test_other_yaml_is_left_alone(editor, folder):
    editor.type(chart := folder / "chart.yaml", "a: {{ .Values.a }}\n# comment\n")
    assert editor.diagnostics(chart) == []
