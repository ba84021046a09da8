from tests.differential import trees
from tests.differential.conftest import generated
from tests.differential.oracle import assert_same
from tests.differential.trees import LOADS, Code, Node

CONDITIONS = ["True", "False", "i == 1", "i % 2 == 0"]
VALUES = ["i", '"s" + str(i)', "[i, {}]", '{"k": [i]}', "None", "{}", "struct.make(k=i)", "(i,)"]
PIECES = [
    *("text", " ", "\n", "  \t", "é", "@", "(", "(@= str(i) @)", '(@-= "v" -@)', "(@ j = i -@)"),
    *(
        "(@ if i: @) yes (@- else: -@) no (@ end @)",
        "(@ for c in 'ab'.elems(): @)(@= c @)(@ end @)",
    ),
]

# ytt counts each `\n` in a templated string as a line, and crashes if that leads past the last.
ROOM = "\n" * 20


class Writer:
    """`functions` holds those defined so far, each with the type of its body."""

    def __init__(self, rnd):
        self.rnd = rnd
        self.functions = []

    def fragment(self, kind):
        calls = [f"{name}(i)" for name, body in self.functions if body is kind]
        return self.rnd.choice([*calls, *calls, '{"z": i}' if kind is dict else "[i, [2]]"])

    def value(self, depth):
        rnd = self.rnd
        roll = rnd.random()
        if depth > 0 and roll < 0.45:
            return self.container(rnd.choice([dict, list]), depth - 1)
        if roll < 0.6:
            return rnd.choice(trees.SCALARS)
        if roll < 0.7:
            return "".join(rnd.choices(PIECES, k=rnd.randint(1, 4)))
        if roll < 0.85:
            use = rnd.choice(["{}", "{}", "[{}]", "type({})", "len({})", "[x for x in {}]"])
            return Code(use.format(self.fragment(rnd.choice([dict, list]))))
        return Code(rnd.choice(VALUES))

    def container(self, kind, depth):
        rnd = self.rnd
        keys = rnd.sample([*trees.KEYS, "a ", "k(@= str(i) @)"], rnd.randint(1, 3))
        nodes = {}
        for key in keys:
            if rnd.random() < 0.12:
                key, value = f"_{len(nodes)}", Code(f"template.replace({self.fragment(kind)})")
            else:
                value = self.value(depth)
            nodes[key] = self.controlled(value, kind is dict)
        return nodes if kind is dict else list(nodes.values())

    def controlled(self, value, in_map):
        rnd = self.rnd
        condition, loop = rnd.choice(CONDITIONS), f"i in range({rnd.randint(0, 3)})"
        above, below = (), ()
        if rnd.random() < 0.35:
            above, below = rnd.choice(
                [
                    ((f"#@ if/end {condition}:",), ()),
                    ((f"#@ for/end {loop}:",), ()),
                    ((f"#@ if {condition}:",), ("#@ end",)),
                    ((f"#@ if {condition}:", "#@   i += 1", "#@ else/end:"), ()),
                    ((f"#@ for {loop}:", f"#@   if {condition}: continue"), ("#@ end",)),
                    ((f"#@ for {loop}:",), (f"#@   if {condition}: break", "#@ end")),
                    (("#@ i += 1", "#! a comment"), ()),
                ]
            )
        if in_map and rnd.random() < (0.9 if any("for" in line for line in above) else 0.3):
            above += ("#@yaml/map-key-override",)
        if rnd.random() < 0.25:
            above += ("#@yaml/text-templated-strings",)
        return Node(value, above, below)

    def function(self):
        rnd = self.rnd
        name, kind = f"f{len(self.functions)}", rnd.choice([dict, list])
        body = trees.items(self.container(kind, 1))
        ending = rnd.choice(["", "", "", "#@ return\n", "#@ if i == 2: return [7]\n"])
        self.functions.append((name, kind))
        return f"---\n#@ def {name}(i):\n{body}{ending}#@ end\n"


@generated("templates", accepted=0.7)
def test_templates(rnd):
    writer = Writer(rnd)
    text = LOADS + "".join(writer.function() for _ in range(rnd.randint(0, 2)))
    files = {}
    if writer.functions and rnd.random() < 0.4:
        names = ", ".join(f'"{name}"' for name, _ in writer.functions)
        files["parts.lib.yml"] = text + ROOM
        text = LOADS + f'#@ load("parts.lib.yml", {names})\n'
    text += "#@ i = 1\n"
    for _ in range(rnd.randint(1, 2)):
        text += trees.document(writer.controlled(writer.value(3), in_map=False))
    lines = text.splitlines(keepends=True)
    ends = [number for number, line in enumerate(lines) if line.strip() == "#@ end"]
    if ends and rnd.random() < 0.15:  # Now a block may close at another level.
        number = rnd.choice(ends)
        lines.insert(number + rnd.randint(-2, 2), lines.pop(number))
    files["t.yml"] = "".join(lines) + ROOM
    args = ["-f", "."] + ["--implicit-map-key-overrides"] * (rnd.random() < 0.3)
    assert_same(files, args)


@generated("templates", accepted=0.7)
def test_text_templates(rnd):
    def text():
        return "".join(rnd.choices(PIECES, k=rnd.randint(0, 6)))

    opening, closing = rnd.choice(["@)", "-@)"]), rnd.choice(["(@", "(@-"])
    library = f"(@ i = 0 @){text()}(@ def f(i): {opening}{text()}{closing} end @){text()}"
    template = '#@ load("words.lib.txt", "f")\n--- #@ [f(0), f(1)]\n'
    assert_same({"words.lib.txt": library, "t.yml": template})
