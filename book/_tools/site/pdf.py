"""Give the PDF the same parts and chapter numbers as the site, and leave out folded code."""

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

ON_PAPER = (
    "This PDF leaves out the folded cells, whose code mostly draws the figures, and shows each "
    "interactive figure as a still. The website and the notebooks have both in full."
)
FOLDED = {"tag_hide-input", "tag_starter"}
LONG_LIST = 3
LONG_TABLE = 30  # Sphinx sets more rows than this in a longtable, which has no L and R columns


def arrange(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.format != "latex":
        return
    _fit_to_paper(doctree)
    _set_tables(doctree)

    front = doctree.next_node(nodes.section)
    parts = [n for n in front.findall(nodes.compound) if "toctree-wrapper" in n["classes"]]
    for part in parts:
        part.parent.remove(part)
    front += nodes.paragraph(text=ON_PAPER)
    # Left alone, each heading of the front page would become a numbered chapter.
    preface = nodes.section("", nodes.title("", "Introduction"), *front[1:], ids=["introduction"])
    front[1:] = [_latex(r"\unnumbered"), preface, _latex(r"\numbered")]

    in_appendix = False
    for part, entry in zip(parts, app.env.external_site_map.root.subtrees, strict=True):
        if entry.numbered:
            front += _latex(rf"\part{{{entry.caption}}}")
        elif not in_appendix:
            front += _latex(r"\appendices")
            in_appendix = True
        front += part


def _fit_to_paper(doctree: nodes.document) -> None:
    for box in list(doctree.findall(nodes.container)):
        if "cell_input" in box["classes"] and FOLDED & set(box.parent["classes"]):
            box.parent.remove(box)  # paper cannot fold
        elif "verdict" in box["classes"] and isinstance(box.previous_sibling(), nodes.target):
            anchor = box.previous_sibling()  # it must follow the box to a new page
            box.parent.remove(anchor)
            box[0].insert(0, anchor)
            _unbox_long_list(box)
    for image in doctree.findall(nodes.image):
        image["width"] = "82%"
    for rubric in list(doctree.findall(nodes.rubric)):  # "Examples" must not outshine its function
        label = nodes.paragraph("", "", nodes.strong(text=rubric.astext()))
        rubric.replace_self([_latex(r"\Needspace{6\baselineskip}"), label])
    for section in doctree.findall(nodes.section):
        if "cheat-sheet" in section["ids"]:
            section.insert(1, _latex(r"\begin{cheatsheet}"))
            section += _latex(r"\end{cheatsheet}")


def _unbox_long_list(box: nodes.container) -> None:
    """Let a long list of evidence follow its box, since a box cannot break across pages."""
    evidence = box.next_node(nodes.bullet_list)
    if evidence and len(evidence) > LONG_LIST:
        start, after = box.index(evidence), box.parent.index(box) + 1
        rest = box[start:]
        del box[start:]
        box.parent[after:after] = rest


def _set_tables(doctree: nodes.document) -> None:
    for entry in doctree.findall(nodes.entry):
        if not entry.astext():
            entry.clear()  # its empty paragraph would take a line of its own
    for table in list(doctree.findall(nodes.table)):
        rows = list(table.findall(nodes.row))
        if len(rows) <= LONG_TABLE:
            spec = "".join("R" if "text-right" in entry["classes"] else "L" for entry in rows[0])
            table.parent.insert(table.parent.index(table), addnodes.tabular_col_spec(spec=spec))


def _latex(text: str) -> nodes.raw:
    return nodes.raw("", f"\n{text}\n", format="latex")
