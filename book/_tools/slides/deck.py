"""Write slides as a PowerPoint file, with every word and picture in a placeholder."""

import io
import re
from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path

from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.shapes.placeholder import PicturePlaceholder, TablePlaceholder
from pptx.slide import Slide as Page
from pptx.util import Inches, Pt

from book._tools.site.portable import fragment

from . import master
from .exhibits import Slide
from .master import FOOTER, NUMBER, PICTURE, TABLE, TEXT, TITLE, TOPIC, Box
from .plans import BOOK
from .text import fill, fit, parse


def write(slides: list[Slide], path: Path, site: str) -> None:
    """Save a deck whose slides link to their sources on the ``site``."""
    deck = master.blank()
    about = deck.core_properties
    about.title, about.comments = slides[0].title, f"From {BOOK['title']}. CC BY 4.0."
    about.author = about.last_modified_by = BOOK["author"]
    about.created = about.modified = datetime.now(UTC)
    for slide in slides:
        _set(deck.slides.add_slide(deck.slide_layouts.get_by_name(slide.layout)), slide, site)
    deck.save(path)


def _set(page: Page, slide: Slide, site: str) -> None:
    boxes = master.LAYOUTS[slide.layout]
    if FOOTER in boxes:  # python-pptx leaves these two off
        footer, number = (page.slide_layout.placeholders.get(idx=i) for i in (FOOTER, NUMBER))
        page.shapes.clone_placeholder(footer)
        page.shapes.clone_placeholder(number)
        field = deepcopy(number.element.xpath(".//a:fld")[0])
        page.placeholders[NUMBER].text_frame.paragraphs[0]._p.append(field)
    url = f"{site}/book/{slide.link[0]}.html{fragment(*slide.link)}" if slide.link else ""
    source = slide.source and f"[{slide.source}](#) of "
    credit = f"{source}*{BOOK['title']}* · {BOOK['author']} · CC BY 4.0"
    title = re.sub(r"(?<!\.)\.$", "", slide.title)
    texts = {TITLE: title, TEXT: slide.text, TOPIC: slide.topic, FOOTER: credit}
    for index in texts.keys() & boxes.keys():
        holder = page.placeholders[index]
        if texts[index].strip():
            fill(holder.text_frame, parse(texts[index]), url)
            fit(holder.text_frame, boxes[index])
        else:
            holder.element.getparent().remove(holder.element)
    if slide.table:
        _table(page.placeholders[TABLE], slide.table, boxes[TABLE])
    if slide.picture:
        _picture(page.placeholders[PICTURE], slide, boxes[PICTURE])
    fill(page.notes_slide.notes_text_frame, parse(slide.notes))


def _table(holder: TablePlaceholder, markdown: str, box: Box) -> None:
    rows = [node.children for node in parse(markdown).walk() if node.type == "tr"]
    table = holder.insert_table(len(rows), len(rows[0])).table
    letters = [[len(cell.children[0].content) for cell in row] for row in rows]
    widths = [10 + max(column) for column in zip(*letters, strict=True)]
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Inches(box.width * width / sum(widths))
    for nodes, row in zip(rows, table.rows, strict=True):
        row.height = Inches(box.height / len(rows))
        for node, cell in zip(nodes, row.cells, strict=True):
            fill(cell.text_frame, node)
            cell.vertical_anchor, cell.margin_left = MSO_ANCHOR.MIDDLE, Inches(0.2)
            (paragraph,) = cell.text_frame.paragraphs
            paragraph.alignment = PP_ALIGN.RIGHT if "right" in node.attrs.get("style", "") else None
            for run in paragraph.runs:
                run.font.size = Pt(box.size)


def _picture(holder: PicturePlaceholder, slide: Slide, box: Box) -> None:
    png = io.BytesIO()
    slide.picture.save(png, "png")
    picture = holder.insert_picture(png)  # cropped to fill the box, which we undo
    picture.crop_left = picture.crop_right = picture.crop_top = picture.crop_bottom = 0
    scale = min(box.width / slide.picture.width, box.height / slide.picture.height)
    width, height = (scale * side for side in slide.picture.size)
    picture.left = Inches(box.left + (box.width - width) / 2)
    picture.top = Inches(box.top + (box.height - height) / 2)
    picture.width, picture.height = Inches(width), Inches(height)
    picture.element.nvPicPr.cNvPr.set("descr", slide.alt)
