"""What `xp`, ytt's modules and ytt's annotations take and give, in a sentence each."""

from __future__ import annotations

from functools import cache
from importlib.resources import files

from function.lsp import symbols
from function.lsp.symbols import Entry
from function.lsp.text import Template

_XP = """
xr: The observed XR. None in an Operation.
xr_name: The XR's name.
xr_namespace: The XR's namespace, or None.
xr_uid: The XR's uid.
environment: The pipeline's environment, or an empty dict.
context: The pipeline's context.
watched: The object that started a WatchOperation, or None.
observed: An observed composed resource, or its field. The default stands for what is not there yet.
desired: A resource that earlier steps desire, or its field.
observed_names: The names of the observed resources, sorted.
desired_names: The names of the resources that earlier steps desire, sorted.
ready: Whether the observed resource is ready.
condition: An observed resource's condition. One that is absent has the status "Unknown".
connection: An observed resource's connection details, decoded.
credentials: The step's credentials of that name, decoded.
required: The objects of a requirement. None until Crossplane has looked.
get: A field of a dict, list, struct or fragment, or the default at any gap or null.
annotations: The annotations that name a composed resource, and say when it comes and goes.
status: The document that sets fields of the XR's status.
composed: An overlay's matcher for composed resources, by name, kind and group.
merge: A new dict in which maps are merged at every depth. Any other value replaces.
name: A DNS label made of the parts, which ends in a hash of them.
cidr_subnet: The subnet of that index, with newbits more bits in its prefix.
"""

_MODULES = """
assert.equals(expected, actual): Fails unless the two are equal.
assert.fail(message): Stops the render with this message.
assert.try_to(function): Calls it, and gives its result and None, or None and its error.
assert.min(minimum): An assertion that a value is at least this.
assert.max(maximum): An assertion that a value is at most this.
assert.min_len(length): An assertion that a value is at least this long.
assert.max_len(length): An assertion that a value is at most this long.
assert.not_null(): An assertion that a value is not None.
assert.one_of(*values): An assertion that a value is among these.
assert.one_not_null(keys): An assertion that a map has a value for exactly one of its keys.
base64.encode(text, url=False, raw=False): The text in base64. With raw it has no padding.
base64.decode(text, url=False, raw=False): What the base64 stands for.
data.values: The data values, as a struct. In a Composition they come from the XR's spec.
data.read(path): The text of one of the input files.
data.list(folder=""): The paths of the input files.
ip.parse_addr(text): An IPv4 or IPv6 address.
ip.parse_cidr(text): The address and the network of a CIDR block.
json.encode(value, indent=0): The value as JSON.
json.decode(text): The value that the JSON holds.
library.get(name, alias=""): A private library, from _ytt_lib or the input's libraries.
math.e: The base of natural logarithms.
math.pi: A circle's circumference over its diameter.
math.ceil(x): The least int that is not below x.
math.floor(x): The greatest int that is not above x.
math.round(x): The nearest whole number, as a float.
math.fabs(x): x without its sign, as a float.
math.copysign(x, y): x with the sign of y.
math.mod(x, y): What is left of x / y, with the sign of x.
math.remainder(x, y): The IEEE 754 remainder of x / y.
math.pow(x, y): x to the power of y.
math.exp(x): e to the power of x.
math.sqrt(x): The square root of x.
math.log(x, base): The logarithm of x. With no base it is the natural one.
math.gamma(x): The gamma function of x.
math.hypot(x, y): The distance of a point from the origin.
math.degrees(x): An angle of x radians, in degrees.
math.radians(x): An angle of x degrees, in radians.
math.atan2(y, x): The angle of a point, in radians.
md5.sum(text): The MD5 of the text, in hex.
module.make(name, **members): A module with these members.
overlay.all: A matcher that matches everything.
overlay.apply(left, *overlays): The left side, with each overlay applied in turn.
overlay.index(number): A matcher of the item or document at this index.
overlay.subset(value): A matcher of whatever holds all of this value.
overlay.map_key(name): A matcher of the maps that have the overlay's value for this key.
overlay.and_op(*matchers): Matches if all of these do.
overlay.or_op(*matchers): Matches if any of these does.
overlay.not_op(matcher): Matches if this one does not.
regexp.match(pattern, text): Whether the RE2 pattern matches somewhere in the text.
regexp.replace(pattern, text, replacement): Replaces each match, by a string or a function.
sha256.sum(text): The SHA-256 of the text, in hex.
struct.make(**fields): A struct with these fields.
struct.encode(value): The value with structs in the place of its dicts.
struct.decode(value): The value with dicts in the place of its structs.
struct.bind(function, *arguments): The function, with its first arguments given.
struct.make_and_bind(receiver, **fields): A struct whose functions get the receiver first.
template.replace(value): Puts the value's items in the place of this node.
toml.encode(value, indent=0): The value as TOML.
toml.decode(text): The value that the TOML holds.
url.parse(text): A URL, taken apart.
url.path_segment_encode(text): The text, escaped for a part of a path.
url.path_segment_decode(text): A part of a path, unescaped.
url.query_param_value_encode(text): The text, escaped for a query.
url.query_param_value_decode(text): A value of a query, unescaped.
url.query_params_encode(parameters): A query, from a dict of lists of strings.
url.query_params_decode(query): A dict of lists of strings, from a query.
version.require_at_least(version): Fails under an older ytt.
yaml.encode(value): The value as YAML.
yaml.decode(text): The value that the YAML holds.
"""

_ANGLES = {"sin": "sine", "cos": "cosine", "tan": "tangent"}

_ANNOTATIONS = """
comment: A comment, as `#!` is.
template/code: Code, as `#@` on a line of its own is.
template/value: The node's value, as `#@` beside it is.
yaml/map-key-override: This key replaces an earlier one of the same name.
yaml/text-templated-strings: Strings at and below this node may hold `(@= code @)`.
data/values(after_library_module=False): This document sets data values.
data/values-schema: This document declares the data values, with their types and defaults.
library/ref(reference): This document of values is for a private library, such as "@lib".
assert/validate(*rules, when=None): Rules that this data value must keep.
overlay/match(by=None, expects=1, missing_ok=False, when=None): Which nodes this one edits.
overlay/match-child-defaults(expects=1, missing_ok=False, when=None): Defaults for those below.
overlay/merge: Merges this node into those that it matches. That is the default.
overlay/remove: Removes the nodes that this one matches.
overlay/replace(via=None, or_add=False): Replaces the nodes that this one matches.
overlay/insert(before=False, after=False, via=None): Puts this node beside those that it matches.
overlay/append: Puts this node after the last.
overlay/assert(via=None): Fails unless the nodes that this one matches are equal to it.
schema/type(any=False): With any=True, the value can be of any type.
schema/nullable: The value may be null, and is by default.
schema/default(value): The default, where it is not what is written below.
schema/validation(*rules, min=None, max=None, min_len=None, max_len=None, not_null=False, \
one_of=None, one_not_null=None, when=None): Rules that the value must keep.
schema/title(text): A short name for the value.
schema/desc(text): What the value is for.
schema/examples(*examples): Pairs of a description and a value.
schema/deprecated(notice): Marks the value as deprecated.
"""


def _table(text: str, prefix: str = "") -> dict[str, Entry]:
    rows = (line.split(": ", 1) for line in text.strip().splitlines())
    return {prefix + head.partition("(")[0]: Entry(prefix + head, doc) for head, doc in rows}


ANNOTATIONS = _table(_ANNOTATIONS)


@cache
def members() -> dict[str, Entry]:
    """By names such as `xp.get`. The signatures of `xp` are read from its source."""
    found = _table(_XP, "xp.") | _table(_MODULES)
    for short, word in _ANGLES.items():
        forms = {short: "", f"a{short}": "inverse ", f"{short}h": "hyperbolic "}
        for name, kind in (forms | {f"a{short}h": "inverse hyperbolic "}).items():
            found[f"math.{name}"] = Entry(f"math.{name}(x)", f"The {kind}{word} of x.")
    source = files("function.compose.xp").joinpath("crossplane.star").read_text()
    for function in symbols.functions(Template(("xp.star", ""), source.split("\n"))):
        if entry := found.get(name := f"xp.{function.token.text}"):
            found[name] = entry._replace(signature=f"xp.{function.entry.signature}")
    return found
