import os

import pytest

from function.compose import ComposeError, limits
from function.compose.engines.embedded import folder_schema
from function.compose.sources import folder as folders
from tests.compose.harness import DATA, XP, made, schema, thing


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def source(folder):
    return {"source": "FileSystem", "fileSystem": {"dirPath": str(folder)}}


def publish(mount, version, files):
    """The kubelet's update of a ConfigMap mount, up to the point where it swaps `..data`."""
    write(mount / version, files)
    (mount / "..data_tmp").symlink_to(version)
    (mount / "..data_tmp").rename(mount / "..data")


@pytest.fixture(params=["just written", "settled"])
def any_age(request, monkeypatch):
    """A folder that has not changed for a while is checked by stat alone."""
    if request.param == "settled":
        monkeypatch.setattr(folders, "_CLOCK_TICK", -1)


def test_a_folder_is_an_ordinary_ytt_directory(run, tmp_path):
    files = {
        "a.yml": '#@ load("lib/n.star", "n")\n' + thing("a", "size: #@ n"),
        "sub/b.yaml": XP + thing("b", 'xr: #@ xp.xr["metadata"]["name"]'),
        "templates.tmpl": thing('#@ "c"'),
        "lib/n.star": "n = 3",
        "README.md": "Notes",
        ".hidden.yml": thing("hidden"),
        ".git/x.yml": thing("git"),
    }
    assert run(**source(write(tmp_path, files))).resources == {
        "a": made(size=3),
        "b": made(xr="demo"),
        "c": made(),
    }


def test_files_add_to_a_source_and_win_on_the_same_path(run, tmp_path):
    write(tmp_path, {"a.yml": thing("a"), "b.yml": thing("b")})
    files = {"b.yml": thing("c"), "d/d.yml": thing("d")}
    assert sorted(run(**source(tmp_path), files=files).resources) == ["a", "c", "d"]
    assert sorted(run(files=files).resources) == ["c", "d"]


@pytest.mark.parametrize("path", ["../a.yml", "/a.yml", "a//b.yml", ".a.yml", "", "a\n.yml"])
def test_a_path_in_files_must_be_plain_and_relative(run, path):
    assert "cannot be a template's path" in run(thing("a"), files={path: "a: 1"}).fatal


def test_a_path_cannot_be_both_file_and_folder(run):
    assert "same path as a file" in run(thing("a"), files={"inline.yml/b": ""}).fatal


def test_the_environment_can_hold_a_template_or_a_map_of_them(run):
    step = {"source": "Environment", "environment": {"key": "templates"}}
    assert list(run(**step, env={"templates": thing("a")}).resources) == ["a"]
    many = {"x.yml": thing("b"), "y/z.tmpl": thing("c")}
    assert sorted(run(**step, env={"templates": many}).resources) == ["b", "c"]
    assert (
        'no key "templates" (did you mean "template"?)' in run(**step, env={"template": ""}).fatal
    )
    assert 'no key "templates"' in run(**step).fatal
    assert "must be a template or a map" in run(**step, env={"templates": {"a": 1}}).fatal


def test_libraries_load_from_every_file_and_from_each_other(run, tmp_path):
    common = {
        "who.star": 'load("@crossplane:crossplane.star", "xp")\nload("@base:b.star", "mark")\n'
        'def who(): return xp.xr["metadata"]["name"] + mark',
        "app.tmpl": thing("from-library"),
    }
    libraries = {
        "common": str(write(tmp_path / "common", common)),
        "base": str(write(tmp_path / "base", {"b.star": 'mark = "!"'})),
    }
    files = {
        "deep/a.yml": '#@ load("@common:who.star", "who")\n' + thing("a", "who: #@ who()"),
        "b.yml": '#@ load("@ytt:library", "library")\n#@ load("@ytt:template", "template")\n'
        '--- #@ template.replace(library.get("common").eval())',
    }
    assert run(files=files, libraries=libraries).resources == {
        "a": made(who="demo!"),
        "from-library": made(),
    }


def test_a_configmap_mount_is_read_once_and_never_half_updated(run, tmp_path, any_age):
    publish(tmp_path, "..v1", {"old.tmpl": thing("a"), "kept.tmpl": thing("b")})
    for name in "old.tmpl", "kept.tmpl":
        (tmp_path / name).symlink_to(f"..data/{name}")
    assert sorted(run(**source(tmp_path)).resources) == ["a", "b"]
    publish(tmp_path, "..v2", {"new.tmpl": thing("a", "v: 2"), "kept.tmpl": thing("b")})
    assert run(**source(tmp_path)).resources == {"a": made(v=2), "b": made()}


def test_every_kind_of_change_shows_in_the_next_render(run, tmp_path, any_age):
    def names():
        return sorted(run(**source(tmp_path / "now")).resources)

    write(tmp_path, {"one/a.yml": thing("a"), "one/sub/x.md": "", "two/z.yml": thing("z")})
    (tmp_path / "now").symlink_to("one")
    assert names() == ["a"]
    write(tmp_path, {"one/a.yml": thing("bb")})
    assert names() == ["bb"]
    write(tmp_path, {"one/sub/c.yml": thing("c")})
    assert names() == ["bb", "c"]
    (tmp_path / "one/a.yml").unlink()
    assert names() == ["c"]
    (tmp_path / "now").unlink()
    (tmp_path / "now").symlink_to("two")
    assert names() == ["z"]


def test_a_change_that_keeps_size_and_time_shows(embedded, tmp_path):
    for name in "abc":
        write(tmp_path, {"a.yml": thing(name)})
        os.utime(tmp_path / "a.yml", (1000, 1000))
        assert list(embedded(**source(tmp_path)).resources) == [name]


def test_a_folder_that_changes_while_it_is_read_is_read_again(embedded, tmp_path, monkeypatch):
    write(tmp_path, {"a.yml": thing("old-a"), "b.yml": thing("old-b")})
    updates = [{"a.yml": thing("a"), "b.yml": thing("b")}]

    def open_during_update(path, mode):
        if path.endswith("b.yml") and updates:
            write(tmp_path, updates.pop())
        return open(path, mode)

    monkeypatch.setattr(folders, "open", open_during_update, raising=False)
    assert sorted(embedded(**source(tmp_path)).resources) == ["a", "b"]


def test_a_byte_order_mark_and_crlf_change_nothing(run, tmp_path):
    files = {
        "a.yml": DATA + thing("a", 'text: |\n  x\n  y\nfile: #@ data.read("f.conf")'),
        "f.conf": "1\n2\n",
    }
    saved = {path: "\ufeff" + content.replace("\n", "\r\n") for path, content in files.items()}
    expected = {"a": made(text="x\ny\n", file="1\n2\n")}
    assert run(**source(write(tmp_path, saved))).resources == expected
    assert run(saved["a.yml"], files={"f.conf": saved["f.conf"]}).resources == expected


def test_binary_data_is_read_as_it_is(run, tmp_path):
    template = DATA + '#@ load("@ytt:base64", "base64")\n'
    template += thing("out", 'value: #@ base64.encode(data.read("x.bin"))')
    write(tmp_path, {"a.yml": template, "x.bin": b"\xff\r\n"})
    assert run(**source(tmp_path)).value == "/w0K"


def test_a_template_in_another_encoding_is_refused_by_name(embedded, tmp_path):
    write(tmp_path, {"a.yml": thing("a", "name: café").encode("latin-1")})
    assert "a.yml is not UTF-8" in embedded(**source(tmp_path)).fatal


def test_a_utf16_file_that_nothing_renders_is_fatal_too(embedded, tmp_path):
    write(tmp_path, {"a.yml": thing("a"), "b.ytt": thing("b").encode("utf-16")})
    assert "b.ytt:1: unrendered-file" in embedded(**source(tmp_path)).fatal


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"README.md": "Notes"},
        {"a.yml": "\n# nothing\n---\n"},
        {"a.lib.yml": "a: 1", "_ytt_lib/b/b.yml": "a: 1"},
        schema("a: 1"),
    ],
)
def test_a_source_with_no_template_is_fatal(run, tmp_path, files):
    assert "gives no template" in run(**source(write(tmp_path, files))).fatal


def test_files_do_not_hide_an_empty_mount_or_inline(run, tmp_path):
    assert "gives no template" in run(**source(tmp_path), files={"a.yml": thing("a")}).fatal
    assert "gives no template" in run(" \n", files={"a.yml": thing("a")}).fatal


@pytest.mark.parametrize("path", ["bucket.tpl", "bucket", "bucket.txt", "bucket.lib.yml"])
def test_a_resource_in_a_file_that_nothing_renders_is_fatal(run, path):
    assert f"{path}:1: unrendered-file" in run(thing("a"), files={path: thing("b")}).fatal


@pytest.mark.parametrize(
    "reader", ['data.read("b" + ".tpl")', 'data.read("b.tpl") if False else 1']
)
def test_such_a_file_is_fine_if_a_template_reads_it(run, reader):
    template = DATA + thing("a", f"text: #@ {reader}")
    assert list(run(template, files={"b.tpl": thing("b")}).resources) == ["a"]


def test_a_missing_folder_says_how_to_mount_it(run, tmp_path):
    message = run(**source(tmp_path / "none")).fatal
    assert f"{tmp_path}/none: it does not exist; mount it" in message
    assert "does not exist" in run(thing("a"), libraries={"a": str(tmp_path / "none")}).fatal


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("../outside.yml", "link is a link that leads outside the folder"),
        (".", "link is a link to a folder that holds it"),
        ("gone.yml", "No such file"),
        ("link", "symbolic links"),
    ],
)
def test_a_link_that_cannot_be_followed_is_fatal(embedded, tmp_path, target, expected):
    write(tmp_path, {"t/a.yml": thing("a"), "outside.yml": thing("b")})
    (tmp_path / "t/link").symlink_to(target)
    assert expected in embedded(**source(tmp_path / "t")).fatal


def test_a_link_that_stays_inside_is_followed(run, tmp_path):
    write(tmp_path, {".store/a.yml": thing("a")})
    (tmp_path / "a.yml").symlink_to(".store/a.yml")
    assert list(run(**source(tmp_path)).resources) == ["a"]


def test_a_pipe_is_refused_without_being_opened(embedded, tmp_path):
    os.mkfifo(tmp_path / "a.yml")
    assert "a.yml is not a regular file" in embedded(**source(tmp_path)).fatal


def test_template_roots_bound_sources_and_libraries_with_links_resolved(run, tmp_path):
    write(tmp_path, {"root/a/a.yml": thing("a"), "root-2/b.yml": thing("b")})
    (tmp_path / "root/out").symlink_to(tmp_path / "root-2")
    run = run.configured(template_roots=("/nowhere", str(tmp_path / "root")))
    assert list(run(**source(tmp_path / "root/a")).resources) == ["a"]
    for outside in "root-2", "root/../root-2", "root/out", "none":
        assert "outside --template-root" in run(**source(tmp_path / outside)).fatal
        library = {"x": str(tmp_path / outside)}
        assert "outside --template-root" in run(thing("a"), libraries=library).fatal


@pytest.mark.parametrize("folder", ["pod/tls", "pod", "linked", "hard", "keys"])
def test_no_folder_leads_to_the_functions_secrets(run, tmp_path, folder):
    write(tmp_path, {"pod/tls/tls.crt": "cert", "keys/real.key": "key", "hard/a.yml": thing("a")})
    (tmp_path / "pod/tls/tls.key").symlink_to(tmp_path / "keys/real.key")
    (tmp_path / "linked").symlink_to("pod/tls")
    (tmp_path / "hard/copy").hardlink_to(tmp_path / "pod/tls/tls.crt")
    run = run.configured(secret_paths=(str(tmp_path / "pod/tls"),))
    expected = "the function's own secrets"
    assert expected in run(**source(tmp_path / folder), files={"t.yml": thing("t")}).fatal
    assert expected in run(thing("a"), libraries={"x": str(tmp_path / folder)}).fatal


def test_the_pods_secret_mounts_need_no_setting(embedded, tmp_path, monkeypatch):
    assert {"/tls", "/var/run/secrets"} <= set(folders._POD_SECRETS)
    monkeypatch.setattr(folders, "_POD_SECRETS", (str(tmp_path / "secrets"),))
    write(tmp_path, {"secrets/kubernetes.io/serviceaccount/token": "t", "a.yml": thing("a")})
    for folder in tmp_path, tmp_path / "secrets/kubernetes.io/serviceaccount":
        assert "the function's own secrets" in embedded(**source(folder)).fatal


def test_mounts_map_a_pods_folders_to_local_ones(run, tmp_path):
    template = '#@ load("@common:n.star", "n")\n' + thing("a", "size: #@ n")
    write(tmp_path, {"all/app/a.yml": template, "other/n.star": "n = 1"})
    mounts = ("/templates", str(tmp_path / "all")), ("/templates/common/", str(tmp_path / "other"))
    answer = run.configured(mounts=mounts)(
        **source("/templates/app"), libraries={"common": "/templates/common"}
    )
    assert answer.resources == {"a": made(size=1)}


def test_the_limits_on_size_count_and_nesting_refuse(embedded, tmp_path):
    write(tmp_path, {"big/a.yml": "", "deep/" + "d/" * 40 + "a.yml": ""})
    os.truncate(tmp_path / "big/a.yml", limits.MAX_TEMPLATE_BYTES + 1)
    write(tmp_path / "many", dict.fromkeys(map(str, range(limits.MAX_FILES + 1)), ""))
    assert "more than 20 MiB" in embedded(**source(tmp_path / "big")).fatal
    assert "more than 32 folders deep" in embedded(**source(tmp_path / "deep")).fatal
    assert "more than 5000 files" in embedded(**source(tmp_path / "many")).fatal
    many = dict.fromkeys(map(str, range(limits.MAX_FILES)), "")
    assert "exceed 5000 files" in embedded(thing("a"), files=many).fatal


def test_a_folders_schema_can_be_read_by_itself(tmp_path):
    openapi = folder_schema(str(write(tmp_path / "a", schema("size: 1"))), {})
    assert list(openapi["properties"]) == ["size"]
    assert folder_schema(str(write(tmp_path / "b", {"a.yml": thing("a")})), {}) is None
    with pytest.raises(ComposeError, match="does not exist"):
        folder_schema(str(tmp_path / "c"), {})
