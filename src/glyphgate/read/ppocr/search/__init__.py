"""Find and read the lines of an image with a detector and a recogniser, in as few looks as may be.

Everything here goes by what the image shows. Nothing knows the target.
"""
