"""The decks of `make slides`, opened again as a lecturer gets them."""

import base64
import io
import re
from itertools import combinations

import pptx
import pytest
from PIL import Image
from pptx.enum.shapes import PP_PLACEHOLDER

from book._tools import stored
from book._tools.site.portable import Addresses
from book._tools.slides.__main__ import write_slides

PAGE = (stored.BOOK / "instructors.md").read_text("utf-8")
NAMES = ["one-lecture", "lecture-1", "lecture-2", "lecture-3", "lecture-4", "the-lab"]
PLANS = dict(zip(NAMES, re.findall(r"\| Minutes \|.*?\n\n", PAGE, re.DOTALL), strict=True))


@pytest.fixture(scope="module")
def decks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slides")
    write_slides(PAGE, folder, Addresses(site="SITE"))
    return {path.stem: pptx.Presentation(path) for path in folder.iterdir()}


@pytest.fixture
def slides_of(tmp_path):
    def slides_of(row):
        plan = f"## Trial\n\n| Minutes | Show |\n| :-- | :-- |\n| 0–5 | {row} |\n"
        write_slides(plan, tmp_path, Addresses())
        slides = pptx.Presentation(tmp_path / "trial.pptx").slides
        return [slide for slide in slides if notes(slide).startswith("Minutes 0–5. ")]

    return slides_of


def words(slide):
    return "\n".join(shape.text for shape in slide.shapes if shape.has_text_frame)


def notes(slide):
    return slide.notes_slide.notes_text_frame.text


def pictures(slide):
    return [shape for shape in slide.shapes if hasattr(shape, "image")]


def links(slide):
    return [link.target_ref for link in slide.part.rels.values() if link.is_external]


def test_there_is_one_wide_deck_for_each_plan(decks):
    assert sorted(decks) == sorted(NAMES)
    for deck in decks.values():
        assert deck.slide_width / deck.slide_height == pytest.approx(16 / 9)
        assert "CC BY 4.0" in words(deck.slides[-1])


@pytest.mark.parametrize("name", NAMES)
def test_every_link_has_its_slide_in_order_and_its_minutes(decks, name):
    slides = iter(decks[name].slides)
    for minutes, row in re.findall(r"\| (\d+–\d+) \|(.*)", PLANS[name]):
        for page, anchor in re.findall(r"\]\((\w+)\.\w+#?([^)]*)\)", row):
            place = anchor.lower().replace(",", "")
            address = re.compile(f"SITE/book/{page}.html#?(equation-)?{place}")
            slide = next(slide for slide in slides if any(map(address.fullmatch, links(slide))))
            assert notes(slide).startswith(f"Minutes {minutes}.")


@pytest.mark.parametrize("name", NAMES)
def test_every_question_is_a_title_with_its_answer_in_the_notes_alone(decks, name):
    for question, answer in re.findall(r"([\w ]+\?) \((.*?)\)", PLANS[name]):
        asking = question.strip().lower()
        (slide,) = [s for s in decks[name].slides if s.shapes.title.text.lower().endswith(asking)]
        assert answer in notes(slide) and answer not in words(slide)


@pytest.mark.parametrize("name", NAMES)
def test_slides_are_editable_described_and_tidy(decks, name):
    deck = decks[name]
    for slide in deck.slides:
        assert slide.shapes.title.text
        assert not re.search(r"\*\*|\]\(|<!--|[$\\]", words(slide)), "markup on a slide"
        for shape in slide.shapes:
            assert shape.is_placeholder
            assert 0 < shape.left < shape.left + shape.width < deck.slide_width
            assert 0 < shape.top < shape.top + shape.height < deck.slide_height
            assert not shape.has_text_frame or shape.text
        for a, b in combinations(slide.shapes, 2):
            across = min(a.left + a.width, b.left + b.width) - max(a.left, b.left)
            down = min(a.top + a.height, b.top + b.height) - max(a.top, b.top)
            assert min(across, down) < 100, f"{a.name} covers {b.name} in {words(slide)}"
        for picture in pictures(slide):
            assert len(picture.element.nvPicPr.cNvPr.get("descr").split()) > 3
            width, height = picture.image.size
            assert picture.width / picture.height == pytest.approx(width / height, rel=1e-3)
            assert picture.crop_left == picture.crop_top == 0


@pytest.mark.parametrize(
    ("page", "label", "count", "live"),
    [
        ("trees_and_averages", "fig-stopwatches", 1, False),
        ("fifty_tables", "fig-every-table", 2, False),
        ("geometry", "fig-join-the-dots", 2, True),
    ],
)
def test_a_figure_is_the_stored_one_at_about_its_size_or_more(slides_of, page, label, count, live):
    notebook = stored.read(stored.BOOK / f"{page}.ipynb")
    (data,) = [
        output.data
        for output in stored.outputs(notebook)
        if "image/png" in output.get("data", {}) and f'"{label}"' in output.data[stored.RECORD]
    ]
    (record,) = [r for r in stored.records(notebook, "figure") if r["label"] == label]
    slides = slides_of(f"**Look.** [It]({page}.ipynb#{label}).")
    assert len(slides) == count
    shown = [picture for slide in slides for picture in pictures(slide)]

    def pixels(png):
        return Image.open(io.BytesIO(png)).convert("RGB").tobytes()

    whole = b"".join(pixels(picture.image.blob) for picture in shown)
    assert whole == pixels(base64.b64decode(data["image/png"]))
    assert all(picture.width.inches > 0.95 * 6 for picture in shown)  # as drawn, in inches
    for slide in slides:
        assert all(part.strip() in words(slide) for part in record["caption"].split("."))
        assert record["alt"] in notes(slide)
        assert ("Move the controls" in words(slide)) == live
        assert links(slide) == [f"../html/book/{page}.html#{label}"]


def test_a_question_over_a_figure_comes_before_the_caption(slides_of):
    asked, told = slides_of("**Look.** [XOR](from_scratch.ipynb#fig-xor): what now? (Cut.)")
    assert asked.shapes.title.text == "What now?"
    assert pictures(asked)[0].image.blob == pictures(told)[0].image.blob
    assert "gains nothing" in words(told) and "gains nothing" not in words(asked)


def test_a_quiz_asks_and_then_marks_the_right_choice(slides_of):
    slides = slides_of("**Check.** [Quiz](noise.ipynb#Check-yourself).")
    outputs = stored.outputs(stored.read(stored.BOOK / "noise.ipynb"))
    (printed,) = [o.data["text/markdown"] for o in outputs if "quiz" in o.get("metadata", {})]
    answers = re.findall(r"\*\*\d \((\w)\)", printed)
    assert answers
    for asked, told, answer in zip(slides[::2], slides[1::2], answers, strict=True):
        assert asked.shapes.title.text == told.shapes.title.text
        assert "✓" not in words(asked)
        choices = told.placeholders[1].text.splitlines()
        assert ["abcd"[i] for i, choice in enumerate(choices) if "✓" in choice] == [answer]


def test_a_verdict_is_the_stored_one_with_its_hindsight(slides_of):
    (slide,) = slides_of("**Judge.** [It](noise.ipynb#claim-leaf-size-defence).")
    claims = stored.records(stored.read(stored.BOOK / "noise.ipynb"), "claim")
    (record,) = [claim for claim in claims if claim["id"] == "leaf-size-defence"]
    assert record["claim"] in slide.shapes.title.text
    assert f"Verdict: {record['verdict']} on {record['on']}" in words(slide)
    assert all(problem in words(slide) for problem in record["problems"])
    assert "fixed beforehand" in words(slide)


def test_an_exercise_keeps_its_solution_in_the_notes(slides_of):
    slide, *_ = slides_of("**Work.** [Exercise 1](trees_and_averages.ipynb#Exercises).")
    assert slide.shapes.title.text.startswith("Exercise 1")
    assert "0.08" in notes(slide) and "0.08" not in words(slide)


def test_tables_and_symbols_stay_text(slides_of):
    *_, rule, formula = slides_of(
        "**Go.** [Rule](three_knobs.ipynb#The-rule), [it](trees_and_averages.ipynb#eq-variance)."
    )
    (table,) = [s.table for s in rule.shapes if s.placeholder_format.type == PP_PLACEHOLDER.TABLE]
    assert table.cell(2, 0).text == "always: a law"
    assert "variance σ2" in words(formula) and formula.element.xpath(".//a:rPr[@baseline > 0]")
    assert r"\frac{(1-\rho)\,\sigma^2}{B}" in notes(formula)  # a line of text cannot hold it


@pytest.mark.parametrize(
    ("row", "error"),
    [
        *(
            (f"**Look.** [It](noise.ipynb#{anchor}).", anchor)
            for anchor in ["fig-gone", "eq-gone", "claim-gone", "No-such-section", "Exercises"]
        ),
        ("**Look.** [Exercises 1 and 9](noise.ipynb#Exercises).", "no exercise 9"),
        ("**Look.** [It](gone.ipynb#fig-xor).", "gone.ipynb"),
        ("**Look.** [It](#Handouts).", "lead to a page of the book"),
        ("**Look.** [The figure](from_scratch.ipynb#fig-xor). Why?", "needs its answer"),
        ("[No topic](from_scratch.ipynb#fig-xor).", "topic in bold"),
        (f"**Ask.** Is this {'very ' * 200}long? (Yes.)", "Too much text"),
    ],
    ids=lambda value: value[:40],
)
def test_a_plan_that_cannot_be_shown_fails_loudly(slides_of, row, error):
    with pytest.raises(ValueError, match=error):
        slides_of(row)
