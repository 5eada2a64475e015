"""Plant each kind of drift in a tiny chapter, and see that the check for it fails."""

import copy
import os
import re
import subprocess
import sys

import nbformat
import papermill
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from book._tools import checks, ledger, notebooks, stored
from mini_et.report.output import PAGES

# PLANT is set only for the second run, and stands for whatever has changed since the first.
CELLS = {
    "parameters": "seed = 0",
    "imports": """
import os, time
from mini_et import ExtraTreesRegressor, datasets, plots, report, study
planted = int("PLANT" in os.environ)
up, down = study.Interval(1, 0.1, 9), study.Interval(-12.5, 0.1, 5)
clock = down if planted else up
said = {"kind": "here", "source": "notes, 1", "expect": "holds"}""",
    "untouched": """
report.verdict("up", "It rises.", report.above("the rise", up, when="a"), **said)
report.assume(seed == 0, "the seed is zero")
study.replicate(lambda seed: {"slow": time.sleep(1.1) or 1}, 2, n_jobs=1)""",
    "timings": """
report.machine()
report.say(f"It took {report.timed(1e3 * clock.mean, ',.1f', ' ms')}.")
report.say(f"That is {report.timed(clock, unit='×')} as long.")
report.table({"ET": {"s": clock.mean, "ratio": clock, "nodes": 9}}, timed=["s", "ratio"])
report.assume(clock.mean > 0, "it is fast", timed=True)
speeds = {"a": clock, "b": up, "c": up, "d": study.Interval(1 - planted, 0.1, 9)}
evidence = [report.above("the gain", x, when=w, timed=True) for w, x in speeds.items()]
for box in True, False:
    report.verdict("fast", "It is fast.", *evidence[:2], **said, box=box)
    report.verdict("often", "Often.", *evidence, **said | {"kind": "usually"}, on="luck", box=box)
    report.verdict("far", "Far.", *evidence, **said | {"expect": "not shown"}, out_of_reach="Big.")
ax = plots.curves({"ET": {1: clock, 2: up}})
plots.show(ax, "fig-time", f"Some {report.timed(clock.mean)} times.", alt="A line.", timed=True)""",
    "edited output": "print(0.905)",
    "cleared output": "print(0.905)",
    "sentence": "report.say(f'It scores {0.9 + planted / 100:.2f}.')",
    "beside a timing": "report.say(f'{9 + planted} nodes in {report.timed(1.0)}')",
    "unit of a timing": "report.say(report.timed(1.0, unit=' ms' if planted else ' s'))",
    "untimed verdict": """
report.verdict("v", "It rises.", report.above("the rise", clock, when="a"), **said, box=False)""",
    "untimed evidence beside a timing": """
size = report.above("the size", (1 + planted) * up, when="e")
report.verdict("w", "It is big.", *evidence, size, **said)""",
    "problem of a timed verdict": """
other = report.above("the gain", up, when=f"{planted} rows", timed=True)
report.verdict("x", "It is fast.", *evidence, other, **said)""",
    "figure": """
ax = plots.curves({"ET": {1: 0.8, 2: 0.9 + planted / 1e4}})
plots.show(ax, "fig-a", "Up.", alt="A line.")""",
    "package": """
if planted:
    predict = ExtraTreesRegressor.predict
    ExtraTreesRegressor.predict = lambda self, X: 1.01 * predict(self, X)
X, X_test, y, y_test = datasets.friedman(n_train=50)
print(f"{ExtraTreesRegressor(3, random_state=0).fit(X, y).score(X_test, y_test):.4f}")""",
}
STEADY = ["parameters", "imports", "untouched", "timings"]


def tiny_chapter(*sources):
    cells = [new_markdown_cell("# Tiny"), *map(new_code_cell, sources)]
    cells[1].metadata.tags = ["parameters"]
    return new_notebook(cells=cells)


def cell(notebook, name):
    return notebook.cells[1 + list(CELLS).index(name)]


@pytest.fixture(scope="module")
def original():
    notebooks.quieten()
    return notebooks.execute(tiny_chapter(*CELLS.values()))


@pytest.fixture
def chapter(original):
    return copy.deepcopy(original)


@pytest.fixture(scope="module")
def nbval(original, tmp_path_factory):
    """Run nbval as ``make test`` does, once, and return each cell's outcome."""
    notebook, folder = copy.deepcopy(original), tmp_path_factory.mktemp("drift")
    cell(notebook, "edited output").outputs[0].text = "0.906\n"
    cell(notebook, "cleared output").outputs = []
    footnote = cell(notebook, "timings").outputs[0].data
    footnote["text/markdown"] = re.sub("on .*;", "on an abacus;", footnote["text/markdown"])
    nbformat.write(notebook, folder / "tiny.ipynb")
    for page in PAGES:
        (folder / page).touch()
    options = re.findall(r"(--nbval .*) book\n", (stored.ROOT / "Makefile").read_text())[0].split()
    command = [sys.executable, "-m", "pytest", "-p", "book.conftest", "-v", *options, str(folder)]
    environment = os.environ | {"PLANT": "1"}
    run = subprocess.run(command, cwd=stored.ROOT, env=environment, capture_output=True, text=True)
    outcomes = re.findall(r"::Cell \d+ (PASSED|FAILED)", run.stdout)
    assert "caused an exception" not in run.stdout, run.stdout
    return dict(zip(CELLS, outcomes, strict=True))


@pytest.mark.parametrize("name", CELLS)
def test_nbval_fails_on_drift_and_passes_on_timings(nbval, name):
    assert nbval[name] == ("PASSED" if name in STEADY else "FAILED")


def test_the_unplanted_chapter_is_clean(chapter):
    assert checks.problems(chapter) == []
    assert "papermill" not in nbformat.writes(chapter)
    assert notebooks.tidy(copy.deepcopy(chapter)) == chapter


@pytest.mark.parametrize(
    "change, message",
    [
        ({"execution_count": None, "outputs": []}, "never run"),
        ({"metadata": {"tags": ["nbval-ignore-output"]}}, "switches nbval off"),
        ({"source": "# NBVAL_SKIP"}, "switches nbval off"),
        ({"outputs": [new_output("stream", name="stderr", text="Warning")]}, "a warning"),
        ({"outputs": [new_output("display_data", {"image/png": ""})]}, "use plots.show"),
    ],
)
def test_a_cell_that_escapes_nbval_is_found(chapter, change, message):
    cell(chapter, "sentence").update(change)
    (problem,) = checks.problems(chapter)
    assert message in problem


def test_timings_need_a_machine(chapter):
    del cell(chapter, "timings").outputs[0]
    (problem,) = checks.problems(chapter)
    assert "report.machine()" in problem


def test_results_that_contradict_the_text_fail_the_book_but_not_the_reader():
    source = """
from mini_et import report, study
rise = report.above("the rise", study.Interval(1 - seed, 0.1, 9), when="a")
report.verdict("up", "It rises.", rise, kind="here", source="notes, 1", expect="holds")
report.assume(seed == 0, "the seed is zero")
report.assume(seed == 0, "it is fast", timed=True)
report.machine()"""
    rerun = notebooks.execute(tiny_chapter("seed = 0", source), seed=2)
    assert checks.problems(rerun) == [
        "the text assumes that up is 'holds', but the result is 'false'",
        "the text assumes that the seed is zero, but the results disagree",
        "the text assumes that it is fast, but the results disagree",
    ]


def test_a_chapter_that_breaks_under_another_seed_fails():
    with pytest.raises(papermill.PapermillExecutionError):
        notebooks.execute(tiny_chapter("seed = 0", "assert seed == 0"), seed=1)


def test_a_changed_result_makes_the_ledger_stale(chapter):
    before = ledger.render({"speed": chapter})
    assert "[It is fast.](speed.ipynb#claim-fast) `fast`\n\n**Verdict: holds†.**" in before
    data = cell(chapter, "untouched").outputs[0].data
    data[stored.RECORD] = data[stored.RECORD].replace("+1.00", "+1.01")
    assert ledger.render({"speed": chapter}) != before


def test_the_ledger_gives_the_verdict_without_later_problems(chapter):
    data = cell(chapter, "untouched").outputs[0].data
    data[stored.RECORD] = data[stored.RECORD].replace('"hindsight": ""', '"hindsight": "false"')
    page = ledger.render({"speed": chapter})
    assert "(chapter 5). Without problems sought afterwards: false.\n" in page
    assert "On the problems fixed beforehand alone, the verdict would be: false.\n" in page


def test_the_ledger_gives_source_kind_problems_and_close_calls():
    source = """
from mini_et import report, study
means = {"<a>": 1, "b": 1, "c": 1, "d": -0.23, "e": 0}
rises = [report.above("it", study.Interval(m, 0.1, 9), when=w) for w, m in means.items()]
said = {"kind": "usually", "source": ["article, Noise", "notes, 8"], "expect": "holds"}
report.verdict("up", "It rises.", *rises, **said, note="We added e later.", box=False)"""
    page = ledger.render({"speed": notebooks.execute(tiny_chapter("seed = 0", source))})
    assert (
        "### Believe these, as far as they go\n\n- It rises. [Holds](#evidence-up) (chapter 5)."
        in page
    )
    assert "#article), Noise; [the notes](bibliography.md#notes), §8. Kind: *usually*" in page
    assert "Of 5 problems: 3 for, 0 against, 2 unclear.\n\nWe added e later." in page
    assert re.findall(r"\*\* (\w): .*Borderline", page) == ["d"]
    assert r"**For the claim.** \<a\>: it is +1.00" in page
