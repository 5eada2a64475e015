"""Sentences, tables and verdicts that cannot drift from their results, and checks of exercises."""

from mini_et.report.evidence import above, below, exactly, within
from mini_et.report.exercises import exercise, expect
from mini_et.report.text import machine, reference, say, table, timed
from mini_et.report.verdicts import assume, verdict

__all__ = [
    "above",
    "assume",
    "below",
    "exactly",
    "exercise",
    "expect",
    "machine",
    "reference",
    "say",
    "table",
    "timed",
    "verdict",
    "within",
]
