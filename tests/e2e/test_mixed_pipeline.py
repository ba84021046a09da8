"""A real function-go-templating step makes a Deployment, and a ytt step overlays it."""

import yaml

from tests.e2e.programs import ROOT, program, serving
from tests.e2e.rendering import composed, documents, render
from tests.server.running import Server

XR = {
    "apiVersion": "example.org/v1",
    "kind": "XApp",
    "metadata": {"name": "shop"},
    "spec": {"image": "shop:1.2", "port": 8080},
}


def development(name, target):
    annotations = {
        "render.crossplane.io/runtime": "Development",
        "render.crossplane.io/runtime-development-target": target,
    }
    return {
        "apiVersion": "pkg.crossplane.io/v1beta1",
        "kind": "Function",
        "metadata": {"name": name, "annotations": annotations},
        "spec": {"package": f"registry.example.org/{name}:v0.1.0"},
    }


def test_an_overlay_edits_another_functions_deployment(tmp_path):
    address = "127.0.0.1:9444"
    other = [program("GO_TEMPLATING"), "--insecure", "--address", address]
    xr, functions = tmp_path / "xr.yaml", tmp_path / "functions.yaml"
    with serving(*other, port=9444, log=tmp_path / "log"), Server("--workers", "1") as server:
        targets = {"function-go-templating": address, "function-ytt": server.address}
        xr.write_text(yaml.safe_dump(XR))
        functions.write_text(yaml.safe_dump_all(development(*each) for each in targets.items()))
        rendered = documents(render(xr, ROOT / "tests/e2e/manifests/mixed.yaml", functions))

    resources = composed(rendered)
    assert set(resources) == {"deployment", "settings", "service"}
    containers = [
        {"name": "sidecar", "image": "proxy"},
        {"name": "app", "image": "shop:1.2", "ports": [{"containerPort": 8080}]},
    ]
    assert resources["deployment"]["spec"] == {
        "replicas": 3,
        "template": {"spec": {"containers": containers}},
    }
    assert resources["settings"]["data"] == {"script": "#@ fail('this is data, not a template')"}
    # The edited Deployment kept its readiness. The oldest CLIs print no conditions.
    for condition in rendered[0].get("status", {}).get("conditions", []):
        assert condition["status"] == "True", condition
