"""Made-up CRDs with the shape and size of a generated provider's: about 30 kB of YAML each."""

import yaml

GROUP, VERSION = "ec2.aws.upbound.io", "v1beta1"
_TYPES = {str: "string", bool: "boolean", int: "number", list: "array", dict: "object"}
_FILLER_FIELDS = 28


def _field(type, words=22, **more):
    return {"description": " ".join(["what it is for"] * (words // 4)), "type": type, **more}


def _object(properties, **more):
    return _field("object", properties=properties, **more)


def _policy():
    resolution = _field("string", 50, enum=["Required", "Optional"], default="Required")
    resolve = _field("string", 50, enum=["Always", "IfNotPresent"])
    return _object({"resolution": resolution, "resolve": resolve})


def _reference():
    return _object({"name": _field("string"), "policy": _policy()}, required=["name"])


def _parameter(name, value):
    strings = {"type": "string"}
    if name.endswith("Selector"):
        labels = _field("object", additionalProperties=strings)
        fields = {"matchControllerRef": _field("boolean"), "matchLabels": labels}
        return _object(fields | {"policy": _policy()})
    more = {list: {"items": strings}, dict: {"additionalProperties": strings}}
    return _field(_TYPES[type(value)], **more.get(type(value), {}))


def schema(parameters):
    """One that takes these fields of spec.forProvider, and many more."""
    given = {f"option{n}": "" for n in range(_FILLER_FIELDS)} | {"keyIdSelector": {}} | parameters
    fields = {name: _parameter(name, value) for name, value in given.items()}
    plain = {name: each for name, each in fields.items() if not name.endswith("Selector")}
    fields |= {f"{name[:-8]}Ref": _reference() for name in given.keys() - plain.keys()}
    actions = {"type": "string", "enum": ["Observe", "Create", "Update", "Delete", "*"]}
    creates = " || ".join(f"'{each}' in self.managementPolicies" for each in ("*", "Create"))
    rule = f"!({creates}) || has(self.forProvider.region) || has(self.initProvider.region)"
    spec = {
        "deletionPolicy": _field("string", 80, enum=["Orphan", "Delete"], default="Delete"),
        "forProvider": _object(fields),
        "initProvider": _object(fields),
        "managementPolicies": _field("array", 80, items=actions, default=["*"]),
        "providerConfigRef": _reference() | {"default": {"name": "default"}},
    }
    condition = {key: _field("string") for key in ("type", "status", "reason", "message")}
    status = {
        "atProvider": _object(plain | {"id": _field("string"), "arn": _field("string")}),
        "conditions": _field("array", items=_object(condition)),
    }
    checks = {"required": ["forProvider"], "x-kubernetes-validations": [{"rule": rule}]}
    return _object({"spec": _object(spec, **checks), "status": _object(status)}, required=["spec"])


def schemas_for(resources):
    """By kind, schemas that these managed resources fit."""
    parameters = {}
    for resource in resources:
        parameters.setdefault(resource["kind"], {}).update(resource["spec"]["forProvider"])
    return {kind: schema(fields) for kind, fields in parameters.items()}


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


def crd_text(kind, kind_schema):
    plural = kind.lower() + "s"
    version = {"name": VERSION, "served": True, "storage": True}
    spec = {"group": GROUP, "scope": "Cluster", "names": {"kind": kind, "plural": plural}}
    spec["versions"] = [version | {"schema": {"openAPIV3Schema": kind_schema}}]
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    return yaml.dump(
        crd | {"metadata": {"name": f"{plural}.{GROUP}"}, "spec": spec}, Dumper=_Dumper
    )


def write_folder(folder, needed, count):
    """The CRDs of `needed`, and others up to `count`. Gives their size in bytes."""
    texts = {kind: crd_text(kind, each) for kind, each in needed.items()}
    other = crd_text("Other", schema({}))
    for number in range(count - len(texts)):
        texts[f"Other{number}"] = other.replace("Other", f"Other{number}")
    return sum((folder / f"{kind.lower()}.yaml").write_text(text) for kind, text in texts.items())
