"""The manual's pages, as Markdown tokens."""

from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
TUTORIAL = ROOT / "docs/tutorial.md"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("*/README.md"))]
PAGES = [page for page in PAGES if not page.parent.name.startswith(".")]


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def name(page):
    return str(page.relative_to(ROOT))
