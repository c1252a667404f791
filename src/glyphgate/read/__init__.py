"""From pixels to lines of text. This is the only package that knows OCR.

Start with `reader`, the interface that our readers and plug-ins implement.
"""
