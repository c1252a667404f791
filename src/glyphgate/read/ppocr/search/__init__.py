"""Find and read the lines of an image, running the detector as few times as possible.

Start with `search`. Every decision here depends on the image alone, and never on the target.

These words are used throughout:

- A *look* runs the detector on one region of the image, and reads the lines that it finds.
- The *zoom* of a look is the factor by which the region is resized for the detector.
- *Heat* is the detector's output: each pixel's probability of being in the core of a line.
- A *patch* is an area of heat that is too faint or too ragged to be a line.
- A *mark* is a connected group of edge pixels, found without a network. It is often one letter.
- The *ink* of an image is all of its marks.
- A line's *thickness* is the shorter side of its rectangle.
- A reading's *evidence* is roughly the number of letters that were read with confidence.
"""
