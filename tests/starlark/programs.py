"""Random Starlark programs, mostly well typed, with mistakes of every kind mixed in.

A program is many probes. Each runs under `assert.try_to`, so an error's text is a result too.
"""

import re

LIBRARY = """\
frozen_list = [1, [2], "a"]
frozen_dict = {"a": [1], 2: {}}
def remember(item, seen=[]):
  seen.append(item)
end
"""

PRELUDE = """\
load("@ytt:assert", "assert")
load("@ytt:struct", "struct")
load("lib.star", "frozen_list", "frozen_dict", "remember")
def nothing(): return None
def one(a): return a
def two(a, b=2): return (a, b)
def keyed(a, *, k, m=0): return (a, k, m)
def spread(a=0, *rest, **more): return (a, rest, more)
def odd(h_a, None=1, __debug__=2): return (h_a, None, __debug__)
def nest(n): return 0 if n == 0 else [nest(n - 1)]
def small(v): return v if len(repr(v)) < 200 else 0
record = struct.make(name="n", size=3, items=(1, 2), get=one, split=two, a_b=None)
results = []
def probe(fn): results.append(repr(assert.try_to(lambda: repr(fn()))))
"""

WORDS = [
    *("", "a", "b", "ab", "aaa", "a,b,,c", " a  b ", "A", "Hello wORLD", "Ab Cd", "name", "k", ","),
    *("é", "Éa ǅ", "ß", "日本", "😀", r"\xff", r"a\xc3", r"\xc2\xa0a\xc2\x85", r"\x1ca\t", "İı"),
    *(r"a\nb\n", r"\r\n", r"\"", "'", r"\\", r"\0", "12", "-7", "+0x1F", "0b1", "007", "1_0"),
    *("1.5", "1e3", ".5e-7", "0x1p-2", "0X_1.8P1", "inf", "NaN", "1e999", "٣", "z", "upper", "0o"),
]
FORMAT_PIECES = [
    *("{}", "{}", "{}", "{0}", "{1}", "{a}", "{!r}", "{k!s}", "{:}", "{:d}", "{!x}", "{a.b}"),
    *("{{", "}}", "{", "}", "-", "é", "!", ":"),
]
PERCENT_PIECES = [
    *("%s", "%s", "%d", "%r", "%i", "%o", "%x", "%X", "%e", "%f", "%g", "%G", "%E", "%F", "%c"),
    *("%%", "%(a)s", "%(name)r", "%(a", "%5d", "%", "-", "é"),
]
LITERALS = {
    "int": ["0", "1", "1", "2", "3", "-1", "-2", "5", "10", "16", "-7", "36", "97"],
    "big": ["2147483648", "-2147483649", "(1 << 64)", "9007199254740993", "(1 << 511)", "512"],
    "float": [
        *("0.0", "-0.0", "1.0", "2.5", "-7.5", "0.1", "1e21", "1e-7", "123456.789", "1234567.0"),
        *("1e308", "5e-324", "100000.0", "9007199254740992.0"),
        *('float("nan")', 'float("inf")', 'float("-inf")'),
    ],
    "bool": ["True", "False"],
    "str": [f'"{word}"' for word in WORDS],
    "list": ["[]", "[3, 1, 2]", '["b", "a"]', "frozen_list", '[("a", 1), ["k", 2]]', "nest(9)"],
    "tuple": ["()", "(1,)", '("a", "b")', "(True, 1.0)"],
    "dict": ["{}", '{"a": 1}', '{"k": 1, "b": [2]}', "{1: 2, True: 3, (0,): 4}", "frozen_dict"],
    "set": ["set()", "set([1, 2, 3])", 'set([3, True, "a"])', "set([2.0, 1])"],
    "range": ["range(0)", "range(4)", "range(1, 9, 3)", "range(5, -3, -2)"],
    "function": ["nothing", "one", "two", "keyed", "spread", "odd", "remember", "len", "str"],
    "other": ["None", "None", "record", "struct.make()", "struct", '"ab".elems()', "[].pop"],
}
KINDS = {
    "any": [*LITERALS, "int", "str"],
    "number": ["int", "int", "float", "big"],
    "iterable": ["list", "list", "tuple", "dict", "set", "range"],
    "sequence": ["list", "tuple", "str", "range"],
    "key": ["int", "str", "str", "bool", "float", "tuple"],
}

# What gives each kind of value. `<kind>` is an operand, and `f(...)` may get wrong arguments.
FORMS = {
    "int": """
        <int> + <int>; <int> - <int>; <int> * 3; <int> // <int>; <int> % <int>; <int> & <int>
        <int> | <int>; <int> ^ <int>; <int> >> <int>; -<int>; +<int>; ~<int>; len(<iterable>)
        len(<str>); int(<str>); int(<str>, <int>); int(<str>, base=0); int(<bool>); ord(<str>)
        <str>.find(<str>); <str>.rfind(<str>, <int>); <str>.index(<str>, <int>, <int>)
        <str>.rindex(<str>); <str>.count(<str>); <str>.count(<str>, <int>, <int>); <range>[<int>]
        <list>.index(<any>); <list>.index(<int>, <int>, <int>); record.size; min(<int>, <int>)""",
    "big": """
        <big> + <int>; <big> * 7; <big> // <int>; <int> % <big>; <int> << <int>; 1 << <big>
        <big> >> <big>; <big> & <big>; ~<big>; int(<float>); hash(<str>)""",
    "float": """
        <number> + <float>; <float> - <number>; <float> * 0.1; <big> * 1e300; <number> / <number>
        <number> // <float>; <float> // <number>; <float> % <number>; <number> % <float>; -<float>
        float(<str>); float(<number>); float(<bool>); float()""",
    "bool": """
        <any> == <any>; <any> != <any>; <any> < <any>; <number> <= <number>; <number> != <number>
        <float> > <int>; <number> == <number>
        <str> > <str>; <list> >= <list>; <tuple> < <tuple>; <dict> == <dict>
        <set> == <set>; <range> != <range>; <list> == <list>; <bool> < <bool>; <any> == None
        <any> in <iterable>; <key> not in <iterable>; <str> in <str>; <any> in ["a", "b"]
        <str> in record; not <any>; bool(<any>); any(<iterable>); all(<iterable>)
        hasattr(<any>, <str>); <str>.startswith(<str>); <str>.endswith(<tuple>, <int>)
        <str>.startswith(<str>, <int>, <int>); <str>.isalnum(); <str>.isalpha(); <str>.isdigit()
        <str>.islower(); <str>.isupper(); <str>.isspace(); <str>.istitle()""",
    "str": """
        <str> + <str>; <str> * <count>; <count> * <str>; <str>[<int>]; <str>[<slice>]; str(<any>)
        repr(<any>); type(<any>); chr(<int>); chr(<big>); <format>.format(<any>)
        <format>.format(<any>, <any>); <format>.format(<any>, a=<any>, k=<any>); <str>.format()
        <percent> % <any>; <percent> % <number>; <percent> % (<number>, <any>); <percent> % <dict>
        <percent> % record; "%g" % <float>; <str>.capitalize(); <str>.lower(); <str>.upper()
        <str>.title(); <str>.strip(); <str>.lstrip(<str>); <str>.rstrip(<str>); <str>.strip(<str>)
        <str>.replace(<str>, <str>); <str>.replace(<str>, <str>, <int>); <str>.join(<iterable>)
        <str>.join(<str>.codepoints()); record.name; record[<str>]
        fail(<any>, <any>, sep=<str>)""",
    "list": """
        [<any>, <any>]; [<key>, <key>, <key>]; [<float>, <number>]; <list> + <list>
        <list> * <count>; <list>[<slice>]; list(<iterable>); list(<str>.elems())
        list(<str>.elem_ords()); list(<str>.codepoint_ords()); sorted(<iterable>); sorted(<many>)
        sorted(<many>, reverse=<bool>); sorted(<iterable>, key=<function>); reversed(<iterable>)
        sorted(<iterable>, str, <bool>); enumerate(<iterable>); enumerate(<iterable>, <int>)
        zip(<iterable>, <iterable>); zip(); dir(<any>); <dict>.keys(); <dict>.values()
        <dict>.items(); <str>.split(); <str>.split(<str>); <str>.split(<str>, <int>)
        <str>.split(None, <int>); <str>.rsplit(); <str>.rsplit(<str>, <int>)
        <str>.rsplit(None, <int>); <str>.splitlines(); <str>.splitlines(<bool>)
        [(x, <any>) for x in <iterable>]; [y for x in <iterable> if x for y in [x, <any>]]
        [y for x, y in <list>]; [f() for f in [lambda: x for x in <iterable>]]""",
    "tuple": """
        (<any>, <any>); (<key>,); <tuple> + <tuple>; <tuple> * <count>; <tuple>[<slice>]
        tuple(<iterable>); <str>.partition(<str>); <str>.rpartition(<str>); <dict>.popitem()
        two(<any>, b=<any>); keyed(<any>, k=<any>); spread(<any>, <any>, z=<any>); odd(<any>)
        odd(h_a=<any>, None=<any>); record.split(<any>); spread(*<iterable>, **<dict>)""",
    "dict": """
        {<key>: <any>}; {<key>: <any>, <key>: <any>}; dict(<dict>, a=<any>); dict(<list>)
        dict(record); dict(a=<any>, **<dict>); {x: <any> for x in <iterable>}""",
    "set": "set(<iterable>); <set> | <set>; <set> & <set>; <set> ^ <set>; <set>.union(<list>)",
    "range": "range(<count>); range(<count>, <count>, <int>); <range>[<slice>]",
    "function": """
        lambda v: <any>; lambda v, w=<any>: [v, w]; <str>.count; <list>.index; <dict>.get; repr""",
    "other": """
        <sequence>[<int>]; <dict>[<key>]; <any> and <any>; <any> or <any>; <any>.<attribute>
        <any> if <any> else <any>; <function>(<any>); <any>(); getattr(<any>, <str>)
        getattr(<any>, <str>, <any>); min(<iterable>); max(<iterable>, key=<function>)
        max(<any>, <any>); max(<many>); <dict>.get(<key>); <dict>.get(<key>, <any>)
        record.get(<any>); <mutation>; <any> <operator> <any>; <any>[<any>]; <any>[<slice>]""",
    "mutation": """
        <list>.append(<any>); <list>.extend(<iterable>); <list>.insert(<int>, <any>); <list>.pop()
        <list>.pop(<int>); <list>.remove(<int>); <list>.clear(); <dict>.pop(<key>); <dict>.clear()
        <dict>.pop(<key>, <any>); <dict>.popitem(); <dict>.setdefault(<key>); <dict>.update(<dict>)
        <dict>.setdefault(<key>, <any>); <dict>.update(<list>, k=<any>); <dict>.update()""",
}
FORMS = {kind: [f.strip() for f in re.split("[;\n]", text.strip())] for kind, text in FORMS.items()}
OPERATORS = ["+", "-", "/", "//", "%", "&", "|", "^", ">>", "<", "==", "in"]
ATTRIBUTES = ["name", "nme", "ab", "Size", "items", "keys", "apend", "upper", "is_digit", "__doc__"]
EXTRA_ARGUMENTS = ["<any>", "<any>, <any>", "a=<any>", "key=<any>", "*<any>", "**<any>", "**<dict>"]
VARIABLES = {"int": "n", "str": "s", "list": "xs", "dict": "d", "other": "v"}


# A program ends at its first error, so the operands of statements are mostly these.
SAFE = {
    "int": ["1", "2", "len(s) % 2 + 1"],
    "str": ["s", '"c"'],
    "list": ["xs", "[n, s]"],
    "dict": ["d", '{"k": [n]}'],
    "key": ['"k"', '"k"', "n"],
    "bool": ["n > 2", "not s", "len(xs) > 3"],
    "iterable": ["(n, 2)", "[(1, 2), (s, 3)]"],
    "any": ["n", "s", "v", "xs", "None"],
}


class Generator:
    def __init__(self, random):
        self.random = random
        self.variables = False

    def expression(self, kind="any", depth=3):
        pick, chance = self.random.choice, self.random.random
        if chance() < 0.04:
            kind = "any"
        kind = pick(KINDS.get(kind, [kind]))
        if self.variables and kind in VARIABLES and chance() < 0.6:
            return VARIABLES[kind]
        if kind in LITERALS and (depth <= 0 or chance() < 0.15):
            literal = pick(LITERALS[kind])
            # A call hides the type from the compiler, which then takes its general path.
            return f"one({literal})" if chance() < 0.3 else f"({literal})"
        form = pick(FORMS[kind])
        if re.search(r"\w\(.*\)$", form) and chance() < 0.12:
            form = self.misuse(form)
        return f"({self.fill(form, depth - 1)})"

    def misuse(self, call):
        """The call with other arguments. ytt crashes on a `union` that gets none."""
        callee, _, arguments = call[:-1].partition("(")
        if "union" in callee or "range" in callee:
            return f"{callee}(<count>, <other>)"
        kept = [arguments] if re.fullmatch(r"[<>\w, ]+", arguments) else []
        extra = self.random.choice(EXTRA_ARGUMENTS)
        return f"{callee}({', '.join(self.random.choice([[], [extra], [*kept, extra]]))})"

    def fill(self, form, depth):
        return re.sub(r"<([a-z]+)>", lambda match: self.operand(match[1], depth), form)

    def operand(self, kind, depth):
        pick, between = self.random.choice, self.random.randint
        if self.variables and kind in SAFE and self.random.random() < 0.85:
            return pick(SAFE[kind])
        match kind:
            case "count":
                return pick(["0", "1", "2", "-1", "one(3)", "7", "True", "(1 << 31)"])
            case "slice":
                return ":".join(self.fill(pick(["", "<int>"]), 0) for _ in range(between(2, 3)))
            case "format" | "percent":
                pieces = FORMAT_PIECES if kind == "format" else PERCENT_PIECES
                return '"' + "".join(self.random.choices(pieces, k=between(1, 3))) + '"'
            case "many":
                pool = LITERALS[pick(["int", "float", "str"])] + pick([[], ["None", "(1,)", "2"]])
                return f"[{', '.join(self.random.choices(pool, k=between(2, 70)))}]"
            case "operator":
                return pick(OPERATORS)
            case "attribute":
                return pick(ATTRIBUTES)
        return self.expression(kind, depth - between(0, 1))

    def statements(self, depth, in_loop=False):
        return [
            line
            for _ in range(self.random.randint(1, 3))
            for line in self.statement(depth, in_loop)
        ]

    def statement(self, depth, in_loop):
        pick = self.random.choice
        kind, name = pick(list(VARIABLES.items()))
        simple = [
            f"{name} = small(<{kind}>)",
            f"{name} += <{kind}>; {name} = small({name})",
            f"n {pick(['-', '//', '%', '|', '&', '^', '>>'])}= <int>",
            f"{pick(['v, n', '[v, (s, n)]', 'xs[0], v', '(v,)'])} = small(<iterable>)",
            "v, n = n, v",
            "xs[<int>] = small(<any>)",
            "d[<key>] = small(<any>)",
            pick(["xs[<int>] += <int>", "d[<key>] += <list>", "v.name = 1", "record.size += 1"]),
            "log.append(assert.try_to(lambda: <mutation>))",
            "log.append(assert.try_to(lambda: <mutation>))",
            "log.append(repr(<any>))",
            f"if <bool>: {pick(['break', 'continue']) if in_loop else 'return n'}",
        ]
        if depth <= 0 or self.random.random() < 0.55:
            return [self.fill(pick(simple), 1)]
        bound = ["fuel.append(1)", "if len(fuel) > 8: break"]
        match pick(["if", "for", "for", "while", "def"]):
            case "if":
                lines = []
                for head in ["if <any>:", *pick([[], ["else:"], ["elif <bool>:", "else:"]])]:
                    lines += [self.fill(head, 1), *self.statements(depth - 1, in_loop)]
                return [*lines, "end"]
            case "def":
                # Every variable is a parameter or a closure's, so none is read before it is set.
                head = self.fill("def inner(n=n, s=s, xs=xs, d=d, v=small(<any>)):", 1)
                body = self.statements(depth - 1)
                return [head, *body, "end", "log.append(assert.try_to(inner))"]
            case "for":
                head = f"for {pick(['v', 'v', 'n', 'v, s'])} in {pick(['xs', 'd', '<iterable>'])}:"
            case _:
                head = "while <any>:"
        return [self.fill(head, 1), *bound, *self.statements(depth - 1, True), "end"]

    def expression_probe(self):
        self.variables = False
        kind = self.random.choice(list(FORMS))
        return f"probe(lambda: {self.expression(kind, self.random.randint(1, 3))})"

    def statement_probe(self):
        self.variables = True
        lines = [
            "log, fuel = [], []",
            "def body(n, s, xs, d, v):",
            *self.statements(3),
            *self.statements(2),
            "return n, s, xs, d, v",
            "end",
            'start = (2, "ab", [1, "a", [2]], {"a": 1, "k": [0]}, None)',
            "probe(lambda: (assert.try_to(lambda: body(*start)), start, log))",
        ]
        return "\n".join(lines)


SAMPLES = [
    "def f(a, b=1, *c, d=2, **e):\n  return [a, b, c, d, e]\nend\nout = f(1, *[2, 3], **{'k': 4})",
    "out = []\nfor i, (j, k) in [(1, (2, 3))]:\n  if i < j: continue\n  out += [k]; break\nend",
    "x = 2\nif x == 1:\n  out = 'a'\nelif not x in [3]:\n  out = r'\\b'\nelse:\n  out = 0x1F\nend",
    "out = {k: v for k, v in {'a': 1.5e3}.items() if k if v}, [1, 2, 3][::-1][0:1], (1,)",
    "g = lambda a, b=2: a if a > b else -b * 3 % 2\nout = g(1) + \\\n  g(b=0, a=~4) // 2 # note",
    'n = 0\nout = """a\n  b\\x41\\101""".split()[\n  n\n]',
    'load("@ytt:struct", s="struct")\nout = s.make(a=[0]).a\nout[0] |= 1 << 2 or 0 and .5',
    "x = [len]\ndef f():\n  return [y for y in x], len\nend\nout = f(), [x for x in x]\nlen = 1",
]
SPLINTERS = [
    *("end", "else", "elif", "if", "for", "in", "not", "def", "lambda", "return", "load", "pass"),
    *"()[]{},:;.=*-+~<\"'\\#\n\n\t\r 019exr_",
    *("**", "+=", "==", '"""', "\\\n", "\nend\n", "é", "€", "\xa0", "\0", "0o", "x", "out", "len"),
]


def damaged_source(random):
    """A small program, with a few of its tokens dropped, doubled, swapped or replaced."""
    tokens = re.findall(r"\w+|.", random.choice(SAMPLES), re.DOTALL)
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        at = random.randrange(len(tokens))
        new = random.choice([random.choice(SPLINTERS), random.choice(tokens)])
        tokens[at : at + random.randint(0, 2)] = random.choice([[], [new], [new], [f" {new} "]])
    return "".join(tokens)


def project(probes):
    """The files of a ytt project that prints one line for each probe."""
    return {
        "lib.star": LIBRARY,
        "probes.lib.yml": "".join(f"#@ {line}\n" for line in source(probes).split("\n")),
        "results.yml": '#@ load("probes.lib.yml", "results")\n--- #@ results\n',
    }


def source(probes):
    return PRELUDE + "\n".join(probes) + "\n"
