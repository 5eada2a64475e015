"""Set Markdown as editable text, at a size that fits its box."""

import re
import textwrap
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.text.text import TextFrame, _Paragraph
from pylatexenc import latex2text

from .master import GAP, LEVELS, Box

MARKDOWN = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin)
MACROS = latex2text.get_default_latex_context_db()
SMALLEST = 14  # points


def parse(markdown: str) -> Node:
    return Node(MARKDOWN.parse(markdown))


def fill(frame: TextFrame, text: Node, url: str = "") -> None:
    """Write parsed Markdown. A link to ``#`` leads to ``url``; one to another page is dropped."""
    blocks = [node for node in text.walk() if node.type in ("inline", "fence", "math_block")]
    for number, block in enumerate(blocks):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        paragraph.level = max(LEVELS.get(kind, 0) for kind in _around(block))
        for leaf in block.walk():
            if not leaf.children and leaf.type not in ("inline", "html_inline"):
                _add(paragraph, leaf, url)


def fit(frame: TextFrame, box: Box) -> None:
    """Shrink the type until the text fits, or raise a ValueError."""
    paragraphs = frame.paragraphs
    for size in range(box.size, min(box.size, SMALLEST) - 1, -1):
        lines = sum(_lines(paragraph, box, size) + GAP for paragraph in paragraphs) - GAP
        if 1.2 * size * lines <= 72 * box.height:
            break
    else:
        raise ValueError(f"Too much text for a slide: {frame.text}")
    for paragraph in paragraphs if size < box.size else []:
        for run in paragraph._p.xpath("a:r | a:br"):
            run.get_or_add_rPr().sz = 100 * size


def _lines(paragraph: _Paragraph, box: Box, size: int) -> float:
    """Count a paragraph's lines, from a generous guess at the width of a letter."""
    room = 72 * (box.width - 0.3 * paragraph.level) / size
    if len(code := paragraph.text.split("\v")) > 1:  # which must not wrap
        return len(code) if 0.61 * max(map(len, code)) <= room else float("inf")
    return len(textwrap.wrap(paragraph.text, int(room / (0.55 if box.kind == "title" else 0.48))))


def _around(node: Node | None) -> dict[str, Node]:
    """Return a node and its ancestors, by type."""
    return {node.type: node} | _around(node.parent) if node else {}


def _add(paragraph: _Paragraph, leaf: Node, url: str) -> None:
    around = _around(leaf)
    href = around["link"].attrs["href"] if "link" in around else ""
    for number, (words, script) in enumerate(_runs(leaf)):
        if number and leaf.type == "fence":
            paragraph.add_line_break()
        run = paragraph.add_run()
        run.text = words
        if "strong" in around:
            run.font.bold, run.font.color.theme_color = True, MSO_THEME_COLOR.ACCENT_1
        if "em" in around or leaf.type == "math_inline":
            run.font.italic = True
        if leaf.type in ("fence", "code_inline"):
            run.font.name = "Consolas"
        if script:
            run.font._element.set("baseline", "30000" if script == "^" else "-25000")
        if href == "#" or href.startswith("https:"):
            run.hyperlink.address = url if href == "#" else href


def _runs(leaf: Node) -> Iterator[tuple[str, str]]:
    """Yield a leaf's runs of text, each with "^" if it is raised, or "_" if it is lowered."""
    if not leaf.type.startswith("math"):
        lines = [" "] if leaf.type == "softbreak" else leaf.content.splitlines()
        yield from ((line, "") for line in lines)
        return
    tex = " ".join(re.sub(r"% eq-.*", "", leaf.content).split())
    macros = re.findall(r"\\([a-zA-Z]+)", tex)
    if re.search(r"frac|[_^][{\\]", tex) or not all(map(MACROS.get_macro_spec, macros)):
        yield f"${tex}$", ""  # a line of text would change its meaning
        return
    for script, words in re.findall(
        r"([_^]?)((?<=[_^]).|[^_^]+)", latex2text.LatexNodes2Text().latex_to_text(tex)
    ):
        yield words, script
