"""A placeholder's value is never blamed on a template, and hides none of the template's slips."""

import pytest
import yaml

from tests.cli.authoring import folder, write  # noqa: F401
from tests.local.simulating import compose, crd, findings, part, simulate

CHECKS = "autoReady: true\nchecks: {schemas: true, strict: true}"
FIELDS = {
    "arn": {"type": "string", "pattern": "^arn:"},
    "tier": {"type": "string", "enum": ["gold"]},
    "short": {"type": "string", "maxLength": 3},
    "ruled": {"type": "string", "x-kubernetes-validations": [{"rule": "self.startsWith('k-')"}]},
    "port": {"type": "integer", "minimum": 1024},
}


@pytest.fixture(autouse=True)
def schemas(folder):  # noqa: F811
    write("crds/part.yaml", crd(id={"type": "string"}, port={"type": "integer"}))
    user = yaml.safe_load(crd())
    user["spec"]["names"]["kind"] = "User"
    schema = user["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    schema["properties"]["spec"] = {"type": "object", "properties": FIELDS}
    write("crds/user.yaml", yaml.safe_dump(user))


def use(field, read="id", value="v", more=CHECKS, kind="Part"):
    compose(
        f'#@ v = xp.observed("vpc", "status.{read}")\n',
        part("vpc", kind=kind),
        part("user", f"{field}: #@ {value}", 'needs={"it": v}', kind="User"),
        more=more,
    )


@pytest.mark.parametrize("more", ["autoReady: true", CHECKS])
@pytest.mark.parametrize(
    "given",
    [
        ("arn",),
        ("tier",),
        ("short",),
        ("ruled",),
        ("port", "port"),
        ("arn", "id", 'v and v.upper().replace(".", "_")'),
    ],
)
def test_a_placeholder_that_breaks_a_rule_is_no_finding(given, more):
    use(*given, more=more)
    assert findings("--schemas", "crds") == []


def test_a_type_is_excused_only_if_it_was_made_up_too():
    use("port", kind="Unknown")
    assert findings("--schemas", "crds") == []
    use("port", more="autoReady: true")
    [line] = findings("--schemas", "crds")
    assert "spec.port must be an integer, not a string" in line


@pytest.mark.parametrize(
    ("given", "providers", "message"),
    [
        (("anr",), None, "unknown field spec.anr"),
        (("arn", "id", '"mine"'), None, 'spec.arn is "mine", but must match'),
        (("port", "port", "1"), None, "spec.port is 1, but must be at least 1024"),
        (("arn",), "vpc: {status: {id: real}}", 'spec.arn is "real", but must match'),
    ],
)
def test_a_real_slip_beside_a_placeholder_is_still_fatal(given, providers, message):
    use(*given)
    result = simulate("--schemas", "crds", providers=providers)
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_connection_detail_becomes_a_number_for_a_template_that_needs_one():
    compose(
        '#@ port = xp.connection("db").get("port")\n',
        part("db", "writeConnectionSecretToRef: {name: db, namespace: shop}"),
        part("app", "port: #@ int(port or 0)", 'needs={"the port": port}'),
    )
    assert findings() == []
