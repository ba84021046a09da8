import itertools
import re
import subprocess

from function.ytt.yaml.reader import parse
from tests.conftest import YTT
from tests.differential.conftest import generated
from tests.differential.oracle import ACCEPTED, OUTCOMES, assert_same
from tests.ytt.yaml import texts

# A line of the tree that `ytt --debug` prints: an item's line number, or a comment's.
DEBUG_LINE = re.compile(r"^ *(\d+|\?{4}): (?:doc|key|idx)[ =]|^ *comment: *(\d+: '.*')$", re.M)
ABOVE = ["#@ if/end False:", "#@ for/end i in range(1):", "#@overlay/match missing_ok=True"]


@generated("YAML files", accepted=1)
def test_items_have_the_lines_and_comments_that_ytt_gives_them(random):
    numbers = itertools.count()
    content = texts.commented(random, lambda beside: f"#! {next(numbers)}").encode()
    debug = subprocess.run([YTT, "-f-", "--debug"], input=content, capture_output=True, check=True)
    theirs = ["".join(groups) for groups in DEBUG_LINE.findall(debug.stderr.decode())]
    ours = []
    for item in texts.walk(parse(content, "a.yml")):
        ours += [str(item.line or "????"), *(f"{c.line}: '{c.text}'" for c in item.comments)]
    assert ours == theirs, content.decode()
    OUTCOMES[ACCEPTED] += 1


@generated("YAML files", accepted=0.5)
def test_code_comments_act_on_the_items_that_they_do_in_ytt(random):
    def comment(beside):
        if random.random() > (0.05 if beside else 0.2):
            return "#! note"
        return f"#@ {random.randint(0, 99)}" if beside else random.choice(ABOVE)

    assert_same({"a.yml": texts.commented(random, comment)})
