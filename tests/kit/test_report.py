import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from mini_et import report
from mini_et.report import output, rule
from mini_et.study import Interval, interval

UP, FLAT, DOWN = (Interval(mean, se=0.1, df=19) for mean in (1, 0.1, -1))


@pytest.fixture
def shown(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2] / "book")
    bundles = []
    monkeypatch.setattr(output, "display", lambda o, **_: bundles.append(o._repr_mimebundle_()))
    return bundles


def lead(effect, when="a", **options):
    return report.above("the lead", effect, when=when, **options)


def panel(signs):
    return [lead({"+": UP, "?": FLAT, "-": DOWN}[s], f"p{i}") for i, s in enumerate(signs)]


def judge(*evidence, **options):
    said = {"kind": "always", "source": "notes, 1", "expect": "holds"} | options
    report.verdict("claim", "A claim.", *evidence, **said)


def found(shown):
    return json.loads(shown[-1][output.RECORD])["verdict"]


@pytest.mark.parametrize(
    "evidence, side",
    [
        (lead(UP), "for"),
        (lead(FLAT), "unclear"),
        (lead(Interval(0, 0, 19)), "against"),
        (report.above("it", UP, 2, when="a"), "against"),
        (report.below("it", DOWN, when="a"), "for"),
        (report.below("it", UP, when="a"), "against"),
        (report.within("it", FLAT, -1, 1, when="a"), "for"),
        (report.within("it", UP, -1, 1, when="a"), "unclear"),
        (report.within("it", DOWN, -0.5, 0.5, when="a"), "against"),
        (report.exactly("it is so", True, "that it is", when="a"), "for"),
        (report.exactly("it is so", False, "that it is not", when="a"), "against"),
    ],
)
def test_evidence_takes_a_side(evidence, side):
    assert [evidence.side] == rule.sides([evidence]) == [side]


@pytest.mark.parametrize(
    "kind, signs, expected",
    [
        *[(kind, "++", "holds") for kind in ("here", "always")],
        *[(kind, "+?", "not shown") for kind in ("here", "always")],
        *[(kind, "+++-", "false") for kind in ("here", "always")],
        ("usually", "+++?", "holds"),
        ("usually", "++??", "not shown"),
        ("usually", "--??", "not shown"),
        ("usually", "---?", "false"),
        ("usually", "+++-", "depends"),
        ("usually", "+-??", "depends"),
    ],
)
def test_the_verdict_follows_the_kind_and_the_evidence_alone(shown, kind, signs, expected):
    for expect in rule.VERDICTS:
        judge(*panel(signs), kind=kind, expect=expect, on="luck")
        text = shown[-1]["text/markdown"]
        assert found(shown) == expected
        assert f"**Verdict: {expected.replace('depends', 'depends on luck')}.**" in text
        assert ("This run differs" in text) == (expected != expect)


def test_a_lopsided_interval_is_read_by_its_own_ends():
    class Lopsided(Interval):
        low, high = 0.4, 0.75

    share = Lopsided(0.7, se=0.01, df=30)
    assert report.above("it", share, 0.5, when="a").side == "unclear"
    assert report.above("it", share, 0.8, when="a").side == "against"
    assert report.within("it", share, 0.35, 0.8, when="a").side == "for"


def test_a_problem_needs_all_of_its_evidence():
    evidence = [
        lead(x, when) for when, x in zip("aabbcc", [UP, UP, UP, FLAT, UP, DOWN], strict=True)
    ]
    assert rule.problems(evidence) == {"a": "for", "b": "unclear", "c": "against"}


def test_many_problems_do_not_raise_the_chance_of_a_stray_result():
    draws = np.random.default_rng(0).normal(size=(300, 12, 10))
    panels = [[lead(interval(sample)) for sample in draw] for draw in draws]
    alone = np.mean([any(piece.side != "unclear" for piece in pieces) for pieces in panels])
    together = np.mean([set(rule.sides(pieces)) != {"unclear"} for pieces in panels])
    assert alone > 0.35 and 0.02 < together < 0.08


def test_a_close_call_counts_when_it_is_the_only_doubt():
    close = lead(Interval(-0.22, 0.1, 19), "close")  # p = 0.04
    assert rule.sides([close, *panel("+++")])[0] == "against"
    assert rule.sides([close, *panel("++?")])[0] == "unclear"


def test_one_interval_across_tables_can_judge_a_tendency(shown):
    judge(lead(UP, tables=list("abcd")), kind="usually")
    assert found(shown) == "holds" and "across 4 tables" in shown[0]["text/markdown"]


@pytest.mark.parametrize("kind", rule.KINDS)
@pytest.mark.parametrize("signs", ["", "+", "++++", "----", "++--"])
def test_a_claim_out_of_reach_is_not_shown(shown, kind, signs):
    judge(*panel(signs), kind=kind, out_of_reach="Too large.")
    assert found(shown) == "not shown" and "Too large." in shown[0]["text/markdown"]


def test_a_box_with_many_problems_counts_them_and_shows_no_interval(shown):
    judge(*panel("++-?"), kind="usually")
    text = shown[0]["text/markdown"]
    assert "claim:** 2 (p0; p1). **Against the claim:** 1 (p2). **Unclear:** 1 (p3)." in text
    assert "1.00" not in text


def test_away_from_the_book_no_link_to_its_pages_is_offered(shown, monkeypatch, tmp_path):
    def texts():
        shown.clear()
        judge(lead(UP))
        judge(lead(UP), box=False)
        report.reference("demo", {"ET": {"test": 0.9}})
        return [bundle["text/markdown"] for bundle in shown]

    assert all(".md#" in text for text in texts())
    monkeypatch.chdir(tmp_path)
    box, sentence, table = texts()
    assert "](" not in box + sentence + table and "All the evidence" not in box
    assert "(the notes, §1) **holds**." in sentence and "figures of the article," in table


def test_without_a_box_there_is_one_sentence_with_the_anchor(shown):
    judge(lead(DOWN), expect="false", box=False)
    opening, sentence, _ = shown[0]["text/markdown"].split("\n\n")
    assert 'id="claim-claim"' in opening
    assert sentence == (
        "The claim “A claim” ([the notes](bibliography.md#notes), §1) "
        "[**is false**](ledger.md#evidence-claim)."
    )


def test_a_timed_verdict_takes_the_colour_of_what_was_found(shown):
    judge(lead(DOWN, timed=True))
    assert "verdict-false" in shown[0]["text/markdown"] and found(shown) == "false†"


@pytest.mark.parametrize(
    "show, times",
    [
        (lambda t: judge(report.above(t, UP, when=t, unit=t), source=t), 4),
        (lambda t: judge(report.exactly(t, True, t, when=t), out_of_reach=t), 4),
        (lambda t: judge(*panel("---"), report.above(t, UP, when=t), kind="usually", on=t), 3),
        (lambda t: judge(*panel("++--"), kind="usually", on=t, source=t, box=False), 2),
    ],
)
def test_labels_and_settings_in_a_verdict_stay_text(shown, show, times):
    show("<b>*a*</b> [x](y) `z` &lt;")
    html = MarkdownIt().render(shown[0]["text/markdown"])
    assert html.count("&lt;b&gt;*a*&lt;/b&gt; [x](y) `z` &amp;lt;") == times


def test_reference_folds_its_table_and_credits_the_article(shown):
    report.reference("e", {"a": {"x": 1}})
    html = MarkdownIt().enable("table").render(shown[0]["text/markdown"])
    assert re.fullmatch(r"<details.*#article.*<table>.*</table>\s*</details>", html, re.DOTALL)


def test_an_assumption_is_silent_unless_it_fails(shown):
    report.assume(True, "ET wins")
    report.assume(False, "ET wins")
    assert ["ET wins" in bundle["text/markdown"] for bundle in shown] == [False, True]


def test_names_in_a_table_stay_text(shown):
    name = "<b>*a*</b> | [x](y) `z`"
    report.table({name: {name: name}}, corner=name)
    html = MarkdownIt().enable("table").render(shown[0]["text/markdown"])
    assert html.count("&lt;b&gt;*a*&lt;/b&gt; | [x](y) `z`") == 4


def test_tables_format_each_kind_of_value(shown):
    frame = pd.DataFrame({"n": [1400], "gap": [DOWN], "none": [None], "s": [0.25]}, index=["ET"])
    report.table(frame, {"gap": "+.1f"}, timed=["s"])
    assert shown[0]["text/markdown"].endswith("| ET | 1,400 | −1.0 [−1.2, −0.8] |  | 0.250† |")


def test_minus_signs_leave_code_maths_and_ranges_alone(shown):
    report.say("-1 and `n_jobs = -1` and $x -1$ and top-5")
    assert shown[0]["text/markdown"] == "−1 and `n_jobs = -1` and $x -1$ and top-5"


def test_reference_stores_what_it_prints_under_the_original_names(shown):
    report.reference("e", {"a": {"x": -0.5}, "b": {"y": 7}}, {"x": "+.1f"}, headings={"x": "X"})
    assert json.loads(shown[0][output.RECORD])["values"] == {"e/a/x": "-0.5", "e/b/y": "7"}


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: judge(), "needs evidence"),
        (lambda: judge(lead(UP), expect="true"), "expect must be"),
        (lambda: judge(lead(UP), expect="depends"), "depends on"),
        (lambda: judge(lead(UP), kind="often"), "kind must be"),
        (lambda: judge(lead(UP), source=""), "who made the claim"),
        (lambda: judge(*panel("+++"), *panel("+++"), kind="usually"), "at least 4"),
        (lambda: judge(lead(UP, tables=["a", "b", "c"]), kind="usually"), "at least 4"),
        (lambda: report.verdict('a"b', "A.", kind="here", source="a", expect="holds"), "hyphens"),
        (lambda: report.within("it", UP, 1, -1, when="a"), "less than"),
        (lambda: report.timed(1, unit=" seconds"), "two characters"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("box", [True, False])
def test_a_verdict_that_turns_on_later_problems_says_so(shown, box):
    said = {"kind": "usually", "expect": "depends", "on": "luck", "box": box}
    judge(*panel("++++-"), added=["p4"], **said)
    assert found(shown) == "depends"
    assert "fixed beforehand alone, the verdict would be: holds." in shown[-1]["text/markdown"]
    assert json.loads(shown[-1][output.RECORD])["hindsight"] == "holds"
    judge(*panel("+++--"), added=["p4"], **said)
    assert "beforehand" not in shown[-1]["text/markdown"]
    with pytest.raises(ValueError, match="p9"):
        judge(*panel("++++-"), added=["p9"], **said)
