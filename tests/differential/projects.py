"""Random whole projects: files that load each other, share and change values, overlay and evaluate
a library.

Nearly all data has one shape, a record, so that any piece fits any other and most projects render:

    name: a
    tags: [t1]
    size: {cpu: 1, disks: [2]}

What may fail is mostly run under `assert.try_to`, so that the error's text is compared as well.
"""

import json
import random
import re
from typing import NamedTuple

MODULES = ("assert", "data", "library", "overlay", "struct", "template", "yaml")
FRAGMENTS = ("record", "patch", "guarded", "outer", "failing", "kept")
HELPERS = ("add", "grown", "is_web", "held", "box", "apply", "attempt")
TEMPLATES = ("a.yml", "b/x.yml", "b/c/w.yml", "m.yml", "z.yml")
LENIENT = "#@overlay/match-child-defaults missing_ok=True\n"


class Project(NamedTuple):
    files: dict
    values: list
    """Two layers of plain values, such as two XRs would give."""
    flags: list


def project(rnd):
    return _Writer(rnd).project()


def arguments(made):
    """The files and the flags that render it with its first layer of values."""
    files = made.files | {"given.json": json.dumps(made.values[0])}
    return files, ["-f", ".", "--data-values-file", "given.json", *made.flags]


def indented(text, by="  "):
    return "".join(by + line for line in text.splitlines(keepends=True))


def code(*lines):
    return "".join(f"#@ {line}\n" for text in lines for line in text.split("\n"))


def with_loads(path, text):
    """The file, below a `load` of each name that it uses."""
    sources = {name: f"@ytt:{name}" for name in MODULES}
    if path != "parts.lib.yml" and not path.startswith("_ytt_lib"):
        sources |= dict.fromkeys(FRAGMENTS, "/parts.lib.yml")
        sources |= dict.fromkeys(HELPERS if path != "lib/help.star" else (), "/lib/help.star")
    used = set(re.findall(r"(?<![\w@.\"/])\w+", text))
    loads = {}
    for name, source in sources.items():
        if name in used:
            loads.setdefault(source, []).append(f'"{name}"')
    prefix = "" if path.endswith(".star") else "#@ "
    lines = [f'{prefix}load("{source}", {", ".join(names)})\n' for source, names in loads.items()]
    return "".join(lines) + text


class _Writer:
    def __init__(self, rnd):
        self.rnd = rnd
        self.has_library = self.chance(0.5)
        self.uses_library = False
        self.templates = rnd.sample(TEMPLATES, rnd.choice([1, 2, 2, 3]))

    def chance(self, share):
        return self.rnd.random() < share

    def pick(self, *choices):
        """One of these. A function is called, so that only the chosen part is generated."""
        choice = self.rnd.choice(choices)
        return choice() if callable(choice) else choice

    def number(self):
        return self.rnd.randint(1, 9)

    def project(self):
        # These files come from a smaller stock, so that the engine's cache spares most compiling.
        stock = _Writer(random.Random(self.rnd.randrange(60)))
        files = {"parts.lib.yml": stock.fragments(), "lib/help.star": self.helpers()}
        files["values.yml"] = self.values()
        if self.chance(0.4):
            files["schema.yml"] = self.schema()
        for path in self.templates:
            # A library is found from the folder of the file, so only some files can evaluate it.
            files[path] = self.template(at_top="/" not in path)
        if self.chance(0.2):
            files[self.pick("b/run.star", "k.star")] = f"{self.statement()}\n"
        flags = []
        if self.uses_library:
            files |= stock.library()
            files["m.yml"] = files.get("m.yml", "") + '--- #@ list(library.get("app").eval())\n'
            if self.chance(0.4):
                files["refs.yml"] = self.references()
            if self.chance(0.2):
                flags += ["--data-value-yaml", f"@app:web.tags=[f{self.number()}]"]
        if self.chance(0.3):
            flags += self.pick(["--data-value-yaml", "web.size.cpu=7"], ["-v", "db.name=flag"])
        files = {path: with_loads(path, text) for path, text in files.items()}
        return Project(files, [self.plain_values(), self.plain_values()], flags)

    # Data

    def plain_record(self, whole=False):
        size = {"cpu": self.number(), "disks": [self.number()]}
        size = {key: value for key, value in size.items() if whole or self.chance(0.6)}
        record = {"name": self.pick("a", "b", "c"), "tags": [f"t{self.number()}"], "size": size}
        return {key: value for key, value in record.items() if whole or self.chance(0.5)}

    def plain_values(self):
        return {key: self.plain_record() for key in ("web", "db") if self.chance(0.7)}

    def written(self, name="a", annotated=False):
        """A whole record, as YAML."""
        above = ["", "", ""]
        if annotated:
            above[0] = self.pick("", "#@overlay/match missing_ok=True\n", "#@overlay/replace\n")
            above[1] = self.pick("", "#@overlay/replace\n", "#@overlay/match missing_ok=True\n")
            above[2] = self.pick("", "#@overlay/append\n", "#@overlay/match by=overlay.index(0)\n")
        tags = self.pick("tags:\n- t1\n", "tags: [t1, t2]\n", "tags: []\n")
        disks = indented(f"disks:\n{above[2]}- {self.number()}\n")
        return f"{above[0]}name: {name}\n{above[1]}{tags}size:\n  cpu: {self.number()}\n{disks}"

    def record(self, depth=1):
        """An expression for a whole record. `one` and `two` are fragments of the file."""
        choices = ["one", "one", "two", "kept", 'record("r")', "outer()", "guarded(False)"]
        choices += [lambda: repr(self.plain_record(whole=True))]
        if depth:
            choices += [lambda: f"{self.apply()}({self.record(0)}, {self.change()})"] * 2
        return self.pick(*choices)

    def change(self):
        """An expression for an overlay on a record."""
        return self.pick(
            "patch()", "patch()", "one", "two", "kept", lambda: repr(self.plain_record())
        )

    def apply(self):
        return self.pick(
            "overlay.apply", "overlay.apply", 'getattr(overlay, "app" + "ly")', "apply"
        )

    def a_list(self):
        return f"data.values.{self.pick('web', 'web', 'db')}.{self.pick('tags', 'size.disks')}"

    def own_fragments(self):
        own = self.written("own", annotated=self.chance(0.2))
        second = self.pick("own()", "one", 'record("two")')
        return f"---\n#@ def own():\n{own}#@ end\n" + code("one = own()", f"two = {second}")

    # The files that others load

    def fragments(self):
        early = self.pick("return None", "return", 'return {"name": "early"}')
        outer = self.pick(
            *['#@ inner = record("inner")\n'] * 8,
            "#@ inner = guarded(True)\n",
            "#@ inner = assert.try_to(lambda: guarded(True))\n",
        )
        late = self.pick(*[""] * 30, "#@ guarded(True)\n", "#@ assert.try_to(failing)\n")
        bodies = {
            "record(name)": self.written("#@ name"),
            "patch()": self.written("patched", annotated=self.chance(0.5)),
            "guarded(leave)": f"#@ if leave: {early}\n{self.written('guarded')}",
            "failing()": 'name: f\ntags: #@ fail("no tags")\n',
            "outer()": outer + self.written("#@ type(inner)") + late,
        }
        functions = [f"---\n#@ def {head}:\n{body}#@ end\n" for head, body in bodies.items()]
        return "".join(functions) + code('kept = record("kept")')

    def helpers(self):
        held = self.pick("[]", "[]", "data.values", 'getattr(data.values, "db", None)')
        if self.chance(0.1):
            held = 'data.values.db.tags if hasattr(data.values, "db") else None'
        return (
            "def add(item): return data.values.web.tags.append(item)\n"
            "def grown():\n  disks = data.values.web.size.disks\n"
            "  disks += [0]\n  return disks\nend\n"
            "def is_web(value): return value == data.values.web\n"
            "def attempt(function): return assert.try_to(function)\n"
            f"held = {held}\nbox = struct.make(seen=[])\napply = overlay.apply\n"
        )

    # Schema and values

    def validation(self):
        return self.pick(
            "min_len=1",
            'one_of=["a", "b", "c", "own", "r", "two", "flag", "kept", "patched", "inner"]',
            '("new", lambda v: box.seen.append(v) or len(box.seen) < 3)',
            '("new", lambda v: state.seen.append(v) or state.seen.index(v) < 2)',
            '("few", lambda v: len(overlay.apply(one, {"tags": [v]})["tags"]) < 5)',
            '("said", lambda v: print(v) == None)',
            '("filled", lambda v: len(spliced()) == 3)',
            '("bound", struct.bind(lambda seen, v: seen.append(v) or len(seen) < 3, []))',
            '("default", lambda v, seen=[]: seen.append(v) or len(seen) < 3)',
            '("short", assert.max_len(9))',
        )

    def preamble(self):
        spliced = "---\n#@ def spliced():\n_: #@ template.replace(one)\n#@ end\n"
        said = code('print("loading")') * self.chance(0.1)
        return self.own_fragments() + spliced + code("state = struct.make(seen=[])") + said

    def stage_record(self, key):
        """A record in a schema or values document."""
        return self.pick(
            f"{key}: #@ one\n",
            f"{key}: #@ two\n",
            f"{key}:\n  _: #@ template.replace(one)\n",
            f'{key}: #@ record("r")\n',
            lambda: f"{key}:\n{indented(self.written())}",
        )

    def schema(self):
        def declared(key):
            if self.chance(0.4):
                return f"#@schema/type any=True\n{self.stage_record(key)}"
            rule = f"#@schema/validation {self.validation()}\n" * self.chance(0.7)
            default = f"#@schema/default {self.pick('one', repr(self.plain_record()))}\n"
            fields = f'{rule}name: a\ntags: [""]\nsize: {{cpu: 1, disks: [0]}}\n'
            return f"{default * self.chance(0.3)}{key}:\n{indented(fields)}"

        text = f"{self.preamble()}#@data/values-schema\n---\n{declared('web')}{declared('db')}"
        return text + f"#@data/values-schema\n{LENIENT}---\nweb: {{name: b}}\n" * self.chance(0.2)

    def values(self):
        text = f"{self.preamble()}#@data/values\n{LENIENT}---\n{self.stage_record('web')}"
        if self.chance(0.2):
            rule = f"#@assert/validate {self.validation()}\n"
            text += f"db:\n{indented(rule + self.written())}"
        else:
            text += self.stage_record("db")
        for _ in range(self.pick(0, 0, 1, 2)):
            text += f"#@data/values\n{LENIENT}---\n{self.edit(self.pick('web', 'db'))}"
        return text

    def edit(self, key, in_order=True):
        """An overlay's item for the record at `key`. ytt visits the documents of several files in
        a random order, so an edit that remembers its matches needs them `in_order`."""
        remembers = "two, left" if in_order else "left, kept"
        return self.pick(
            f"{key}: #@ one\n",
            f"{key}: #@ patch()\n",
            lambda: f"{key}: #@ {self.plain_record()!r}\n",
            lambda: f"{key}:\n{indented(self.written('edited', annotated=True))}",
            f"#@overlay/replace via=lambda left, right: one\n{key}: {{}}\n",
            f"#@overlay/replace via=lambda left, right: kept\n{key}: {{}}\n",
            f"#@overlay/replace via=lambda left, right: overlay.apply(left, two)\n{key}: {{}}\n",
            f"#@overlay/replace via=lambda left, right: overlay.apply({remembers})\n{key}: {{}}\n",
            f"#@overlay/replace\n{key}: #@ two\n",
        )

    # The library

    def library(self):
        own = "---\n#@ def own():\n" + self.written("lib") + "#@ end\n#@ one = own()\n"
        rule = self.pick("min_len=1", 'one_of=["a", "b", "lib", "own"]', "max_len=3")
        fields = (
            f'#@schema/validation {rule}\nname: lib\ntags: [""]\nsize: {{cpu: 1, disks: [0]}}\n'
        )
        files = {
            "show.yml": "---\nkind: app\nweb: #@ data.values.web\n",
            "help.star": "def more(item):\n  data.values.web.tags.append(item)\n"
            "  return data.values.web.tags\nend\n",
        }
        if self.chance(0.5):
            files["schema.yml"] = f"#@data/values-schema\n---\nweb:\n{indented(fields)}"
        else:
            files["values.yml"] = f"{own}#@data/values\n---\nweb: #@ one\nother: #@ one\n"
            files["show.yml"] += "other: #@ data.values.other\n"
        if self.chance(0.3):
            files["a/first.yml"] = code('data.values.web.tags.append("first")')
        if self.chance(0.3):
            match = '#@overlay/match by=overlay.subset({"kind": "app"})\n'
            files["patch.yml"] = f"{match}{LENIENT}---\nweb:\n{indented(self.written('o', True))}"
        return {f"_ytt_lib/app/{path}": text for path, text in files.items()}

    def references(self):
        late = self.pick("", " after_library_module=True")
        head = f'#@library/ref "@app"\n#@data/values{late}\n{LENIENT}---\n'
        return self.own_fragments() + head + self.edit("web")

    def instance(self):
        self.uses_library = True
        keywords = self.pick(
            "", "", ', alias="x"', ", dangerous_data_values_disable_validation=True"
        )
        text = f'library.get("app"{keywords})'
        for _ in range(self.rnd.randint(0, 2)):
            values = self.pick("given", "given", "data.values.db", self.change)
            values = values if values == "given" else f'{{"web": {values}}}'
            text += f".with_data_values({values}{self.pick('', ', plain=True')})"
        return text

    # Templates

    def statement(self):
        return self.pick(
            lambda: f"attempt(lambda: {self.a_list()}.append({self.number()}))",
            lambda: f"attempt(lambda: {self.a_list()}.append({self.number()}))",
            lambda: f"holder = {self.a_list()}",
            lambda: f"holder = struct.make(items={self.a_list()})",
            lambda: f"holder = [data.values.db, lambda x={self.a_list()}: x]",
            lambda: f"for each in [{self.a_list()}]:\n  last = len(each)\nend",
            'attempt(lambda: add("added"))',
            "attempt(grown)",
        )

    def expression(self, at_top):
        choices = [
            self.record,
            self.a_list,
            "data.values",
            lambda: f"attempt(lambda: {self.a_list()}.pop())",
            lambda: f"attempt(lambda: {self.apply()}({self.record()}, {self.change()}))",
            lambda: f"attempt(lambda: {self.apply()}({self.record()}, {self.misfit()}))",
            "[is_web(data.values.web), is_web(data.values.db), held == data.values]",
            lambda: f"attempt({self.pick('grown', 'failing', 'outer', 'lambda: guarded(True)')})",
            "[box.seen.append(1), box.seen]",
            lambda: f"[type({self.record()}[key]) for key in ('tags', 'size')]",
            lambda: f"overlay.subset({self.change()})(0, {self.record()}, None)",
        ]
        if self.has_library and at_top:
            choices += [
                lambda: f"attempt(lambda: list({self.instance()}.eval()))",
                lambda: f"attempt(lambda: {self.instance()}.data_values())",
                lambda: f'attempt(lambda: {self.instance()}.export("more")("more"))',
            ] * 2
        return self.pick(*choices)

    def misfit(self):
        return self.pick('{"size": {"gpu": 1}}', '{"tags": {"a": 1}}', 'one["size"]', "given")

    def splice(self):
        function = self.pick(
            *["template.replace"] * 4, "splice", 'getattr(template, "rep" + "lace")'
        )
        alias = self.pick("splice = template.replace", "splice = lambda x: template.replace(x)")
        before = code(alias) * (function == "splice")
        call = f"{function}({self.record()})"
        return before + self.pick(*[f"_: #@ {call}\n"] * 4, f"_: 0\n#@ {call}\n")

    def document(self, at_top):
        web = self.pick(
            lambda: f"web: #@ {self.record()}\n",
            lambda: f"web:\n{indented(self.splice())}",
            lambda: f"web:\n{indented(self.written())}",
        )
        shown = [f"- #@ {self.expression(at_top)}\n" for _ in range(self.rnd.randint(1, 3))]
        return f"---\nkind: {self.pick('A', 'B')}\n{web}shown:\n{''.join(shown)}"

    def overlay(self):
        by = self.pick(
            "overlay.subset(wanted)",
            'overlay.subset({"kind": "A"})',
            'overlay.and_op(overlay.subset(wanted), lambda i, left, right: "web" in left)',
            'lambda i, left, right: type(left) == "yamlfragment" and "shown" in left',
        )
        text = code('wanted = {"kind": "A"}') + f'#@overlay/match by={by}, expects="0+"\n'
        later = code('wanted["kind"] = "B"') * self.chance(0.5)
        return f"{text}{LENIENT}---\n{self.edit('web', len(self.templates) == 1)}{later}"

    def template(self, at_top):
        text = self.own_fragments() + "---\n#@ def values():\nweb: #@ two\n#@ end\n"
        text += code("given = values()")
        for _ in range(self.rnd.randint(1, 3)):
            text += code(self.statement()) * self.chance(0.6)
            if self.chance(0.2):
                text += code(f"attempt(lambda: {self.apply()}({self.record(0)}, {self.change()}))")
            text += self.overlay() if self.chance(0.3) else self.document(at_top)
        return text
