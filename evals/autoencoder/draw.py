"""Draw the sources of the autoencoder's eval: the same kind of text at several sizes."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

SIZE = 224, 96
PAGES = {
    10: ["Trains leave from platform 4", "Tickets are sold upstairs", "Mind the gap below"],
    12: ["Fresh bread every morning", "Coffee from 7 until noon", "Closed on bank holidays"],
    14: ["Return books by Friday", "Quiet study on floor 2", "Printing costs 10 pence"],
    16: ["Harbour walk starts here", "Lighthouse 3 miles north", "Keep dogs on a lead"],
    20: ["Garden open daily", "Last entry at five"],
    24: ["Market Street", "Bridge Road"],
    32: ["Poetry Night"],
    44: ["Tea room"],
}

for size, lines in PAGES.items():
    image = Image.new("RGB", SIZE, (250, 246, 235))
    font = ImageFont.load_default(size)
    ImageDraw.Draw(image).multiline_text(
        (SIZE[0] / 2, SIZE[1] / 2), "\n".join(lines), (30, 30, 40), font, "mm", spacing=10
    )
    image.save(Path(__file__).parent / "sources" / f"size-{size}.png")
