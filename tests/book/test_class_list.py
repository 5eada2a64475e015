"""Class lists as people keep them."""

import pytest

from book._tools.assignments.class_list import CourseError, read_class


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "class.csv").write_bytes(text.encode(encoding))
    return read_class(tmp_path / "class.csv")


@pytest.mark.parametrize(
    "text",
    [
        'id,Name\n007,"Núñez, Zoë"\nNA,Li\n',
        "\ufeffName;Student No.;Email\r\nNúñez, Zoë; 007 ;z@x.org\r\n;;\r\nLi;NA;l@x.org\r\n",
        "\nName\tID number\tUsername\t\t\nNúñez, Zoë\t\t007\t\t\nLi\t\tNA\n\n",
        'Name,ID,SIS User ID\n"Núñez, Zoë",007,1\nLi,NA,2,\n',
    ],
)
def test_exports_read_alike(tmp_path, text):
    assert read(tmp_path, text)["Name"].to_dict() == {"007": "Núñez, Zoë", "NA": "Li"}


def test_addresses_alone_will_do(tmp_path):
    assert list(read(tmp_path, "E-mail\no'neil@x.org\n").index) == ["o'neil@x.org"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "a row of headings"),
        ("id,name\n", "a row of headings"),
        ("ab1,Ann\nab2,Bo\n", "Which column .* 'ab1', 'Ann'"),
        ("Name,Username,Student ID\nAnn,a,1\n", "students: 'Username', 'Student ID'"),
        ("id,name\n1,Ann\n\n,Bo\n", "Row 4 .* no id"),
        ("id,name\n,Ann\n", "Which column"),
        ("id\nab1\nAB1\n", "Row 3 .* repeats the id AB1 of row 2"),
        ("id\n2.02E+11\n", "rounded"),
        ("id\n../up\n", "names a folder"),
        ("name,id\nNúñez, Zoë,7\n", "Row 2 .* more values"),
    ],
)
def test_a_doubtful_list_is_refused(tmp_path, text, message):
    with pytest.raises(CourseError, match=message):
        read(tmp_path, text)


def test_another_encoding_is_refused(tmp_path):
    with pytest.raises(CourseError, match="CSV UTF-8"):
        read(tmp_path, "id,name\n1,Zoë\n", "cp1252")
