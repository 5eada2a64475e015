"""Display the verdict on a claim, and store it for the ledger."""

import re
from collections.abc import Collection, Mapping, Sequence

from mini_et.report import rule
from mini_et.report.evidence import AGAINST, FOR, UNCLEAR, Evidence
from mini_et.report.output import TIMED, as_record, at_hand, emit, escape
from mini_et.report.rule import DEPENDS, FALSE, HOLDS, KINDS, NOT_SHOWN, VERDICTS

_COLOURS = {HOLDS: "#009e73", DEPENDS: "#e69f00", NOT_SHOWN: "#808080", FALSE: "#d55e00"}
_SIDES = {FOR: "For the claim", AGAINST: "Against the claim", UNCLEAR: "Unclear"}
_MOST_SENTENCES = (
    3  # a box with more evidence counts its problems, and leaves the rest to the ledger
)
_NOTE = (
    "*This run differs from the book's, where {}. The text describes the book's run; "
    "with another seed or fewer replicates, a difference like this can happen.*"
)


def css_name(verdict: str) -> str:
    """Return the name that the style sheets give to a verdict's colour."""
    return verdict.rstrip(TIMED).replace(" ", "-")


def words(record: Mapping) -> str:
    """Word a stored verdict in full, such as "depends on the noise"."""
    on = f" on {escape(record['on'])}" if record["on"] else ""
    return record["verdict"].replace(DEPENDS, DEPENDS + on)


def hindsight(record: Mapping) -> str:
    """Word the verdict without the problems that were added later, if the record has one."""
    opening = "On the problems fixed beforehand alone, the verdict would be"
    return record["hindsight"] and f"{opening}: {record['hindsight']}."


def cite(sources: Sequence[str]) -> str:
    """Name the sources, and link the book's own two to the bibliography."""
    link = r"[the \1](bibliography.md#\1)"
    named = (re.sub(r"^notes, (?=\d)", "notes, §", escape(source)) for source in sources)
    return "; ".join(re.sub(r"^(article|notes)(?=,|$)", link, source) for source in named)


def describe(piece: Mapping) -> str:
    """Word a stored piece of evidence, with its side first."""
    side = piece["side"].rstrip(TIMED)
    heading = piece["side"].replace(side, _SIDES[side])
    return f"**{heading}.** {escape(piece['when'])}: {piece['sentence']}"


def _tally(problems: Mapping[str, str], mark: str) -> str:
    parts = []
    for side, heading in _SIDES.items():
        names = [escape(when) for when, found in problems.items() if found == side]
        listed = f" ({'; '.join(names)})" if names else ""
        if names or side != UNCLEAR:
            parts.append(f"**{heading}:** {len(names) or 'none'}{listed}")
    return ". ".join(parts) + f"{mark}."


def _box(record: Mapping, evidence: Sequence[Evidence], mark: str) -> list[str]:
    if len(evidence) <= _MOST_SENTENCES:
        findings = ["\n".join(f"- {describe(piece)}" for piece in record["evidence"])]
    else:
        problems = rule.problems(evidence)
        measured = "; ".join(dict.fromkeys(escape(piece.label) for piece in evidence))
        tried = "one problem" if len(problems) == 1 else f"{len(problems)} problems"
        findings = [f"On {tried}, we measured {measured}.", _tally(problems, mark)]
    return [
        f"**Claim.** {record['claim']}",
        f"**Verdict: {words(record)}.**",
        escape(record["out_of_reach"]),
        *findings,
        f"From {cite(record['sources'])}; {KINDS[record['claim_kind']]}."
        + f" [All the evidence](ledger.md#evidence-{record['id']})." * at_hand("ledger.md"),
    ]


def _sentence(record: Mapping) -> str:
    verb = "is " if record["verdict"].startswith((NOT_SHOWN, FALSE)) else ""
    return (
        f"The claim “{record['claim'].removesuffix('.')}” ({cite(record['sources'])}) "
        f"[**{verb}{words(record)}**](ledger.md#evidence-{record['id']})."
    )


def _check(name: str, kind: str, sources: list[str], expect: str, on: str) -> None:
    if not re.fullmatch(r"[a-z0-9-]+", name):
        raise ValueError(f"name must be lower-case words joined by hyphens; got {name!r}.")
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {list(KINDS)}; got {kind!r}.")
    if not sources or not all(sources):
        raise ValueError('source must say who made the claim and where, as in "notes, 4.3".')
    if expect not in VERDICTS:
        raise ValueError(f"expect must be one of {list(VERDICTS)}; got {expect!r}.")
    if expect == DEPENDS and not on:
        raise ValueError('Say what the claim depends on, as in on="the noise".')


def _check_enough(kind: str, evidence: Sequence[Evidence]) -> None:
    if not evidence:
        raise ValueError("A verdict needs evidence, from above, below, within or exactly.")
    tried = {problem for piece in evidence for problem in piece.tables or [piece.when]}
    if kind == "usually" and len(tried) < rule.FEWEST_PROBLEMS:
        raise ValueError(
            f"A tendency needs at least {rule.FEWEST_PROBLEMS} unlike problems or tables; "
            f"got {sorted(tried)}. See datasets.panel."
        )


def verdict(
    name: str,
    claim: str,
    *evidence: Evidence,
    kind: str,
    source: str | Sequence[str],
    expect: str,
    on: str = "",
    out_of_reach: str = "",
    added: Collection[str] = (),
    note: str = "",
    box: bool = True,
) -> None:
    """Judge a claim by its kind and its evidence, and display the verdict.

    A problem is *for* the claim if all of its evidence is, *against* it if any is, and otherwise
    *unclear*. The claim's intervals are read together, by Holm's correction, so that trying more
    problems does not raise the chance of a stray result.

    A claim of the kind "here" or "always" is *false* if any problem is against it, and *holds* if
    all are for it. One of the kind "usually" *depends* if there are problems on both sides; failing
    that, it *holds* if most are for it, and is *false* if most are against it. Anything else is
    *not shown*.

    Parameters
    ----------
    name : str
        The claim's id in the ledger: lower-case words joined by hyphens.
    claim : str
        One sentence of Markdown, no stronger and no weaker than its source. The other arguments
        are plain text.
    *evidence : Evidence
        From `above`, `below`, `within` and `exactly`. A box spells out up to three pieces. With
        more, it names the problems on each side.
    kind : {"here", "always", "usually"}
        Whether the source speaks of one experiment, of a law, or of a tendency. A tendency needs
        at least four problems, or an interval across at least four tables.
    source : str or list of str
        Who makes the claim, and in which section: ``"article, Noise"`` or ``"notes, 4.3"``.
    expect : {"holds", "depends", "not shown", "false"}
        The verdict that the surrounding text assumes. It has no say in the result. If the two
        differ, the reader sees a note, and the book's tests reject the stored output.
    on : str, optional
        What the claim depends on, worded to follow "depends on".
    out_of_reach : str, optional
        A sentence on why no experiment here reaches the claim's scope. The claim is then not shown,
        whatever the evidence, and needs none.
    added : list of str, optional
        Problems that were sought after the first run. If the verdict turns on them, the reader is
        also told what it would be without them.
    note : str, optional
        A remark for the ledger, such as how those problems were found.
    box : bool, default=True
        If false, display one sentence that links to the ledger.

    Examples
    --------
    >>> from mini_et import report, study
    >>> lead = report.above("ET's lead", study.Interval(0.6, se=0.1, df=19), when="Data A")
    >>> verdict(
    ...     "et-wins", "ET beats RF.", lead, kind="here", source="article", expect="holds"
    ... )  # doctest: +ELLIPSIS
    <div class="verdict verdict-holds" ...
    **Verdict: holds.**
    ...
    """
    sources = [source] if isinstance(source, str) else list(source)
    _check(name, kind, sources, expect, on)
    if not out_of_reach:
        _check_enough(kind, evidence)
    problems = rule.problems(evidence)
    found = NOT_SHOWN if out_of_reach else rule.judge(kind, problems.values())

    # Read together, every side can turn on a single timing.
    mark = TIMED if any(piece.timed for piece in evidence) else ""
    by_clock = "" if out_of_reach else mark
    planned = [piece for piece in evidence if piece.when not in added]
    if unknown := set(added) - set(problems):
        raise ValueError(f"added names {sorted(unknown)}, but no evidence has that when=.")
    first = rule.judge(kind, rule.problems(planned).values())
    may_differ = added and not out_of_reach and (mark or first != found)
    record = {
        "id": name,
        "claim": claim,
        "claim_kind": kind,
        "sources": sources,
        "verdict": found + by_clock,
        "expected": expect,
        "on": on,
        "out_of_reach": out_of_reach,
        "note": note,
        "hindsight": first + mark if may_differ else "",
        "problems": {when: side + mark for when, side in problems.items()},
        "evidence": [
            piece.record() | {"side": side + mark}
            for piece, side in zip(evidence, rule.sides(evidence), strict=True)
        ],
    }

    paragraphs = _box(record, evidence, mark) if box else [_sentence(record)]
    if may_differ:
        paragraphs[-2 if box else -1] += f" {hindsight(record)}"
    if by_clock:  # the same words on every machine, whichever way its clock falls
        paragraphs[-1] += f' *On the book\'s machine the timings give "{expect}".*'
    elif found != expect:
        paragraphs.append(_NOTE.format(f'the verdict is "{expect}"'))

    classes = f"verdict{'' if box else ' brief'}{' timed' if by_clock else ''}"
    colour = _COLOURS[found]  # JupyterLab has no style sheet of ours; the tint suits either theme
    style = f"padding: 0.1em 1em; border-left: 5px solid {colour}; background-color: {colour}1a"
    opening = (
        f'<div class="{classes} verdict-{css_name(found)}" style="{style if box else ""}" '
        f'id="claim-{name}">'
    )
    markdown = "\n\n".join([opening, *filter(None, paragraphs), "</div>"])
    emit(markdown, as_record("claim", **record))


def assume(true: bool, statement: str, *, timed: bool = False) -> None:
    """Check a comparison that the text relies on. Nothing shows unless it fails.

    Parameters
    ----------
    true : bool
        The comparison. If it is false, the reader sees a note, and the book's tests reject the
        stored output.
    statement : str
        What the text says, as a clause.
    timed : bool, default=False
        Whether it came from the clock. Then only the stored output is held to it.

    Examples
    --------
    >>> assume(153 > 696, "bagging grows the largest trees")  # doctest: +ELLIPSIS
    *This run differs from the book's, where bagging grows the largest trees. ...
    """
    met = ("yes" if true else "no") + (TIMED if timed else "")
    note = "<!-- checked -->" if true or timed else _NOTE.format(statement)
    emit(note, as_record("assumption", statement=statement, met=met))
