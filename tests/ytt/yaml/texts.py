"""Random YAML for the fuzz and differential tests. Each function takes a `random.Random`."""

from function.ytt.yaml.syntax import ArrayNode, MapNode

SCALAR_PARTS = [
    *"0011789_+-.:eExXbBoO aT,",
    *["0x", "0b", "0o", "1.5", "e3", "e999", "12:30", "9223372036854775807", "1844674407370955161"],
    *["2001-1-1", "2000-02-29", "1900-2-29", "T1:2:3Z", "t23:59:59.5+24:60", " 1:2:3", "---"],
    *["y", "No", "true", "True", "null", "~", ".inf", ".NaN", "<<", "=", "é", "\xa0", "YQ=="],
]
TAGS = ["!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!!timestamp", "!x", "!"]
SYNTAX_PARTS = [
    *"\n\n\n    \t:-?,[]{}#'\"|>\\/aab1é%@",
    *[": ", "- ", "? ", ", ", "a: ", "\n  ", "\n- ", " #", "\r\n", "---", "\n---\n", "\n...\n"],
    *["&x ", "*x", "!t ", "!!str ", "<<: ", "|\n ", ">-\n ", "|+2", "\\'", "\\x4", "\\u00e9"],
    *["\ufeff", "\u2028", "😀", "%YAML 1.1\n"],
]
STRING_PARTS = [
    *" \n\n \t\r-?:#,[]{}&*!|>'\"%@`~=<\\aeyn.+_0015x\x00\x7f\x85\xa0é\u2028\u2029\ufeff😀\ufffd",
    *["---", "...", "2001-1-1", "T1:2:3Z", " 1:2:3", "true", "k" * 64, "0b", ".inf"],
    *["\udcff", "\udce2\udc80"],
]
LEAVES = ["v", "1", "", "'q # x'", '"two\n        #lines"', "[]", "{}", "a#b", "*x", "!t &x w"]


def walk(items):
    for item in items:
        yield item
        if isinstance(item.value, MapNode | ArrayNode):
            yield from walk(item.value.items)


def joined(random, parts, most):
    return "".join(random.choices(parts, k=random.randint(0, most)))


def scalar(random):
    """A scalar that is nearly a number, a date or a word with a meaning."""
    tag = random.choice(TAGS) + " " if random.random() < 0.2 else ""
    return tag + random.choice(["", "", "-"]) + joined(random, SCALAR_PARTS, 4).strip(" -:,")


def noise(random):
    """Punctuation, which is often not YAML. ytt misreads what follows a U+FEFF near the end."""
    text = joined(random, SYNTAX_PARTS, 9)
    return text + "\n" * 3 if "\ufeff" in text[-4:-1] else text


def damaged(random, text):
    """The text with a small part replaced."""
    at = random.randint(0, len(text))
    return text[:at] + joined(random, SYNTAX_PARTS, 2) + text[at + random.randint(0, 2) :]


def commented(random, comment):
    """A file of nested block and flow YAML. `comment(beside)` gives each comment, with its `#`."""

    def end_line(indent):
        text = " " + comment(beside=True) if random.random() < 0.3 else ""
        while random.random() < 0.25:
            text += "\n" + random.choice(["", " " * random.randint(0, 6) + comment(beside=False)])
        return text + "\n" + " " * indent

    def gap(indent):
        return end_line(indent) if random.random() < 0.3 else " "

    def flow(depth, indent):
        if not depth or random.random() < 0.5:
            return random.choice(LEAVES).replace("!t &x", "&x") or "~"
        keys = random.choice(["", "abc"])
        items = [
            gap(indent) + (keys and f"{keys[i]}: ") + flow(depth - 1, indent) + gap(indent)
            for i in range(random.randint(1, 3))
        ]
        return ",".join(items).join("{}" if keys else "[]")

    def block(depth, indent, compact):
        choice = random.random()
        if not depth or choice < 0.25:
            if choice < 0.06:
                return f" |{end_line(indent + 1).partition(chr(10))[0]}\n{' ' * (indent + 1)}# text"
            return gap(indent + 1) + random.choice(LEAVES)
        if choice < 0.4:
            return gap(indent + 1) + flow(2, indent + 1)
        leads = random.choice([["-"] * 3, ["a:", "b:", random.choice(["c:", "<<:"])]])
        items = [
            lead + (" *m" if lead == "<<:" else block(depth - 1, indent + 2, lead == "-"))
            for lead in leads[: random.randint(1, 3)]
        ]
        start = " " if compact and random.random() < 0.7 else end_line(indent)
        return start + "".join(item + end_line(indent) for item in items[:-1]) + items[-1]

    text = end_line(0).lstrip(" ")
    for index in range(random.randint(1, 2)):
        if index or random.random() < 0.5:
            text += "---" + end_line(0)
        text += f"x: &x{end_line(2)}- 1{end_line(0)}m: &m{end_line(2)}k: 1{end_line(0)}"
        text += "body:" + block(3, 2, False) + end_line(0)
    return text.replace("\n", "\r\n") if random.random() < 0.1 else text
