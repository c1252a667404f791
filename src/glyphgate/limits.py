"""Limits on input, far above any real use. Input over a limit is refused before it is processed."""

PIXELS = 64_000_000
SIDE = 65_535
FRAMES = 20_000
TEXT_CHARACTERS = 100_000
LINES = 2_000
ID_CHARACTERS = 200
SAMPLES = 200_000
NESTING = 32
TABLE_BYTES = 512 * 2**20
SUITE_BYTES = 2**20
