"""The manual's pages, as code blocks, links and anchors."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NOT_RUN = "<!-- not run -->"


@dataclass
class Block:
    line: int
    """The number of its opening fence's line."""
    code: str


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page, *languages):
    """Return the blocks in these languages, but for those with the mark above them."""
    tokens = _tokens(page)
    return [
        Block(token.map[0] + 1, token.content)
        for before, token in pairwise(tokens)
        if token.type == "fence" and token.info in languages and before.content.strip() != NOT_RUN
    ]


def relative_links(page):
    inline = [child for token in _tokens(page) for child in token.children or ()]
    targets = [child.attrs.get("href") or child.attrs.get("src") for child in inline]
    return [unquote(each) for each in targets if each and not re.match(r"\w+:", each)]


def anchors(page):
    """Return the headings' anchors, as GitHub makes them."""
    tokens = _tokens(page)
    titles = [
        tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"
    ]
    slugs = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}
