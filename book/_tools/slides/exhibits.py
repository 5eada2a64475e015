"""Turn a link into the book (a figure, formula, verdict, quiz, exercise or section) into slides."""

import base64
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

import numpy as np
from bs4 import BeautifulSoup
from docutils.nodes import make_id
from matplotlib import mathtext
from matplotlib.font_manager import FontProperties
from PIL import Image

from book._tools import stored
from book._tools.site.markup import EQUATION
from mini_et.report.evidence import AGAINST, FOR, UNCLEAR
from mini_et.report.output import RECORD, TIMED, escape, typeset
from mini_et.report.verdicts import cite, describe, hindsight, words

from . import pages
from .pages import SENTENCE_END, SOLUTION

RIGHT = "label:has(.et-right)"


@dataclass
class Slide:
    """The words are Markdown."""

    title: str
    text: str = ""
    notes: str = ""
    layout: str = "Text"
    topic: str = ""
    picture: Image.Image | None = None
    alt: str = ""
    table: str = ""
    source: str = ""  # such as "Figure 1.2"
    link: tuple[str, str] | None = None  # its page and anchor


def exhibit(name: str, page: str, anchor: str | None) -> list[Slide]:
    """Return the slides for ``[name](page#anchor)``, or raise a ValueError."""
    anchor = anchor or ""
    if page not in stored.CHAPTERS and (anchor or not (stored.BOOK / f"{page}.md").exists()):
        raise ValueError(f"{page}.ipynb is not a chapter, so [{name}] has no slide.")
    kinds = {"fig": _figure, "eq": _formula, "claim": _verdict}
    named = {"Check-yourself": _quiz, "Exercises": _exercises, "": _page}
    make = named.get(anchor) or kinds.get(anchor.partition("-")[0], _section)
    slides = list(make(name[0].upper() + name[1:], page, anchor))
    if not slides:
        raise ValueError(f"Nothing to show for [{name}]({page}#{anchor}).")
    place = f"Chapter {stored.CHAPTERS.index(page) + 1}" if page in stored.CHAPTERS else ""
    return [replace(slide, source=slide.source or place, link=(page, anchor)) for slide in slides]


def _figure(name: str, page: str, anchor: str) -> Iterator[Slide]:
    outputs = stored.outputs(pages.notebook(page))
    live = any(output.get("metadata", {}).get("interactive") == anchor for output in outputs)
    figures = [output.data for output in outputs if "image/png" in output.get("data", {})]
    for number, data in enumerate(figures, 1):
        record = json.loads(data[RECORD])
        if record["label"] != anchor:
            continue
        source = f"Figure {stored.CHAPTERS.index(page) + 1}.{number}"
        before, after = (
            re.split(r'\n#+ .*|<span id="fig.*', side)
            for side in re.split(f'<span id="{anchor}".*', pages.markdown(page))
        )
        story = pages.prose(before[-1]).split("\n\n")[-2:] + pages.prose(after[0]).split("\n\n")[:3]
        notes = "\n\n".join(
            [f"The figure shows: {escape(record['alt'])}", "From the book:", *story]
        )
        image = Image.open(io.BytesIO(base64.b64decode(data["image/png"])))
        pieces = _halves(image) if image.height > (0.8 if live else 1.5) * image.width else [image]
        title, *key = SENTENCE_END.split(record["caption"], maxsplit=1)
        if live and len(pieces) > 1:  # two states, of which the first sentence may fit only one
            title, key = name, [record["caption"]]
        layout = "Wide figure" if pieces[-1].height < 0.56 * image.width else "Tall figure"
        source = f"**▶ Move the controls in {source}**" if live else source
        slide = Slide(title, "".join(key), notes, layout, alt=record["alt"], source=source)
        yield from (replace(slide, picture=piece) for piece in pieces)


def _halves(image: Image.Image) -> list[Image.Image]:
    """Cut a figure that is too tall to project, through the widest blank band near its middle."""
    blank = np.asarray(image.convert("L")).min(axis=1) > 240
    middle = range(int(0.4 * image.height), int(0.7 * image.height))
    bands = [list(rows) for is_blank, rows in groupby(middle, blank.__getitem__) if is_blank]
    if not bands:
        return [image]
    cut = int(np.mean(max(bands, key=len)))
    return [image.crop((0, a, image.width, b)) for a, b in [(0, cut), (cut, image.height)]]


def _formula(title: str, page: str, anchor: str) -> Iterator[Slide]:
    for _, text in pages.sections(page):
        if tex := dict(EQUATION.findall(text)).get(anchor):
            tex = " ".join(tex.split()).rstrip(" .,")
            png, font = io.BytesIO(), FontProperties(size=30, math_fontfamily="cm")
            display = tex.replace(r"\frac", r"\dfrac")
            mathtext.math_to_image(f"${display}$", png, font, dpi=300, format="png")
            lead = pages.blocks(text.partition(f"% {anchor}")[0].rpartition("$$")[0])
            before = [sentence for block in lead for sentence in SENTENCE_END.split(block)]
            symbols = [s for s in before if s.startswith(("Let ", "Suppose "))] or before[-3:]
            slide = Slide(title, " ".join(symbols), pages.prose(text), "Formula")
            yield replace(slide, picture=Image.open(png), alt=f"{title}: {tex}")


def _verdict(_: str, page: str, anchor: str) -> Iterator[Slide]:
    for record in stored.records(pages.notebook(page), "claim"):
        if f"claim-{record['id']}" != anchor:
            continue
        evidence = [typeset(f"- {describe(piece)}") for piece in record["evidence"]]
        sides = [
            f"- **{side.capitalize()}:** {escape('; '.join(names))}"
            for side in (FOR, AGAINST, UNCLEAR)
            if (names := [k for k, v in record["problems"].items() if v.rstrip(TIMED) == side])
        ]
        shown = "\n".join(evidence if len(evidence) <= 2 else sides)
        reach, note = escape(record["out_of_reach"]), escape(record["note"])
        text = f"**Verdict: {words(record)}.** {reach}\n\n{shown}\n\n{hindsight(record)}"
        notes = f"The claim is from {cite(record['sources'])}. {note}\n\n" + "\n".join(evidence)
        yield Slide(f"The claim: “{record['claim']}”", text, notes)


def _quiz(_: str, page: str, anchor: str) -> Iterator[Slide]:
    quizzes = [o for o in stored.outputs(pages.notebook(page)) if "quiz" in o.get("metadata", {})]
    html = BeautifulSoup("".join(quiz.data["text/html"] for quiz in quizzes), "html.parser")
    for box in html.select("fieldset"):
        question = escape(box.legend.text.partition(" ")[2])
        right, why = (escape(box.select_one(s).text.strip()) for s in (RIGHT, ".et-why"))
        choices = [escape(label.text.strip()) for label in box.select("label")]
        asked = "\n".join(f"1. {choice}" for choice in choices)
        marked = "\n".join(f"1. **{c}** ✓" if c == right else f"1. {c}" for c in choices)
        notes = f"Answer: {choices.index(right) + 1}, {right.rstrip('.')}. {why}"
        yield Slide(question, asked, f"Ask for a show of hands. {notes}")
        yield Slide(question, f"{marked}\n\n{why}", notes)


def _exercises(name: str, page: str, anchor: str) -> Iterator[Slide]:
    for number in re.findall(r"\d+", name.partition("chapter")[0]):
        found = [s for s in pages.sections(page) if s[0].startswith(f"Exercise {number}:")]
        if not found:
            raise ValueError(f"{page} has no exercise {number}.")
        title, text = found[0]
        task, _, solution = text.partition(SOLUTION)
        statement, *listings = task.split("```")
        answer = [block for block in pages.blocks(solution) if block[0] != "|"]
        notes = "\n\n".join(["The solution:", *answer])
        yield Slide(title, pages.prose(statement), notes)
        if listings:
            yield Slide(title, f"```{listings[0]}```".replace("\n\n\n", "\n\n"), notes, "Listing")


def _section(_: str, page: str, anchor: str) -> Iterator[Slide]:
    """Show what a section puts in bold or in a list, up to its first table or pseudocode."""
    for title, text in pages.sections(page):
        if make_id(title) != make_id(anchor):
            continue
        blocks = [block for block in pages.blocks(text) if not block.startswith("```python")]
        lead = list(takewhile(lambda block: block[0] not in "|`", blocks))
        groups: list[list[str]] = []
        for points in filter(None, map(_points, lead)):
            if groups and 1 in (len(points), len(groups[-1])):  # no slide for a lone point
                points = groups.pop() + points
            groups.append(points)
        yield from (Slide(title, "\n".join(points), pages.prose(text)) for points in groups)
        match blocks[len(lead) :]:
            case [table, remark, *_] if table[0] == "|":
                first, *rest = SENTENCE_END.split(remark)
                gist = " ".join([first, *(sentence for sentence in rest if "*" in sentence)])
                yield Slide(title, gist, pages.prose(text), "Table", table=table)
            case [listing, *_]:
                yield Slide(title, listing, pages.prose(text), "Listing")


def _points(block: str) -> list[str]:
    """Return a list as it is, or a paragraph's sentences as far as the last with words in bold."""
    if block.startswith(("- ", "1. ")):
        return [block]
    sentences = SENTENCE_END.split(" ".join(block.split()))
    last = max((i for i, sentence in enumerate(sentences) if "**" in sentence), default=-1)
    return [f"- {sentence}" for sentence in sentences[: last + 1]]


def _page(name: str, page: str, anchor: str) -> Iterator[Slide]:
    opening = next(block for block in pages.blocks(pages.markdown(page)) if block[0] != "#")
    yield Slide(name, f"{opening}\n\n[The rest is in the book.](#)")
