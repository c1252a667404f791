"""`glyphgate cache`: see its size, or prune it."""

import argparse

from glyphgate.cache import Cache, is_observation
from glyphgate.errors import GlyphgateError, count
from glyphgate.paths import user_path


def main(args: argparse.Namespace) -> int:
    """Prints the size that is left."""
    cache = Cache(args.cache and user_path(args.cache))
    bounds = [bound for bound in (args.days, args.keep_mb) if bound is not None]
    if bool(bounds) != (args.action == "prune") or not all(bound >= 0 for bound in bounds):
        raise GlyphgateError(
            "write `glyphgate cache prune` with --days, --keep-mb or both; --keep-mb 0 empties it"
        )
    if bounds:
        removed = cache.prune(args.days, args.keep_mb and args.keep_mb * 1e6)
        print(f"Removed {count(removed, 'observation')}.")
    print(size_of(cache))
    return 0


def size_of(cache: Cache) -> str:
    """The folder and its size, in a line."""
    sizes = {path: state.st_size for path, state in cache.entries()}
    held = count(sum(map(is_observation, sizes)), "observation")
    return f"{cache.folder}: {held}, {sum(sizes.values()) / 1e6:,.1f} MB"
