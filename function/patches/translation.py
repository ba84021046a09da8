"""One step of function-patch-and-transform, as the template of a ytt step.

    base: {spec: {region: eu-west-1}}                spec:
    patches:                                   ->      region: #@ xp.get(data.values, "region",
    - fromFieldPath: spec.region                                          "eu-west-1")

Each patch becomes a `Value` (`sources`, `transforms`), which is put into the tree of its target
(`tree`): a resource, the XR's status or the environment. The trees are then written in order
(`resource`, `writing`).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from function.compose.observed.readiness import has_own_rule
from function.errors import Mistake, UserError
from function.kube import objects
from function.manifests.reader import Manifest, check
from function.patches import model, sets, tree
from function.patches.code import HELPERS, XP, Names, Value, call, literal, use
from function.patches.comments import Comments
from function.patches.model import Patch, PatchSet, Path, Resource, Untranslatable, keys_of
from function.patches.resource import allow_no_name, document, needs_code
from function.patches.sets import Change, Draft
from function.patches.sources import Sources
from function.patches.transforms import Transforms, needed, stringified
from function.patches.tree import Constant, Map, Node, Patched, Trees, Write, words_of
from function.patches.writing import function, written
from function.wording import did_you_mean

_META = "apiVersion: meta.ytt.fn.crossplane.io/v1alpha1"
_REFERENCE = "writeConnectionSecretToRef"
_HELM_VALUES = ("spec", "forProvider", "values")
_MERGED = "later steps get this map merged into the environment's, not in its place"


@dataclass(frozen=True)
class Setting:
    """What is known of the step beyond its input."""

    schema: Any = None
    """The XRD's."""

    is_v2: bool | None = None
    """Whether the XR is one of Crossplane 2, which cannot publish connection details."""

    is_legacy: bool = False
    """Whether the patches are those of `mode: Resources`."""

    is_last: bool = False

    earlier: str = ""
    """The inputs of the steps before it, as text."""

    is_literal: bool = False
    """Whether to do just what the function does, also where ours is safer or reads better."""


@dataclass(frozen=True)
class Translation:
    template: str
    helpers: str
    has_auto_ready: bool
    notices: Sequence[str]

    def input(self, **source: Any) -> dict[str, Any]:
        """With the templates inline, unless another source is given."""
        files = {"files": {HELPERS: self.helpers}} if self.helpers else {}
        return {
            "apiVersion": "ytt.fn.crossplane.io/v1beta1",
            "kind": "YTT",
            **({"autoReady": True} if self.has_auto_ready else {}),
            **(source or {"source": "Inline", "inline": self.template, **files}),
        }


def translate(given: Manifest, setting: Setting, comments: Comments | None = None) -> Translation:
    """The comments that go into the template are taken out of `comments`."""
    return _Translator(check(model.Input, given), setting, comments or Comments()).run()


class _Translator:
    def __init__(self, given: model.Input, setting: Setting, comments: Comments) -> None:
        self.given, self.setting, self.comments = given, setting, comments
        self.names = Names()
        self.sources = Sources(self.names, setting.schema)
        self.status, self.details = Map(), Map(is_given=False)
        self.checks: dict[str, None] = {}
        self.has_auto_ready = False
        self.notices: dict[str, None] = {}
        self.mistakes: dict[Mistake, None] = {}

    def run(self) -> Translation:
        given = self.given
        for patch in given.environment.patches if given.environment else ():
            self._patch(patch)
        checks = self._take_checks()
        drafts = {}
        for resource in given.resources:
            with self._at(resource.called(_called(resource))):
                if resource.name in drafts or not resource.name:
                    raise Untranslatable("each resource needs a name of its own")
                drafts[resource.name] = self._read(resource)
        shared = [(each, sets.take_out(each.name, drafts)) for each in given.patchSets]
        sections = [self._document(each) for each in drafts.values()]
        details = self._details()
        has_secret = bool(details) and self.setting.is_v2 is not False
        for each, found in shared:
            if found:
                is_for_all = not has_secret and len(found.users) == len(drafts) > 1
                comments = self.comments.within(each.written)
                sections.append(found.lines(self.names, comments, is_for_all=is_for_all))
        sections += [self._status(), details]
        if self.mistakes:
            raise UserError.of(*self.mistakes)
        if self.sources.environment_writes:
            context = Map({"data": self.sources.context()})
            lines = written(Trees(self.names, "environment"), context)
            sections.append(["---", _META, "kind: Context", *lines])
        parts = [*given.patchSets, *filter(None, [given.environment])]
        heading = [line for part in parts for line in self.comments.within(part.written)]
        texts = ["".join(f"{line}\n" for line in lines) for lines in (heading, checks, *sections)]
        template, helpers = self.names.finish(texts[0], list(filter(None, texts[1:])))
        return Translation(template, helpers, self.has_auto_ready, list(self.notices))

    def _take_checks(self) -> list[str]:
        """A required field that holds back no resource fails the step."""
        checks, self.checks = list(self.checks), {}
        return checks

    @contextmanager
    def _at(self, where: Mistake) -> Iterator[None]:
        """So that one run names every mistake."""
        try:
            yield
        except Untranslatable as error:
            self.mistakes[where._replace(text=f"{where.text}: {error}")] = None

    # Patches

    def _read(self, resource: Resource) -> Draft:
        heading = self.comments.above(resource.written.line - 1)
        base: Node = Patched(Value(f"{XP}.desired({literal(resource.name)})", has_nulls=True))
        if resource.base is not None:
            base = tree.from_base(resource.written["base"], self.comments)
            if not (resource.base.get("apiVersion") and resource.base.get("kind")):
                raise Untranslatable("its base needs an apiVersion and a kind")
        draft = Draft(resource, heading, base)
        for patch, patch_set in self.given.patches_of(resource):
            self._patch(patch, draft, patch_set)
        for detail in resource.connectionDetails:
            with self._at(detail.called(f'the connection detail "{detail.name}"')):
                self._detail(detail, resource.name)
        return draft

    def _patch(self, patch: Patch, draft: Draft | None = None, of: PatchSet | None = None) -> None:
        """A patch to the XR or the environment is applied, and one to a resource is drafted."""
        owner = _called(draft.resource) if draft else "the environment"
        owner = f'the patch set "{of.name}"' if of else owner
        to = f" to {patch.target}" if patch.target else ""
        where = patch.called(f"the patch of {owner}{to}")
        with self._at(where):
            if patch.type == "PatchSet":
                name, known = patch.patchSetName or "", [s.name for s in self.given.patchSets]
                if name in known:
                    raise Untranslatable("only a resource can use a patch set")
                raise Untranslatable(f'there is no patch set "{name}"{did_you_mean(name, known)}')
            _, side = patch.direction(has_resource=draft is not None)
            path = keys_of(needed(patch.target, "toFieldPath"))
            if tree.ANY in path and (patch.is_combine or "[*]" not in str(patch.target)):
                raise Untranslatable("its * is a key today; only [*] is a wildcard, in no combine")
            value = self._value(patch, path, draft, where)
            policy = patch.policy.toFieldPath if patch.policy else "Replace"
            write = Write(path, value, policy, self.comments.within(patch.written))
            if draft and side == "resource":
                draft.changes.append(Change(write, where, (of.name, id(patch)) if of else None))
            elif side == "xr":
                self._to_xr(write, where)
            else:
                if value.type == "object" and policy == "Replace" and not self.setting.is_last:
                    self.notices[f"{where}: {_MERGED}"] = None
                self.sources.environment_writes.append(write)
                self.sources.written(path[:1])

    def _value(self, patch: Patch, target: Path, draft: Draft | None, where: Mistake) -> Value:
        source, side = patch.direction(has_resource=draft is not None)
        values = []
        for given in needed(patch.sources or None, "fromFieldPath"):
            path = keys_of(given)
            if source == "xr":
                is_copied = side == "resource" and not patch.transforms and not patch.is_combine
                can_be_null = self.sources.is_free_form(path) or target == _HELM_VALUES
                with_nulls = is_copied and (can_be_null or self.setting.is_literal)
                value = self.sources.xr(path, with_nulls=with_nulls)
            elif draft and source == "resource":
                value = self.sources.resource(draft.resource.name, path)
            else:
                value = self.sources.environment(path)
            if draft and side == "resource" and patch.is_required and value.guards:
                draft.needs[given] = value
            elif not draft and patch.is_required and value.guards:
                missing = literal(f"{given} is required")
                self.checks[f"#@ {value.guards[0]} or fail({missing})"] = None
            values.append(value)

        def notify(text: str) -> None:
            self.notices[f"{where}: {text}"] = None

        is_rewritten = source == "environment" and bool(self.sources.environment_writes)
        has_integers = self.setting.is_legacy or is_rewritten
        transforms = Transforms(self.names, words_of(target), has_integers, notify)
        value = values[0]
        if patch.is_combine and patch.combine:
            value = transforms.format(patch.combine.string.fmt, values)
        for transform in patch.transforms:
            value = transforms.apply(value, transform)
        return value

    def _to_xr(self, write: Write, where: Mistake) -> None:
        if write.path[0] == "status":
            self._check_against_earlier(write)
            Trees(self.names, "status").put(self.status, write)
        elif self.setting.is_legacy:
            raise Untranslatable(
                "a function can write only the XR's status; patch a field under status, and"
                " read it from there"
            )
        else:
            text = "it is left out, since Crossplane takes only the XR's status from a function"
            self.notices[f"{where}: {text}"] = None
            self.status.comments += write.comments

    def _check_against_earlier(self, write: Write) -> None:
        """A template cannot read the status that earlier steps desire. It is merged over it."""
        keys = [key for key in write.path if isinstance(key, str)]
        builds_on_it = write.policy != "Replace" or len(keys) < len(write.path)
        if builds_on_it and len(keys) > 1 and keys[1] in self.setting.earlier:
            raise Untranslatable(
                f"it adds to status.{keys[1]}, which an earlier step may write too, and a template"
                " would replace that; write the field in one step"
            )

    # Composed resources

    def _document(self, draft: Draft) -> list[str]:
        trees, root = Trees(self.names, draft.resource.name), draft.base
        for change in draft.changes:
            with self._at(change.where):
                root = trees.put(root, change.write)
        needs = needs_code(trees, draft.needs, is_literal=self.setting.is_literal)
        arguments = {"needs": needs, "ready": self._ready(draft.resource)}
        heading = draft.heading + self.comments.within(draft.resource.written)
        return heading + document(trees, root, draft.resource.base or {}, arguments)

    def _ready(self, resource: Resource) -> str:
        """Nothing if `autoReady` judges as the function does, by the Ready condition."""
        name, base = literal(resource.name), resource.base or {}
        is_true = f'{XP}.condition({name}, "Ready")["status"] == "True"'
        tests = []
        for each in resource.readinessChecks:
            with self._at(each.called(f"a readiness check of {_called(resource)}")):
                tests.append(self._readiness(each, resource.name))
        tests = list(dict.fromkeys(filter(None, tests))) if tests else [is_true]
        kind = objects.group_of(base.get("apiVersion")), str(base.get("kind"))
        if tests == [is_true] and base and not has_own_rule(*kind) and not self.setting.is_literal:
            self.has_auto_ready = True
            return ""
        code = " and ".join(tests) or f"{XP}.observed({name}) != None"
        if not self.setting.is_last:  # False would overrule a later function-auto-ready.
            code += ' or "Unspecified"'
        return self.names.variable([f"{resource.name} ready"], code) if len(tests) > 1 else code

    def _readiness(self, given: model.ReadinessCheck, name: str) -> str:
        if given.type == "None":
            return ""
        if given.type == "MatchCondition":
            condition = needed(given.matchCondition, "matchCondition")
            found = f"{XP}.condition({literal(name)}, {literal(condition.type)})"
            test = f'{found}["status"] == {literal(condition.status)}'
            exists = f"{XP}.observed({literal(name)}) != None and "
            return exists * (condition.status == "Unknown") + test
        code = self.sources.resource(name, keys_of(needed(given.fieldPath, "fieldPath"))).code
        if given.type == "MatchString":
            return f"{code} == {literal(needed(given.matchString or None, 'matchString'))}"
        if given.type == "MatchInteger":
            number = needed(given.matchInteger or None, "matchInteger")
            if self.setting.is_legacy:
                return f"{code} == {number}"
            self.notices[
                f"{given.written.where()}: MatchInteger never passes in the function, so the"
                f' template never calls "{name}" ready either. To mend that, write'
                f" ready=xp.observed({literal(name)}, {literal(given.fieldPath)}) == {number}"
            ] = None
            return "False"
        return code + {"NonEmpty": " != None", "MatchTrue": " == True"}.get(given.type, " == False")

    # The XR

    def _status(self) -> list[str]:
        trees = Trees(self.names, "status")
        status = trees.settled(self.status.items.get("status"), ("status",))
        if status is None:
            return self.status.comments
        comments = [*self.status.comments, *status.comments]
        if not isinstance(status, Map):
            return [*comments, f"--- #@ {XP}.status({trees.short(status, ('status',))})"]
        name = self.names.reserve(["xr", "status"])
        body = function(name, written(trees, status))
        return [*comments, *body, f"--- #@ {XP}.status({name}())"]

    def _detail(self, detail: model.ConnectionDetail, name: str) -> None:
        if detail.type == "FromValue":
            exists = f"{XP}.observed({literal(name)})"
            value = Value(literal(needed(detail.value, "value")), (exists,))
        elif detail.type == "FromFieldPath":
            path = keys_of(needed(detail.fromFieldPath, "fromFieldPath"))
            value = stringified(self.sources.resource(name, path))
        else:
            key = needed(detail.fromConnectionSecretKey, "fromConnectionSecretKey")
            lookup = f"{XP}.connection({literal(name)}).get({literal(key)}"
            value = self.names.lookup([name, key], lookup)
        write = Write((detail.name,), value, comments=self.comments.within(detail.written))
        Trees(self.names, "details").put(self.details, write)

    def _details(self) -> list[str]:
        """Crossplane publishes those of a v1 XR. For a v2 XR the function composes a Secret."""
        if not self.details.items:
            return []
        trees, is_v2 = Trees(self.names, "details"), self.setting.is_v2
        self.details.is_given = True
        meta = ["---", _META, "kind: CompositeConnectionDetails"]
        if is_v2 is False:
            return [*meta, *written(trees, Map({"stringData": self.details}))]
        if "onnectionDetails" in self.setting.earlier:
            text = (
                "for an XR of Crossplane 2 this step's Secret also"
                " has an earlier step's connection details, which a template cannot read; list"
                " them in one step, or give --xrd if the XR is of Crossplane 1"
            )
            self.mistakes[self.given.called(text)] = None
        name = self.names.reserve(["connection details"])
        lines = function(name, written(trees, self.details))
        details = self.names.reserve(["details"])
        lines.append(f"#@ {details} = {call('present', f'{XP}.merge({name}())')}")
        if is_v2:
            return [*lines, f"#@ if {details}:", *self._secret(details), "#@ end"]
        return [
            *lines,
            "#! An XR of Crossplane 2 cannot publish connection details, and gets a Secret.",
            f'#@ if {XP}.get({use("data")}.values, "crossplane") == None:',
            *meta,
            f"stringData: #@ {details}",
            f"#@ elif {details}:",
            *self._secret(details),
            "#@ end",
        ]

    def _secret(self, details: str) -> list[str]:
        trees, given = Trees(self.names, "secret"), self.given.writeConnectionSecretToRef
        # The XR's reference beats the input's as a whole, and that the default. Patches come last.
        keys = ("name", "namespace")
        metadata = Map({key: Constant(it) for key in keys if (it := getattr(given, key, None))})
        if not metadata.items:
            metadata.items["name"] = Patched(Value(f'{XP}.xr_name + "-connection"', is_filled=True))
            metadata.items["namespace"] = Patched(self.sources.xr(("metadata", "namespace")))
        declared = objects.field(self.setting.schema, "properties", "spec", "properties")
        if declared is None or _REFERENCE in declared:
            own = self.sources.xr(("spec", _REFERENCE))
            for key in keys:
                field_of = own.giving(f"{XP}.get({own.code}, {literal(key)})", "string")
                trees.put(metadata, Write((key,), field_of))
        for patch in given.patches if given else ():
            where = patch.called("the patch of the connection secret")
            with self._at(where):
                if patch.target not in keys or "FromComposite" not in patch.type:
                    raise Untranslatable("it must go from the XR to name or namespace")
                path = (str(patch.target),)
                trees.put(metadata, Write(path, self._value(patch, path, None, where)))
        allow_no_name(trees, metadata)
        named = f'{XP}.annotations({XP}.xr_name + "-connection-secret", ready=True)'
        metadata.items["annotations"] = Patched(Value(named))
        encoded = f"{{key: {use('base64')}.encode(value) for key, value in {details}.items()}}"
        secret: dict[str, Node] = {"apiVersion": Constant("v1"), "kind": Constant("Secret")}
        secret |= {"metadata": metadata, "type": Constant("connection.crossplane.io/v1alpha1")}
        secret["data"] = Patched(Value(encoded))
        return [*self._take_checks(), "---", *written(trees, Map(secret))]


def _called(resource: Resource) -> str:
    return f'the resource "{resource.name}"'
