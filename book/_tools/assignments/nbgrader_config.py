"""nbgrader's settings for a course. `make assignments` puts a copy in the course's folder."""

c = get_config()  # noqa: F821
c.Autograde.sanitize_preprocessors = [
    "book._tools.assignments.notebooks.Restore",
    "nbgrader.preprocessors.CheckCellMetadata",
]
c.Autograde.create_student = False
c.KernelManager.transport_encryption = "auto"
c.Execute.timeout = 120  # seconds for a cell
# Otherwise a mere warning from a student's code would cost all of a task's marks.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "(?s)."
