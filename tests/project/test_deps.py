"""`deps`, against a registry on loopback."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest
import yaml

from function import project
from function.errors import UserError
from function.project.versions import Range
from function.schemas import Catalog
from tests.cli.authoring import failure, run, write
from tests.oci.registry import digest, docker_config, tgz
from tests.project.repositories import Packages, composition, crd, dump, meta, platform, xrd


def deps(*flags):
    result = run("deps", *flags)
    assert result.exit_code == 0, result.output
    return result.output


def pinned():
    lock = yaml.safe_load(Path("function-ytt.lock").read_text())
    return {each["package"].partition("/")[2]: each["version"] for each in lock["packages"]}


def has_bucket():
    found = project.find()
    found.require_packages()
    return bool(Catalog(found.schema_paths).get("s3.example.org/v1", "Bucket"))


def provider(registry, *tags, **options):
    for tag in tags:
        novelty = crd(f"Of{len(registry.content)}")
        name = registry.publish("s3", tag, meta(), crd(), novelty, **options)
    return name


def declare(name, version):
    write("crossplane.yaml", meta("Configuration", {"provider": name, "version": version}))


def test_it_fetches_only_the_base_layer_and_then_works_offline(registry):
    name = provider(registry, "v1.0.0")
    platform(f"packages: ['{name}:v1.0.0']\n")
    assert deps().splitlines() == [
        f"Resolving {name} v1.0.0",
        f"Fetching {name} (0.0 MiB)",
        f"Unpacking {name}",
        f"Fetched {name} v1.0.0: 2 CRDs",
        "function-ytt.lock pins 1 package.",
    ]
    assert (registry.count("/blobs/"), registry.count(digest(Packages.PROGRAM))) == (1, 0)
    assert registry.tags["s3"]["v1.0.0"] in Path("function-ytt.lock").read_text()
    registry.stop()
    assert deps().startswith("Cached ")
    assert has_bucket()


def test_an_image_that_marks_no_base_layer_is_searched(registry):
    platform(f"packages: ['{provider(registry, 'latest', marked=False)}:latest']\n")
    deps()
    assert has_bucket()


@pytest.mark.parametrize(
    ("file", "api_version", "field", "entry"),
    [
        ("package/crossplane.yaml", "meta.pkg.crossplane.io/v1", "dependsOn", "provider"),
        ("upbound.yaml", "meta.dev.upbound.io/v2alpha1", "dependsOn", "package"),
        ("crossplane-project.yaml", "dev.crossplane.io/v1alpha1", "dependencies", "package"),
    ],
)
def test_it_reads_what_crossplane_s_files_declare(registry, file, api_version, field, entry):
    name = provider(registry, "v1.9.0", "v2.0.0", "v1.10.0", "v1", "v1.11.0-rc.1")
    entries = [
        {entry: name, "version": ">=v1.0.0, <v2"},
        {"kind": "Function", "package": f"{registry.host}/absent", "version": "v1"},
        {"function": f"{registry.host}/absent", "version": "v1"},
    ]
    if field == "dependencies":
        entries = [{"type": "xpkg", "xpkg": each} for each in entries]
    platform()
    write(file, dump({"apiVersion": api_version, "kind": "Project", "spec": {field: entries}}))
    write("helm/crossplane.yaml", "args: [${flag}\n")
    deps()
    assert pinned() == {"s3": "v1.10.0"}


def test_a_dependency_that_is_no_package_is_named():
    platform()
    spec = {"apiDependencies": [{"type": "crd", "http": {"url": "https://example.org/crd.yaml"}}]}
    write("upbound.yaml", dump({"apiVersion": "meta.dev.upbound.io/v2alpha1", "spec": spec}))
    assert deps().startswith("upbound.yaml:4: this dependency is no package")
    assert not Path("function-ytt.lock").exists()


def test_a_configuration_brings_its_apis_and_its_providers(registry):
    name = provider(registry, "v1.0.0", "v1.1.0", "v2.0.0")
    documents = meta("Configuration", {"provider": name, "version": "~1.0"}), xrd("Net")
    network = registry.publish("net", "v1.0.0", *documents, composition("nets", "Net"))
    platform(f"packages: ['{network}:v1.0.0']\n")
    declare(name, ">=v1.0.0")
    assert "v1.0.0: 1 Composition, 1 XRD" in deps()
    assert pinned() == {"net": "v1.0.0", "s3": "v1.0.0"}
    assert [each["metadata"]["name"] for each in project.find().compositions] == ["apps", "nets"]
    declare(name, "^2")
    message = failure(run("deps"))
    assert "crossplane.yaml:7 asks for ^2" in message
    assert f"{network} v1.0.0 asks for ~1.0" in message


def test_the_lock_holds_until_an_update_or_an_edit(registry, tmp_path, monkeypatch):
    platform()
    declare(name := provider(registry, "v1.0.0"), "v1")
    deps()
    lock = Path("function-ytt.lock").read_text()
    provider(registry, "v1.0.0", "v1.1.0", "v2.0.0")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another machine"))
    with pytest.raises(UserError, match=r"crossplane.yaml:7: .*run `function-ytt deps`"):
        has_bucket()
    deps()
    assert Path("function-ytt.lock").read_text() == lock
    deps("--update")
    assert pinned() == {"s3": "v1.1.0"}
    declare(name, "v2")
    with pytest.raises(UserError, match="run `function-ytt deps`"):
        has_bucket()
    deps()
    assert pinned() == {"s3": "v2.0.0"}
    Path("crossplane.yaml").unlink()
    deps()
    assert pinned() == {}


def test_a_lock_with_a_merge_conflict_can_be_written_anew(registry):
    platform(f"packages: ['{provider(registry, 'v1.0.0')}:v1.0.0']\n")
    write("function-ytt.lock", "<<<<<<< HEAD\npackages: []\n")
    assert "deps --update" in failure(run("deps"))
    deps("--update")
    assert has_bucket()


def test_a_name_with_no_host_takes_that_of_packages(registry):
    name = registry.publish("team/s3", "v1.0.0", meta(), crd())
    platform()
    declare("team/s3", "v1")
    assert "crossplane.yaml:7: cannot fetch team/s3: begin with" in failure(run("deps"))
    platform(f"packages: ['{name}:v1.0.0']\n")
    deps()
    assert has_bucket()


def test_it_uses_docker_s_login(tmp_path):
    with Packages("bearer") as registry:
        platform()
        declare(provider(registry, "v1.0.0"), "v1")
        assert f"docker login {registry.host}" in failure(run("deps"))
        write(tmp_path / "docker/config.json", docker_config(registry.host))
        deps()
    assert has_bucket()


@pytest.mark.parametrize("sent", [b"\x1f\x8b cut short", tgz({"package.yaml": meta()})])
def test_a_layer_that_does_not_match_its_digest_leaves_nothing(registry, sent, tmp_path):
    platform(f"packages: ['{provider(registry, 'v1.0.0')}:v1.0.0']\n")
    registry.intercept = lambda seen: (200, {}, sent) if "/blobs/" in seen.path else None
    assert "does not match its digest" in failure(run("deps"))
    assert not Path("function-ytt.lock").exists()
    assert not list(tmp_path.glob("cache/**/*.yaml"))


def test_an_image_that_is_no_package_is_refused(registry):
    platform(f"packages: ['{registry.put(Packages.PROGRAM)}']\n")
    assert "it has no package.yaml" in failure(run("deps"))


def test_an_interrupted_fetch_and_a_thinned_cache_are_mended(registry, tmp_path, monkeypatch):
    platform(f"packages: ['{provider(registry, 'v1.0.0')}:v1.0.0']\n")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("function.project.cache._size", interrupt)
        assert run("deps").exit_code == 1
    assert not list(tmp_path.glob("cache/*/packages/*"))
    deps()
    next(tmp_path.glob("cache/**/2.yaml")).unlink()
    with pytest.raises(UserError, match="run `function-ytt deps`"):
        has_bucket()
    deps()
    assert has_bucket()


def test_two_at_once_leave_one_whole_package(registry, tmp_path):
    platform(f"packages: ['{provider(registry, 'v1.0.0')}:v1.0.0']\n")
    both = threading.Barrier(2, timeout=60)

    def meet(seen):
        if "/blobs/" in seen.path:
            both.wait()

    registry.intercept = meet
    started = [subprocess.Popen([sys.executable, "-m", "function", "deps"]) for _ in range(2)]
    assert [each.wait(120) for each in started] == [0, 0]
    assert len(list(tmp_path.glob("cache/*/packages/*"))) == 1
    assert has_bucket()


def test_it_needs_a_project():
    assert "`function-ytt init` writes one" in failure(run("deps"))


TAGS = "v0.0.3 v0.2.3 v0.2.9 v0.3.0 v1.2.0 v1.2.3 v1.3.0-rc.1 v1.3.0 v2.0.0 v2 latest"


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("v1.2.3", "v1.2.3"),
        ("1.2", "v1.2.0 v1.2.3"),
        ("1.x", "v1.2.0 v1.2.3 v1.3.0"),
        (">= v1.2.3", "v1.2.3 v1.3.0 v2.0.0"),
        (">=v1.2.3-0 <v2", "v1.2.3 v1.3.0-rc.1 v1.3.0"),
        (">1.2", "v1.3.0 v2.0.0"),
        (">=1, <=1.2", "v1.2.0 v1.2.3"),
        ("~1.2.1", "v1.2.3"),
        ("^1.2.1", "v1.2.3 v1.3.0"),
        ("^0.2.3", "v0.2.3 v0.2.9"),
        ("^0.0.3", "v0.0.3"),
        ("1.2.1 - 1.3", "v1.2.3 v1.3.0"),
        ("v1, !=1.2.3 || v2", "v1.2.0 v1.3.0 v2.0.0"),
    ],
)
def test_ranges(text, allowed):
    assert [tag for tag in TAGS.split() if Range(text).allows(tag)] == allowed.split()


def test_a_malformed_range_gets_its_line():
    platform()
    declare("registry.example.org/s3", "newest")
    assert 'crossplane.yaml:7: "newest" is neither' in failure(run("deps"))
