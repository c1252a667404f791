"""Find and read the lines of an image. Passes propose what to read, and one selector chooses.

Start with `search`. Every decision here depends on the image alone, and never on the target.

These words are used throughout:

- A *region* is a box of the image for the detector, which sees it resized by its *zoom*. One such
  call of the detector is a *look*.
- *Heat* is the detector's output: each pixel's probability of being in the *core* of a line, which
  is the band along its middle.
- An *outline* is the rectangle of a line, grown from an area of heat.
- A *strip* is what the recogniser reads as one line. It consists of *cells*, which are
  four-cornered pieces of the image. A straight line has one cell, and an arc has many.
- The recogniser moves along a strip in *steps* of 8 pixels, and gives a character or a blank for
  each.
- A line's *thickness* is the shorter side of its rectangle.
- A line is *sure* if its letters have a high confidence on average, and *clear* if each of them
  has a very high one. Either kind is *settled*, and needs no further look.
- Marks and blobs are found without a network, and are often single letters. A *mark* is a connected
  group of edge pixels. A *blob* is an area that is lighter or darker than what is around it.
"""
