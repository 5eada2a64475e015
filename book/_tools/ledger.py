"""Write the claims ledger from the verdicts that the chapters have stored."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from nbformat import NotebookNode

from book._tools import stored
from mini_et.report.evidence import AGAINST, FOR, UNCLEAR
from mini_et.report.output import TIMED, escape, typeset
from mini_et.report.rule import DEPENDS, FALSE, HOLDS, NOT_SHOWN, VERDICTS
from mini_et.report.verdicts import cite, css_name, describe, hindsight, words

PAGE = stored.BOOK / "ledger.md"

_PAGE = """\
<!-- Written by `python -m book._tools.notebooks` from the chapters' outputs. Do not edit. -->

# The claims ledger

The book tests {claims} claims about Extra-Trees (ET) and the random forest (RF). They come from
[the article](bibliography.md#article) and [the notes](bibliography.md#notes), and we state each in
our own words, as strongly as its source does. This page gives the rule that judges them,
[what to believe](#what-to-believe), and [the evidence](#the-evidence).

## The rule

Each problem that we try comes out *for* a claim, *against* it, or *unclear*. The kind of claim then
decides the verdict, and [chapter 3](three_knobs.ipynb#The-rule) shows the rule at work.

| Kind | We try | Holds | False | Depends |
| :-- | :-- | :-- | :-- | :-- |
| *here*: one experiment | that experiment, on fresh data | all for | any against | never |
| *always*: a law | problems within its scope | all for | any against | never |
| *usually*: a tendency | four or more unlike problems, or many real tables | most for, none \
against | most against, none for | some on each side |

Anything else is *not shown*, as is a claim whose scope we cannot reach.

## What to believe

A dagger (†) marks what rests on timings, which vary with the machine.
{beliefs}

## How far to trust a verdict

**Chance.** A 95% interval misses the truth one time in twenty, so a claim tried on many problems
could meet a stray result. We therefore read each claim's intervals together, by Holm's correction,
which keeps that risk to one in twenty for the claim as a whole. An interval that clears its bound
alone, but not then, is marked *borderline* and counts as unclear. We make no such correction across
claims, so a close call or two on this page may still be luck.

**Choice.** This is a course, not a registered study. The
[standard panel](three_knobs.ipynb#The-panel) was fixed before any model ran on it, and a claim's
own problems were written down before we judged it. But we had met most of these claims in earlier
experiments and small pilot runs, and some problems are here because we knew them to be hard cases.
An entry says so where a problem was added after the first run, and gives the verdict without it if
that differs. No interval allows for such choices.

**Reach.** A verdict speaks for the problems that it names. *Holds* means that we tried to break the
claim and failed. It is no proof, and your data may differ.

## The evidence

Each claim links to its experiment. Square brackets hold a 95% interval, and a *point* is a
hundredth of accuracy or of R². A claim about what a paper says was checked by reading the paper.
{evidence}
"""
_ADVICE = {
    HOLDS: "Believe these, as far as they go",
    DEPENDS: "Check these on your own data",
    NOT_SHOWN: "Keep an open mind on these",
    FALSE: "Do not repeat these as they stand",
}


def _claims(notebooks: Mapping[str, NotebookNode]) -> Iterator[tuple[int, str, dict]]:
    for number, name in enumerate(stored.CHAPTERS, 1):
        for record in stored.records(notebooks[name], "claim") if name in notebooks else []:
            yield number, name, record


def counts(record: dict) -> dict[str, int]:
    """Count a claim's problems, in all and on each side."""
    sides = Counter(side.rstrip(TIMED) for side in record["problems"].values())
    return {"problems": sides.total()} | {side: sides[side] for side in (FOR, AGAINST, UNCLEAR)}


def totals(notebooks: Mapping[str, NotebookNode]) -> dict[str, int]:
    """Count the claims, in all and by verdict."""
    found = Counter(record["verdict"].rstrip(TIMED) for *_, record in _claims(notebooks))
    return {"claims": found.total()} | {css_name(verdict): found[verdict] for verdict in VERDICTS}


def _belief(number: int, record: dict) -> str:
    verdict = words(record)
    link = f"[{verdict[0].upper()}{verdict[1:]}](#evidence-{record['id']})"
    split = "{for} for, {against} against; ".format(**counts(record)) * verdict.startswith(DEPENDS)
    planned = record["hindsight"] and f" Without problems sought afterwards: {record['hindsight']}."
    return f"- {record['claim']} {link} ({split}chapter {number}).{planned}"


def _entry(chapter: str, record: dict) -> str:
    tally = counts(record)
    facts = f"From {cite(record['sources'])}. Kind: *{record['claim_kind']}*."
    if tally["problems"] > 1:
        facts += " Of {problems} problems: {for} for, {against} against, {unclear} unclear.".format(
            **tally
        )
    lines = []
    for piece in record["evidence"]:
        borderline = piece["alone"].rstrip(TIMED) != piece["side"].rstrip(TIMED)
        lines.append(typeset(f"- {describe(piece)}") + " *Borderline.*" * borderline)
    tables = {piece["when"]: piece["tables"] for piece in record["evidence"] if piece["tables"]}
    paragraphs = [
        f"[{record['claim']}]({chapter}.ipynb#claim-{record['id']}) `{record['id']}`",
        f"**Verdict: {words(record)}.**",
        facts,
        escape(f"{record['out_of_reach']} {record['note']} {hindsight(record)}"),
        "\n".join(lines),
        *(escape(f"Tables ({when}): {', '.join(names)}.") for when, names in tables.items()),
    ]
    box = f":::{{container}} verdict verdict-{css_name(record['verdict'])}"
    return "\n".join(
        [f"(evidence-{record['id']})=", box, "\n\n".join(filter(None, paragraphs)), ":::"]
    )


def render(notebooks: Mapping[str, NotebookNode]) -> str:
    """Return the ledger page as Markdown."""
    beliefs: dict[str, list[str]] = {advice: [] for advice in _ADVICE.values()}
    entries: dict[str, list[str]] = {}
    for number, name, record in _claims(notebooks):
        title = re.findall(r"^# (.+)", notebooks[name].cells[0].source, re.MULTILINE)[0]
        beliefs[_ADVICE[record["verdict"].rstrip(TIMED)]].append(_belief(number, record))
        entries.setdefault(f"Chapter {number}. {title}", []).append(_entry(name, record))

    def sections(groups: dict[str, list[str]], between: str) -> str:
        return "\n".join(f"\n### {h}\n\n{between.join(g)}" for h, g in groups.items() if g)

    return _PAGE.format(
        claims=totals(notebooks)["claims"],
        beliefs=sections(beliefs, "\n"),
        evidence=sections(entries, "\n\n"),
    )
