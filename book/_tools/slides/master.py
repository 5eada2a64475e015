"""The look of the slides: a 16:9 master in the site's colours, and its layouts."""

import re
from typing import NamedTuple

import pptx
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.presentation import Presentation
from pptx.slide import SlideLayout, SlideMaster
from pptx.util import Inches

COLOURS = {
    "dk1": "23282B",
    "dk2": "555E64",
    "lt2": "F5F4EF",
    "accent1": "0B6B66",
    "hlink": "0B6B66",
}
TITLE, TEXT, PICTURE, TABLE, TOPIC, FOOTER, NUMBER = range(7)  # each placeholder's index
LEVELS = {"bullet_list": 1, "ordered_list": 2}  # of a text; plain paragraphs are at 0
GAP = 0.7  # between paragraphs, in lines


class Box(NamedTuple):
    """A placeholder: its kind, its place in inches, and its type in points."""

    kind: str
    left: float
    top: float
    width: float
    height: float
    size: int = 28
    colour: str = "tx1"
    anchor: str = "t"


_PAGE = {
    TITLE: Box("title", 0.6, 0.6, 12.1, 0.95),
    TOPIC: Box("body", 0.6, 0.25, 12.1, 0.35, 16, "accent1"),
    FOOTER: Box("ftr", 0.6, 7.1, 11, 0.3, 13, "tx2"),
    NUMBER: Box("sldNum", 12.3, 7.1, 0.5, 0.3, 13, "tx2"),
}
_ONE_LINE = _PAGE | {TITLE: _PAGE[TITLE]._replace(height=0.6)}
_ON_COLOUR = {
    TITLE: Box("title", 1.2, 2.2, 10.9, 2, 48, "bg1", "ctr"),
    TOPIC: Box("body", 1.2, 1.6, 10.9, 0.5, 24, "bg1"),
}
LAYOUTS = {
    "Title": _ON_COLOUR | {TEXT: Box("subTitle", 1.2, 4.5, 10.9, 1.8, 24, "bg1")},
    "Question": _ON_COLOUR,
    "Text": _PAGE | {TEXT: Box("body", 0.6, 1.9, 12.1, 5)},
    "Listing": _ONE_LINE | {TEXT: Box("body", 0.6, 1.4, 12.1, 5.5, 22)},
    "Table": _PAGE | {
        TABLE: Box("tbl", 0.6, 1.6, 12.1, 3.6, 20),
        TEXT: Box("body", 0.6, 5.6, 12.1, 1.3, 24),
    },
    "Formula": _PAGE | {
        TEXT: Box("body", 0.6, 1.9, 12.1, 1.9),
        PICTURE: Box("pic", 2.2, 4.1, 8.9, 1.8),
    },
    "Figure alone": _ONE_LINE | {PICTURE: Box("pic", 0.6, 1.4, 12.1, 5.6)},
    "Wide figure": _PAGE | {
        PICTURE: Box("pic", 0.6, 1.55, 12.1, 4.55),
        TEXT: Box("body", 0.6, 6.15, 12.1, 0.85, 18, "tx2", "ctr"),
    },
    "Tall figure": _PAGE | {
        TITLE: Box("title", 0.6, 0.6, 3.7, 2.7, 26),
        TOPIC: Box("body", 0.6, 0.25, 3.7, 0.35, 16, "accent1"),
        PICTURE: Box("pic", 4.5, 0.15, 8.5, 6.92),
        TEXT: Box("body", 0.6, 3.35, 3.7, 3.5, 20, "tx2", "b"),
    },
}  # fmt: skip

_SHAPE = """<p:sp {namespaces}>
<p:nvSpPr><p:cNvPr id="{id}" name="{box.kind} {index}"/><p:cNvSpPr/>
<p:nvPr><p:ph type="{box.kind}" idx="{index}"/></p:nvPr></p:nvSpPr>
<p:spPr><a:prstGeom prst="rect"/></p:spPr>
<p:txBody><a:bodyPr lIns="0" rIns="0" tIns="0" bIns="0" anchor="{box.anchor}"/>
<a:lstStyle>{levels}</a:lstStyle><a:p>{content}</a:p></p:txBody></p:sp>"""
_LEVEL = """<a:lvl{n}pPr algn="l" marL="{indent}" indent="-{indent}">
<a:spcBef><a:spcPct val="{gap:.0f}"/></a:spcBef>{marker}<a:defRPr sz="{box.size}00" b="{bold:d}">
<a:solidFill><a:schemeClr val="{box.colour}"/></a:solidFill></a:defRPr></a:lvl{n}pPr>"""
_MARKERS = {  # and their indents
    "<a:buNone/>": 0,
    '<a:buChar char="•"/>': 0.35,
    '<a:buFontTx/><a:buAutoNum type="arabicPeriod"/>': 0.6,
}
_NOTES = '<p:notesMasterIdLst {}><p:notesMasterId r:id="{}"/></p:notesMasterIdLst>'
_NUMBER = '<a:fld id="{B6F15528-21DE-4FAA-801E-634DDDAF4B2B}" type="slidenum"><a:t>#</a:t></a:fld>'


def blank() -> Presentation:
    """Return a deck with no slides. It is python-pptx's own, with every layout drawn afresh."""
    deck = pptx.Presentation()
    deck.slide_width, deck.slide_height = Inches(40 / 3), Inches(7.5)
    del deck.element.sldSz.attrib["type"]
    # The standard lists the notes' master in the deck, which python-pptx omits.
    notes = deck.part.relate_to(deck.notes_master.part, RELATIONSHIP_TYPE.NOTES_MASTER)
    deck.element.sldMasterIdLst.addnext(parse_xml(_NOTES.format(nsdecls("p", "r"), notes)))
    theme = deck.slide_master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    xml = theme.blob.decode().replace('"Calibri"', '"Cambria"', 1)  # the first is for headings
    for name, rgb in COLOURS.items():
        xml = re.sub(f"(?s)(?<=<a:{name}>).*?(?=</a:{name}>)", f'<a:srgbClr val="{rgb}"/>', xml)
    theme._blob = xml.encode()  # the library has no other way into a theme

    _draw(deck.slide_master, {i: box for i, box in LAYOUTS["Text"].items() if i != TOPIC})
    for spare in list(deck.slide_layouts)[len(LAYOUTS) :]:
        deck.slide_layouts.remove(spare)
    for layout, (name, boxes) in zip(deck.slide_layouts, LAYOUTS.items(), strict=True):
        layout.name = name
        del layout.element.attrib["type"]
        _draw(layout, boxes)
        if boxes[TITLE].colour == "bg1":
            layout.background.fill.solid()
            layout.background.fill.fore_color.theme_color = MSO_THEME_COLOR.ACCENT_1
    return deck


def _draw(layout: SlideLayout | SlideMaster, boxes: dict[int, Box]) -> None:
    tree = layout.element.cSld.spTree
    for shape in list(layout.shapes):
        tree.remove(shape.element)
    for index, box in sorted(boxes.items()):
        looks = {"box": box, "bold": index == TITLE, "gap": 100_000 * GAP}
        levels = "".join(
            _LEVEL.format(n=n, marker=marker, indent=Inches(indent), **looks)
            for n, (marker, indent) in enumerate(_MARKERS.items(), 1)
        )
        content = {NUMBER: _NUMBER, FOOTER: ""}.get(index, "<a:r><a:t>Click to edit</a:t></a:r>")
        xml = _SHAPE.format(
            namespaces=nsdecls("a", "p"), id=index + 2, index=index, box=box, levels=levels,
            content=content,
        )  # fmt: skip
        tree.insert_element_before(shape := parse_xml(xml), "p:extLst")
        shape.x, shape.y, shape.cx, shape.cy = map(Inches, box[1:5])
