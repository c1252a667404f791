"""Every option, declared once in `declarations`.

pytest imports these modules in every project where glyphgate is installed. So all but `validation`
use the standard library alone, which keeps pytest quick to start.
"""
