import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, ROOT, name, tokens


def links(page):
    """The file and the anchor of each link that stays in the repository."""
    for token in tokens(page):
        for child in token.children or ():
            url = urlsplit(child.attrGet("href") or child.attrGet("src") or "")
            if not url.scheme and (url.path or url.fragment):
                yield (
                    (page.parent / unquote(url.path) if url.path else page).resolve(),
                    url.fragment,
                )


def anchors(page):
    """As GitHub makes them from headings."""
    titles = [b.content for a, b in pairwise(tokens(page)) if a.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links(page)
        if not (target.exists() and target.is_relative_to(ROOT.resolve()))
        or (anchor and target.suffix == ".md" and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {target for target, _ in links(ROOT / "README.md")}
    assert [name(page) for page in ROOT.glob("docs/*.md") if page.resolve() not in linked] == []
