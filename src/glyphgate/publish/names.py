"""The names in a run folder, beside those in `glyphgate.report.folder` that are read back."""

PAGE, SUMMARY, JUNIT, COMPARISON = "report.html", "summary.md", "junit.xml", "comparison.json"
LAST_ATTEMPT = "last-attempt"  # a run without a verdict, which must not replace an earlier one
