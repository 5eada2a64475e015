"""Read a class list as a spreadsheet or a learning platform exports it."""

import csv
import re
from pathlib import Path

import pandas as pd

# What a column of identifiers may be called, best first, once spaces and punctuation are gone.
HEADINGS = (
    r"id",
    r"(student|user|sisuser|candidate|matriculation|matric)(id|number|no)|idnumber|username|login",
    r"email(address)?",
)


class CourseError(Exception):
    """Something that the lecturer must put right."""


def read_class(path: Path) -> pd.DataFrame:
    """Return the list as text, indexed by the column that identifies the students."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except FileNotFoundError:
        raise CourseError(f"Save your class list as {path}, with a column headed id.") from None
    except UnicodeDecodeError:
        raise CourseError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    delimiter = max(",;\t", key=next(filter(str.strip, lines), "").count)
    rows = {
        number: [value.strip() for value in row]
        for number, row in enumerate(csv.reader(lines, delimiter=delimiter), 1)
        if "".join(row).strip()
    }
    if len(rows) < 2:
        raise CourseError(f"{path} needs a row of headings, and then a row for each student.")
    table = pd.DataFrame([dict(enumerate(row)) for row in rows.values()], index=rows).fillna("")
    headings, table = table.iloc[0], table.iloc[1:]
    for number, row in rows.items():
        if any(row[len(rows[headings.name]) :]):
            raise CourseError(f"Row {number} of {path} has more values than there are headings.")
    table = table.loc[:, table.ne("").any()]
    key = _identifying(headings[table.columns], path)
    _check_ids(table[key], path)
    ids = pd.Index(table.pop(key), name=headings[key])
    return table.set_axis(ids).rename(columns=headings)


def _identifying(headings: pd.Series, path: Path) -> int:
    plain = headings.str.lower().str.replace(r"[\W_]", "", regex=True)
    for pattern in HEADINGS:
        if len(found := headings[plain.str.fullmatch(pattern)]) == 1:
            return found.index[0]
        if len(found):
            headings = found
            break
    raise CourseError(
        f"Which column of {path} identifies the students: {', '.join(map(repr, headings))}? "
        "Head that one, and no other, id."
    )


def _check_ids(ids: pd.Series, path: Path) -> None:
    first_row: dict[str, int] = {}
    for number, student in ids.items():
        where = f"Row {number} of {path}"
        if not student:
            raise CourseError(f"{where} has no id.")
        if re.fullmatch(r"\d[.,]\d+E\+\d+", student, re.IGNORECASE):
            raise CourseError(f"{where} has the id {student}: a spreadsheet has rounded it.")
        if not re.fullmatch(r"\w[\w.@+'-]*", student):
            raise CourseError(
                f"{where} has the id {student!r}. An id names a folder, so it may hold only "
                "letters, digits and, after the first, . @ + ' - _"
            )
        if (first := first_row.setdefault(student.casefold(), number)) != number:
            raise CourseError(f"{where} repeats the id {student} of row {first}.")
