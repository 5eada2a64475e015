"""The built site, as a reader's browser shows it from disk."""

import io
import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import numpy as np
import pptx
import pybtex
import pytest
import yaml
from bs4 import BeautifulSoup
from PIL import Image
from playwright.sync_api import expect
from pypdfium2 import PdfDocument

from book._tools import notebooks, stored
from book._tools.handouts import without_solutions
from book._tools.site.portable import Addresses, portable
from book._tools.slides.__main__ import write_slides
from mini_et import __version__

ROOT = Path(__file__).parents[2]
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text())
PAGES = [TOC["root"], *(entry["file"] for part in TOC["parts"] for entry in part["chapters"])]
CHAPTERS = [e["file"] for part in TOC["parts"] if part.get("numbered") for e in part["chapters"]]
# Between them, these have each kind of control, a quiz, exercises, formulas and wide tables.
IN_FIREFOX_TOO = [f"book/{name}" for name in ("from_scratch", "three_knobs", "noise", "benchmark")]
A4, LETTER = (21, 29.7), (21.59, 27.94)
CUT_OFF = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText)"


@cache
def parse(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@cache
def anchors(path):
    return {tag["id"] for tag in parse(path).select("[id]")}


def is_firefox(page):
    """There, Playwright can neither touch the screen nor switch a page to its print style."""
    return page.context.browser.browser_type.name == "firefox"


def tap(target):
    return target.click() if is_firefox(target.page) else target.tap()


def choose_theme(page, theme):
    page.evaluate("theme => localStorage.setItem('mode', theme)", theme)  # as its button does
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", theme)
    expect(page.locator(".math:not(:has(svg))")).to_have_count(0)


def printed(page, paper):
    """Print with margins of 1 cm. Firefox takes Playwright's inches for centimetres."""
    unit = "in" if is_firefox(page) else "cm"
    margin = dict.fromkeys(["top", "right", "bottom", "left"], f"1{unit}")
    width, height = (f"{side}{unit}" for side in paper)
    return PdfDocument(page.pdf(width=width, height=height, margin=margin))


def saved(link, downloads):
    """Click, and return the name and text of the saved file."""
    if not is_firefox(link.page):
        with link.page.expect_download() as saving:
            link.dispatch_event("click")
        return saving.value.suggested_filename, saving.value.path().read_text("utf-8")
    link.dispatch_event("click")  # Firefox does not announce a file that a script has made
    for _ in range(200):
        link.page.wait_for_timeout(100)
        for file in downloads.glob("*.ipynb"):
            if text := file.read_text("utf-8"):
                file.unlink()
                return file.name, text
    pytest.fail("No notebook was saved.")


def check_figure_responds(page, figure):
    stage = figure.locator(".et-stage")
    expect(stage.locator("svg").first).to_be_visible()
    expect(figure.locator("img")).to_be_hidden()
    for control in figure.locator("input").all():
        drawings, width = {stage.inner_html()}, control.bounding_box()["width"]
        for key in ["End", "Home"] if control.get_attribute("type") == "range" else ["Space"]:
            control.press(key)
            drawings.add(stage.inner_html())
            assert control.bounding_box()["width"] == width, "its label resizes the track"
        assert len(drawings) > 1, f"a control of {figure.get_attribute('id')} does nothing"
        header = page.locator(".bd-header-article").bounding_box()["height"]
        height = figure.locator(".et-live").bounding_box()["height"]
        assert header + height <= page.viewport_size["height"], "controls and result do not fit"
    if is_firefox(page):
        return
    page.emulate_media(media="print")
    expect(figure.locator("img")).to_be_visible()
    expect(stage).to_be_hidden()
    page.emulate_media(media="screen")


@pytest.mark.parametrize("name", PAGES)
def test_page_reads_well_on_a_phone_and_a_laptop(request, browser, address, name):
    if browser.browser_type.name == "firefox" and name not in IN_FIREFOX_TOO:
        pytest.skip("To save time, Firefox reads a sample of the pages.")
    page = request.getfixturevalue("page")
    page.goto(f"{address}/{name}.html")
    article = page.locator("article.bd-article")
    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")

    expect(article.locator(".math:not(:has(mjx-container svg))")).to_have_count(0)
    expect(article.locator("[data-mjx-error], [data-mml-node=mtext][fill=red]")).to_have_count(0)
    expect(article.locator("mjx-container[tabindex='0']")).to_have_count(0)
    for image in article.locator("img").all():
        assert image.evaluate("image => image.naturalWidth") > 0
        assert len(image.get_attribute("alt").split()) > 3, "alt text must describe the figure"
    for figure in article.locator("figure.interactive").all():
        check_figure_responds(page, figure)
    for solution in article.locator("details.solution:has(.cell.tag_solution)").all():
        expect(solution.locator(".cell_output, table").first).to_be_visible()
    for question in article.locator(".et-quiz fieldset").all():
        question.locator(".et-wrong").first.check()
        expect(question.locator(".et-why")).to_be_hidden()
        question.locator(".et-right").check()
        expect(question.locator(".et-why")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert article.evaluate_all(CUT_OFF) == []

    page.set_viewport_size({"width": 1280, "height": 720})
    assert article.locator("pre").evaluate_all(CUT_OFF) == []


def test_menu_opens_and_leads_to_a_chapter(page, address):
    page.goto(f"{address}/index.html")
    page.wait_for_url("**/intro.html")
    link = page.locator("nav.bd-links a[href='three_knobs.html']")
    expect(link).not_to_be_in_viewport()
    page.locator(".bd-header-article .primary-toggle").click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("knobs")


def test_search_button_leads_to_results(page, address):
    page.goto(f"{address}/book/bibliography.html")
    page.locator(".search-button:visible").click()
    page.locator("input[type=search]:visible").fill("knobs")
    page.keyboard.press("Enter")
    expect(page.locator("ul.search a[href*='three_knobs.html']").first).to_be_visible()


def test_contents_drawer_closes_on_the_section_tapped(page, address):
    page.goto(f"{address}/book/bootstrap.html")
    tap(page.locator(".bd-header-article .secondary-toggle"))
    tap(page.locator("dialog[open] a[href='#in-practice']"))
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#in-practice h2")).to_be_in_viewport()


def test_on_a_phone_table_headings_stand_apart_and_a_figure_opens_at_full_size(page, address):
    page.goto(f"{address}/book/benchmark.html")
    expect(page.locator("table.table th + th").first).to_have_css("border-left-width", "1px")
    tap(page.locator("figure img").first)
    page.wait_for_url("**/_images/*.png")


@pytest.mark.parametrize(
    ("query", "name", "passage"),
    [
        ("Gini", "trees_and_averages", "strong:text-is('Gini impurity')"),
        ("out-of-bag", "bootstrap", "strong:has-text('out-of-bag')"),
        ("max_features", "tuning", "#how-many-candidates > p"),
        ("BibTeX", "citing", ".highlight-bibtex"),
        ("latexmk", "citing", "pre:has-text('latexmk')"),  # no term: only the full text has it
    ],
)
def test_search_lands_on_the_passage(page, address, query, name, passage):
    page.goto(f"{address}/search.html?q={query}")
    page.locator(f"ul.search li:nth-child(-n + 3) a[href*='/{name}.html']").first.click()
    expect(page.locator(passage).first).to_be_in_viewport()


def test_back_finds_a_figure_as_it_was_left(page, address):
    page.goto(f"{address}/book/noise.html")
    slider, note = page.locator(".et-slider input").first, page.locator(".et-note").first
    at_first = note.inner_text()
    slider.press("End")
    setting, result = slider.input_value(), note.inner_text()
    assert result != at_first
    page.goto(f"{address}/book/bibliography.html")
    # Firefox restores the page without loading it, and go_back and expect would wait for a load.
    page.evaluate("history.back()")
    page.wait_for_function(
        """([setting, result]) => document.querySelector('.et-slider input')?.value === setting
            && document.querySelector('.et-note').innerText === result""",
        arg=[setting, result],
    )


def middle_of_the_cuts_panel(page):
    expect(page.locator(".math:not(:has(svg))")).to_have_count(0)
    page.locator(".et-drag").evaluate("e => e.scrollIntoView({behavior: 'instant'})")
    box = page.locator(".et-drag > svg").first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, box["width"]


def test_the_cut_follows_a_mouse_to_the_edge(page, address):
    page.set_viewport_size({"width": 1280, "height": 720})  # the panels are side by side
    page.goto(f"{address}/book/from_scratch.html")
    slider = page.locator("#fig-drag-a-threshold input")
    x, y, width = middle_of_the_cuts_panel(page)
    page.mouse.move(x, y)
    page.mouse.down()
    for edge, value in [(0, "0"), (x + width, slider.get_attribute("max"))]:
        page.mouse.move(edge, y)
        expect(slider).to_have_value(value)
    page.mouse.up()


def stroke(page, points):
    """Draw a finger through the points. In Firefox the mouse poses as one."""
    if is_firefox(page):
        kind = "{get: () => 'touch', configurable: true}"
        page.evaluate(f"void Object.defineProperty(PointerEvent.prototype, 'pointerType', {kind})")
        page.mouse.move(*points[0])
        page.mouse.down()
        page.mouse.move(*points[-1], steps=len(points) - 1)
        page.mouse.up()
        return
    touch = page.context.new_cdp_session(page)
    for step, (x, y) in enumerate(points):
        event = {"type": "touchMove" if step else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        touch.send("Input.dispatchTouchEvent", event)
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_the_cut_follows_a_finger_and_ignores_a_scroll(page, address):
    page.goto(f"{address}/book/from_scratch.html")
    slider = page.locator("#fig-drag-a-threshold input")

    def swipe(across, down):
        x, y, _ = middle_of_the_cuts_panel(page)
        stroke(page, [(x + across * step, y + down * step) for step in range(5)])
        return int(slider.input_value())

    slider.press("End")
    tapped, dragged = swipe(0, 0), swipe(-20, 1)
    assert 0 < dragged < tapped < int(slider.get_attribute("max"))
    assert swipe(1, -20) == dragged  # last, since the page glides on after it


def luminance(rgb):
    """As WCAG defines it, plus its allowance for flare: a ratio of two is their contrast."""
    light = [c / 3294.6 if c <= 10 else ((c + 14.025) / 269.025) ** 2.4 for c in rgb]
    return np.dot(light, [0.2126, 0.7152, 0.0722]) + 0.05


def test_both_classes_of_a_map_stand_out_from_the_dark_page(page, address):
    def commonest_colours(target):
        pixels = np.asarray(Image.open(io.BytesIO(target.screenshot())).convert("RGB"))
        return [rgb for rgb, _ in Counter(map(tuple, pixels.reshape(-1, 3).tolist())).most_common()]

    page.goto(f"{address}/book/noise.html")
    choose_theme(page, "dark")
    figure = page.locator("#fig-junk-maps")
    figure.locator("input").first.press("Home")  # no junk, so each class has a plain region
    paper = commonest_colours(figure.locator(".et-note"))[0]
    shades = commonest_colours(figure.locator(".et-stage > svg").first)
    purple = next(rgb for rgb in shades if rgb[2] > rgb[1] + 10)
    orange = next(rgb for rgb in shades if rgb[0] > rgb[2] + 20)
    assert min(luminance(purple), luminance(orange)) > 2 * luminance(paper)


def test_both_download_links_save_the_notebook(page, address, site, downloads):
    page.goto(f"{address}/book/bootstrap.html")
    for link in [".get-notebook a", ".btn-download-source-button"]:
        name, text = saved(page.locator(link), downloads)
        assert name == "bootstrap.ipynb"
        assert nbformat.reads(text, 4) == nbformat.read(site / "_notebooks" / name, 4)


@cache
def prints(path, codes):
    """What each piece of code prints at the end of a notebook that has lost its solutions."""
    notebook = without_solutions(stored.read(path))
    notebook.cells += map(nbformat.v4.new_code_cell, codes)
    cells = notebooks.execute(notebook).cells[-len(codes) :]
    return ["".join(output.get("text", "") for output in cell.outputs).strip() for cell in cells]


def test_the_code_of_a_solution_gives_the_result_shown(page, address, site):
    name = "trees_and_averages"  # the quickest chapter; nbval reruns the solutions of all
    page.goto(f"{address}/book/{name}.html")
    codes, results = [], []
    for solution in page.locator("details.solution:has(.cell.tag_solution)").all():
        solution.locator("summary").click()
        codes.append(solution.locator(".cell_input pre").inner_text())
        results.append("".join(solution.locator(".stream pre").all_inner_texts()).strip())
    assert codes and all(results)
    assert prints(site / "_notebooks" / f"{name}.ipynb", tuple(codes)) == results


def test_the_benchmark_notebook_is_not_offered(site):
    assert not parse(site / "book" / "benchmark.html").select("a[href$='.ipynb']")


def test_cheat_sheet_prints_in_the_same_ink_from_the_dark_theme(page, address):
    page.goto(f"{address}/book/cheat_sheet.html")
    sheets = []
    for theme in ["light", "dark"]:
        choose_theme(page, theme)
        sheets.append(np.asarray(printed(page, A4)[0].render().to_pil().convert("L")))
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
    assert sheets[0].min() < 64 and np.median(sheets[0]) == 255
    assert np.array_equal(*sheets)


def test_cheat_sheet_prints_on_one_page(page, address):
    page.goto(f"{address}/book/cheat_sheet.html")
    expect(page.locator(".math:not(:has(svg))")).to_have_count(0)
    assert [len(printed(page, paper)) for paper in (A4, LETTER)] == [1, 1]


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(site, name):
    path = site / f"{name}.html"
    broken = []
    for link in parse(path).select("a[href]"):
        url = urlsplit(link["href"])
        if url.scheme:
            continue
        target = (path.parent / unquote(url.path)).resolve() if url.path else path
        if not target.is_file() or (url.fragment and unquote(url.fragment) not in anchors(target)):
            broken.append(link["href"])
    assert broken == []


@pytest.mark.parametrize("name", CHAPTERS)
def test_chapter_has_its_notebook_numbered_figures_and_a_quiz(site, name):
    path = site / f"{name}.html"
    html = parse(path)
    download = path.parent / html.select_one(".get-notebook a")["href"]
    offered, stored = (nbformat.read(p, as_version=4) for p in (download, ROOT / f"{name}.ipynb"))
    assert [cell.id for cell in offered.cells] == [cell.id for cell in stored.cells]
    assert re.findall(r"\]\(\w+\.(?:ipynb|md)", nbformat.writes(offered)) == []
    numbers = [number.text.strip() for number in html.select("figure .caption-number")]
    count = len(html.select("article img"))
    assert numbers == [f"Figure {CHAPTERS.index(name) + 1}.{i + 1}" for i in range(count)]
    assert html.select(".et-quiz fieldset")
    assert not html.select("details.solution[open]")


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_published_notebook_links_to_places_on_the_site(site, name):
    notebook = portable(nbformat.read(ROOT / f"{name}.ipynb", 4), Addresses(site="SITE"))
    links = re.findall(r"\]\(SITE/([^#)]+)#?([^){]*)\)", nbformat.writes(notebook))
    assert links
    assert [(page, at) for page, at in links if at not in {"", *anchors(site / page)}] == []


def test_a_slide_names_and_links_its_place_on_the_site(site):
    folder = site.parent / "slides"
    write_slides((ROOT / "book/instructors.md").read_text("utf-8"), folder, Addresses())
    decks = [pptx.Presentation(path) for path in folder.iterdir()]
    shapes = [s for d in decks for slide in d.slides for s in slide.shapes if s.has_text_frame]
    runs = [run for s in shapes for line in s.text_frame.paragraphs for run in line.runs]
    links = {(run.text, urlsplit(run.hyperlink.address)) for run in runs if run.hyperlink.address}
    assert len(links) > len(decks)
    for text, url in (link for link in links if not link[1].scheme):
        path = (folder / url.path).resolve()
        assert url.fragment in {"", *anchors(path)}
        if url.fragment.startswith("fig-"):
            assert text.endswith(
                parse(path).select_one(f"#{url.fragment} .caption-number").text.strip()
            )


def test_source_links_reach_fit_and_the_engine(site):
    api = parse(site / "book" / "api.html")
    for name in [
        "ExtraTreesClassifier.fit",
        "ExtraTreesRegressor.fit",
        "engine.grow.loop.grow_tree",
    ]:
        link = api.find(id=f"mini_et.{name}").select_one("a:has(.viewcode-link)")
        file, anchor = link["href"].split("#")
        source = parse(site / "book" / file).find(id=anchor)
        assert f"def {name.rpartition('.')[2]}(" in source.text


def test_the_articles_table_is_folded_and_each_verdict_has_its_colour(page, address):
    page.goto(f"{address}/book/three_knobs.html")
    expect(page.locator("details.reference table")).to_be_hidden()
    page.locator("details.reference summary").click()
    expect(page.locator("details.reference table")).to_be_visible()
    bars = page.locator(".verdict:not(.brief)").evaluate_all(
        "boxes => boxes.map(box => getComputedStyle(box).borderLeftColor)"
    )
    assert len(set(bars)) == len(bars) > 1


def test_there_are_four_interactive_figures_or_more(site):
    assert (
        sum(len(parse(site / f"{name}.html").select("figure.interactive")) for name in PAGES) >= 4
    )


def test_one_version_is_shown_and_cited(site):
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert citation["version"] == citation["preferred-citation"]["version"] == __version__
    html = parse(site / "book" / "citing.html")
    assert __version__ in html.select_one(".logo__title").text
    assert __version__ in html.select_one(".highlight-bibtex").text
    assert citation["title"] in html.select_one(".highlight-bibtex").text


def test_bibtex_entry_is_complete_and_safe_for_latex(site):
    entry = parse(site / "book" / "citing.html").select_one(".highlight-bibtex").text
    latex = pybtex.format_from_string(entry, "plain")  # it refuses an entry that lacks a field
    assert r"mini\_et" in entry and r"mini\_et" in latex


def test_a_build_without_an_address_has_no_button_that_needs_one(site):
    buttons = parse(site / "book" / "three_knobs.html").select(
        ".article-header-buttons a, .get-notebook a"
    )
    assert buttons
    assert [a["href"] for a in buttons if urlsplit(a["href"]).scheme] == []
