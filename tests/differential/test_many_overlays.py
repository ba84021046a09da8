"""With many overlays the engine finds documents in an index, which the overlays must not fool."""

from function.ytt.overlay.shortlist import WORTHWHILE
from tests.differential.conftest import generated
from tests.differential.oracle import assert_same

NAMES = ["a", "b", "c", "d", "e", "f"]
HEAD = """\
#@ load("@ytt:overlay", "overlay")
#@ def make():
name: a
#@ end
#@ shared = make()
#@ def rename(name):
#@   def count(found):
#@     overlay.apply(shared, {"name": name.lower()})
#@     return True
#@   end
#@   return count
#@ end
"""
DOCUMENTS = [
    "kind: K\nmeta: {name: %s}",
    "kind: L\nmeta: {name: %s}",
    "kind: %s\nmeta: #@ shared",
    "kind: %s\nmeta: {}",
    '#@ {"kind": "K", "meta": {"name": "%s"}}',
]
MATCHERS = [
    'overlay.subset({"meta": {"name": "%s"}})',
    'overlay.subset({"meta": {"name": "%s"}})',
    'overlay.subset({"kind": "K", "meta": {"name": "%s"}})',
    'overlay.subset({"kind": "%s"})',
]
# Each can give a document a name that it lacked. Capitals keep that name out of the overlay's text.
CHANGES = [
    "{match}\n---\nmeta:\n  #@overlay/match missing_ok=True\n  name: {name}",
    "{match}\n---\nmeta:\n  #@overlay/match by=overlay.all, expects='0+'\n  _: {name}",
    "{match}\n---\n#@overlay/replace\nmeta: {{name: {name}}}",
    "{match}\n---\n#@overlay/replace via=lambda a, b: {{'name': b.lower()}}\nmeta: {NAME}",
    "{match}\n---\n#@overlay/match expects=rename('{NAME}')\nmeta: {{}}",
    "{match}\n#@overlay/insert before=True\n---\nkind: K\nmeta: {{name: {name}}}",
    "{match}\n#@overlay/replace\n---\nkind: L\nmeta: {{name: {name}}}",
    "{match}\n#@overlay/remove\n---",
    "#@overlay/append\n---\nkind: K\nmeta: {{name: {name}}}",
]
STAMP = "{match}\n---\n#@overlay/match missing_ok=True\nseen{number}: true"


@generated("overlays", accepted=0.9)
def test_each_overlay_matches_what_the_earlier_ones_left(rnd):
    parts = []
    for _ in range(rnd.randint(0, 7)):
        document = rnd.choice(DOCUMENTS) % rnd.choice(NAMES)
        parts.append(("--- " if document.startswith("#@") else "---\n") + document)
    for number in range(WORTHWHILE + 8):
        match = f'#@overlay/match by={rnd.choice(MATCHERS) % rnd.choice(NAMES)}, expects="0+"'
        name, form = rnd.choice(NAMES), rnd.choice(CHANGES) if rnd.random() < 0.3 else STAMP
        parts.append(form.format(match=match, name=name, NAME=name.upper(), number=number))
    assert_same({"t.yml": HEAD + "---\nkind: first\nmeta: {}\n" + "\n".join(parts) + "\n"})
