"""Random calls of the `@ytt` modules, as Starlark source. Each takes a `random.Random`."""

import json
import math

from tests.ytt.yaml import texts
from tests.ytt.yaml.texts import joined

JSON_PARTS = [
    *'{}[]",: \n\\-01.eE+é\x01',
    *['"a"', '"b":', '{"k":', "true", "null", "fals", "1e999", "\\u00e9", "\\ud83d", "\\ude00"],
    *["\\n", "\udcff", "12345678901234567890"],
]
TOML_VALUES = [
    *["1", "-0", "0x1F", "1_000", "01", "1.5e3", "-inf", "true", "[]", "[1, 'a', [2],]", "x"],
    *[
        "{z = 1, a.b = 2}",
        '"é\\u00e9\\t#"',
        "'a\\b'",
        '"""\r\na\\\\\n\r\n c \\ \r\n  b"""',
        "1 # ''' \r",
    ],
    *["'''\r\n\"\\\r\nb'''''", "9223372036854775808"],
]
URL_PARTS = [
    *":/?#@%[]. a1é+&=;*!'<\n\\",
    *["http://", "//", "A:", "u:p@", "host", ":80", "[::1]", "%2F", "%41", "%c3", "%25", "%zz"],
]
IP_PARTS = [*"::..01f/", "::", "1.2.3.4", "::ffff:", "255", "256", "1:2:3:", "0:0:", "%x", "A"]
PATTERN_PARTS = [
    *"ab.*+?|()[]^$é-\\",
    *["(a)", "(b*)", "(?:", "(?i)", "(?s)", "(?m)", "(?U)", "(?P<n>a|)", "(?<n>.)", "{2}", "{1,"],
    *["\\b", "\\B", "\\d", "\\W", "\\pL", "\\z", "\\Q(\\E", "[^a]", "[[:alpha:](]", "\\x{fffd}"],
]
SUBJECT_PARTS = [*"aaabbAé É1\n-(", "😀", "\udcff"]
TEMPLATE_PARTS = [*"$$-x{}é", "$0", "$1", "${2}", "$n", "${n}", "$$", "$01"]
# tests/differential/test_math.py has the functions whose last digits may differ.
UNARY = ["fabs", "round", "ceil", "floor", "sqrt", "degrees", "radians"]
BINARY = ["copysign", "mod", "remainder"]
EDGES = [0.0, 1.0, 0.5, 2.0, 10.0, 2.5, 5e-324, 1e-310, 1e308, 709.5, 171.5, math.inf, math.nan]
ARGUMENTS = ["1", "1.5", "None", "True", '"a"', '"1.2.3"', "[]", '{"a": ["b"]}', "(1,)"]
MEMBERS = {
    "base64": "encode decode",
    "ip": "parse_addr parse_cidr",
    "json": "encode decode",
    "math": "ceil fabs log pow",
    "md5": "sum",
    "module": "make",
    "regexp": "match replace",
    "sha256": "sum",
    "struct": "bind decode encode make make_and_bind",
    "toml": "encode",
    "url": "parse query_params_encode query_params_decode",
    "version": "require_at_least",
    "yaml": "encode decode",
}
FUNCTIONS = [f"{module}.{name}" for module, names in MEMBERS.items() for name in names.split()]


def literal(value):
    """Starlark source for plain data. A string's surrogate escapes become raw bytes."""
    if isinstance(value, str):
        raw = value.encode(errors="surrogateescape")
        escaped = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\x{b:02x}" for b in raw)
        return '"' + "".join(escaped) + '"'
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return repr(value)


def text(random, parts, most):
    return literal(joined(random, parts, most))


def number(random):
    size = random.choice([random.choice(EDGES), random.random(), random.randint(0, 200)])
    if random.random() < 0.4:
        size = random.random() * 10 ** random.choice([1, 1, 2, 3, random.randint(-30, 30)])
    return random.choice([size, size, -size])


def data(random, depth=3):
    choice = random.random()
    if depth and choice < 0.25:
        return [data(random, depth - 1) for _ in range(random.randint(0, 2))]
    if depth and choice < 0.55:
        keys = [joined(random, texts.STRING_PARTS, 3) for _ in range(random.randint(0, 3))]
        return {key: data(random, depth - 1) for key in keys}
    if choice < 0.7:
        return random.choice([None, True, number(random), number(random)])
    return joined(random, texts.STRING_PARTS, 4)


def yaml_encode(random):
    return f"yaml.encode({literal(data(random))})"


def yaml_scalar(random):
    decoded = f"yaml.decode({literal('k: ' + texts.scalar(random))})['k']"
    return f"[(type(v), yaml.encode(v)) for v in [{decoded}]]"


def yaml_syntax(random):
    return f"yaml.decode({literal(texts.noise(random))})"


def json_encode(random):
    options = random.choice(["", "", ", indent=3", ", escape_html=False"])
    return f"json.encode({literal(data(random))}{options})"


def json_decode(random):
    source = json.dumps(data(random), ensure_ascii=random.random() < 0.5)
    at = random.randint(0, len(source))
    source = source[:at] + joined(random, JSON_PARTS, 2) + random.choice([source[at:]] * 3 + [""])
    return f"yaml.encode(json.decode({literal(source)}))"


def toml_encode(random):
    table = {"a": data(random), "b": data(random), "c": [{"d": data(random)}]}
    return f"toml.encode({literal(table)}, indent={random.randint(0, 3)})"


def toml_decode(random):
    lines = [f"{key} = {random.choice(TOML_VALUES)}" for key in random.sample("abcd", 2)]
    lines.insert(random.randint(0, 2), random.choice(["", "[t.u]", "[[r]]", "'é'.x = 1"]))
    call = f"toml.decode({literal(chr(10).join(lines) + chr(10))})"
    if random.random() < 0.05:
        return call  # If it fails, reading the error's text is refused.
    return f"[fail('refused') if e else v for v, e in [assert.try_to(lambda: {call})]]"


def base64(random):
    options = random.choice(["", "", ", raw=True", ", url=True", ", raw=True, url=True"])
    if random.random() < 0.2:
        return f"base64.encode({text(random, texts.STRING_PARTS, 4)}{options})"
    return f"base64.decode({text(random, [*'YQ+/-_==é', 'YWJj', 'YQ', chr(10)], 6)}{options})"


def ip(random):
    groups = random.choices(["0", "0", "1", "ffff", "0A"], k=8)
    valid = random.choice([":".join(groups), "10.200.3.77", "::ffff:192.0.2.1", "::"])
    address = random.choice(
        [valid, valid + joined(random, IP_PARTS, 2), joined(random, IP_PARTS, 4)]
    )
    if random.random() < 0.5:
        return f"[(a.string(), a.is_ipv4()) for a in [ip.parse_addr({literal(address)})]]"
    cidr = literal(f"{address}/{random.randint(0, 33) * random.choice([1, 4])}")
    return f"[(a.string(), n.string(), n.addr().is_ipv6()) for a, n in [ip.parse_cidr({cidr})]]"


def url(random):
    argument = text(random, URL_PARTS, 6)
    if random.random() < 0.7:
        parts = "u.string(), u.hostname(), u.without_user().string(), u.user and u.user.password"
        return f"[({parts}) for u in [url.parse({argument})]]"
    name = random.choice(["path_segment", "query_param_value", "query_params"])
    if name == "query_params":
        return f"url.query_params_encode(url.query_params_decode({argument}))"
    return f"url.{name}_{random.choice(['encode', 'decode'])}({argument})"


def regexp(random):
    arguments = f"{text(random, PATTERN_PARTS, 4)}, {text(random, SUBJECT_PARTS, 6)}"
    if random.random() < 0.3:
        return f"regexp.match({arguments})"
    replacement = random.choice([text(random, TEMPLATE_PARTS, 4), "lambda s: '<' + s + '>'"])
    return f"regexp.replace({arguments}, {replacement})"


def maths(random):
    count = random.choice([1, 1, 2])
    name = random.choice(UNARY if count == 1 else BINARY)
    result = f"math.{name}({', '.join(literal(number(random)) for _ in range(count))})"
    return result if name in ("ceil", "floor") else f"yaml.encode({result})"


def misuse(random):
    arguments = random.choices(ARGUMENTS, k=random.choice([0, 1, 1, 1, 2, 3]))
    if random.random() < 0.3:
        arguments.append(f"{random.choice(['indent', 'raw', 'x'])}={random.choice(ARGUMENTS)}")
    return f"{random.choice(FUNCTIONS)}({', '.join(arguments)})"
