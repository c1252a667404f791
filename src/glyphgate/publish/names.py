"""Names in a run folder. The files that are read back are named in `glyphgate.report.folder`."""

PAGE = "report.html"
SUMMARY = "summary.md"
JUNIT = "junit.xml"
COMPARISON = "comparison.json"
# The subfolder for a run without a verdict, which must not replace an earlier run.
LAST_ATTEMPT = "last-attempt"
