"""`schema`, an edit, and `xrd --base`, judged by what the API server then takes."""

import yaml

from tests.cli.test_schema import XRD
from tests.e2e.programs import FUNCTION_YTT, eventually, output

GROUP = "based.example.org"
EU = {"region": "eu"}
TAKEN = [EU, EU | {"size": "large", "replicas": 2, "tags": {"a": "b"}}, {"region": "us"}]
REFUSED = [{}, {"region": None}, {"region": "eu-1"}, {"region": "us", "size": "large"}]
REFUSED += [EU | more for more in ({"size": "big"}, {"replicas": 3}, {"tags": {"a": 1}}, {"x": 1})]
NEWLY_TAKEN = [EU | {"public": True}]
NEWLY_REFUSED = [EU | {"replicas": 10}]


def test_an_updated_xrd_differs_only_in_what_was_edited(cluster, tmp_path):
    def taken():
        return [spec for spec in TAKEN + REFUSED + NEWLY_TAKEN + NEWLY_REFUSED if takes(spec)]

    def takes(spec):
        xr = {"apiVersion": f"{GROUP}/v1", "kind": "App", "metadata": {"name": "a"}, "spec": spec}
        try:
            cluster.apply(xr, dry_run=True)
        except AssertionError:
            return False
        return True

    base, schema = tmp_path / "xrd.yaml", tmp_path / "templates/schema.yml"
    base.write_text(XRD.replace("example.org", GROUP))
    cluster.establish(yaml.safe_load(base.read_text()))
    assert taken() == TAKEN + NEWLY_REFUSED

    schema.parent.mkdir()
    generated = output(FUNCTION_YTT, "schema", base)
    schema.write_text(generated.replace("min=1", "min=1, max=8") + "public: false\n")
    cluster.apply(yaml.safe_load(output(FUNCTION_YTT, "xrd", schema.parent, "--base", base)))
    eventually(lambda: takes(*NEWLY_TAKEN))
    assert taken() == TAKEN + NEWLY_TAKEN
