"""Read the lecture plans, and put their slides in order.

A plan is a heading over a table of minutes. Each row has a topic in bold, links, and questions with
their answers in brackets. A question after a figure's link and a colon is asked over that figure,
before its caption gives the answer away. Any other question has a slide to itself.
"""

import re
from dataclasses import replace

import yaml
from docutils.nodes import make_id

from book._tools import stored
from book._tools.site.portable import LINK
from mini_et import __version__

from .exhibits import Slide, exhibit
from .pages import SENTENCE_END, findings

BOOK = yaml.safe_load((stored.ROOT / "_config.yml").read_text("utf-8"))
ROW = re.compile(r"\| (\d+–\d+) \| \*\*(.+?)\*\* (.+) \|")
QUESTION = r"(?P<colon>: )?(?P<question>(?(colon)|[A-Z])[^.?()\[\]]*\?) \((?P<answer>[^()]+)\)"
CREDIT = """\
From *{title}*, version {version}. © {copyright} {author}.

Text and figures are under [CC BY 4.0](https://creativecommons.org/licenses/by/4.0/): copy, adapt \
and teach from them, with credit.

The claims come from the article and the notes in [the book's bibliography](#). The real tables \
belong to their creators, who are named in `mini_et/datasets/data/CREDITS.md`.
""".format(version=__version__, **BOOK)


def decks(page: str) -> dict[str, list[Slide]]:
    """Return the slides of each plan on the page, under a name for its file."""
    _, *parts = re.split(r"^#+ (.*)\n", page, flags=re.MULTILINE)
    return {
        make_id(title.partition(":")[0]): _deck(title, text)
        for title, text in zip(parts[::2], parts[1::2], strict=True)
        if "| Minutes |" in text
    }


def _deck(title: str, plan: str) -> list[Slide]:
    header, _, *rows = re.findall(r"^\|.*", plan, re.MULTILINE)
    if odd := [row for row in rows if not ROW.fullmatch(row)]:
        raise ValueError(f"A plan's row needs its minutes, then a topic in bold: {odd[0]}")
    steps = [ROW.fullmatch(row).groups() for row in rows]
    is_lab = "Task" in header
    shown = [slide for step in steps for slide in _step(*step, is_lab)]

    prose = re.sub(r"^\|.*", "", plan, flags=re.MULTILINE)
    reading = re.findall(r"^Reading: .*", prose, re.MULTILINE)
    series, _, name = title.partition(": ")
    name, subtitle = (name, [f"*{BOOK['title']}*", *reading]) if name else (BOOK["title"], reading)
    outline = "\n".join(f"1. {topic.rstrip('.')}" for _, topic, _ in steps)
    minutes = "\n".join(f"- Minutes {minutes}: {topic}" for minutes, topic, _ in steps)
    return [
        Slide(name[0].upper() + name[1:], "\n\n".join(subtitle), prose, "Title", topic=series),
        Slide("Today", outline, minutes),
        *shown,
        *([] if is_lab else _findings(shown)),
        Slide("Credit and licence", CREDIT, "Keep this when you share.", link=("bibliography", "")),
    ]


def _step(minutes: str, topic: str, text: str, is_lab: bool) -> list[Slide]:
    if "](" in LINK.sub("", text):
        raise ValueError(f"Each link of a plan must lead to a page of the book: {text}")
    questions = re.findall(QUESTION, text)
    if len(questions) != LINK.sub("", text).count("?"):
        raise ValueError(f"Each question needs its answer after it, in brackets: {text}")
    topic, slides, latest = topic.rstrip("."), [], 0
    if is_lab:
        sentences = SENTENCE_END.split(re.sub(QUESTION, "", text).strip())
        slides.append(Slide(topic, "\n\n".join(sentences), layout="Title"))
    for part in re.finditer(f"{LINK.pattern}|{QUESTION}", text):
        if part["page"]:
            latest = len(slides)
            slides += exhibit(*part.group("text", "page", "anchor"))
            continue
        question = part["question"][0].upper() + part["question"][1:]
        notes = f"Ask: {question}\n\nAnswer: {part['answer']}"
        if part["colon"] and slides and slides[latest].picture:
            figure = replace(slides[latest], title=question, text="", notes=notes)
            figure.layout = figure.layout.replace("Wide figure", "Figure alone")
            slides.insert(latest, figure)
        else:
            slides.append(Slide(question, notes=notes, layout="Question"))
    cue = f"Minutes {minutes}. The plan: {re.sub(r' [(][^()]*[.][)]', '', text)}"
    topic = f"Minutes {minutes}" if is_lab else topic
    return [replace(slide, topic=topic, notes=f"{cue}\n\n{slide.notes}") for slide in slides]


def _findings(shown: list[Slide]) -> list[Slide]:
    """Close on those of the chapters' opening findings whose evidence the class has seen."""
    links = dict.fromkeys(slide.link for slide in shown if slide.link)
    seen = [f for page, anchor in links for f in findings(page) if f"(#{anchor})" in f]
    text = "\n".join(f"- {finding}" for finding in dict.fromkeys(seen))
    return [Slide("To take away", text, "Each chapter opens with its findings.")] if seen else []
