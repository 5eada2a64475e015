"""Three marked assignments, on nbgrader. book/instructors.md is the guide.

sources/       the assignments with their model answers, in jupytext's percent format
checks/        the hidden tests of each, which marks.py runs
notebooks.py   from a source to a student's notebook, and back again for marking
class_list.py  reading the lecturer's CSV file
course.py      the course folder: handing out, collecting and marking
"""
