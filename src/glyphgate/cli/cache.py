"""`glyphgate cache`: see its size, or prune it."""

import argparse

from glyphgate.cache import Cache, is_observation
from glyphgate.errors import GlyphgateError, count
from glyphgate.paths import user_path


def main(args: argparse.Namespace) -> int:
    """Prune the cache if that was asked for, and print its size."""
    cache = Cache(args.cache and user_path(args.cache))
    limits = [limit for limit in (args.days, args.keep_mb) if limit is not None]
    if bool(limits) != (args.action == "prune") or not all(limit >= 0 for limit in limits):
        raise GlyphgateError(
            "write `glyphgate cache prune` with --days, --keep-mb or both; --keep-mb 0 empties it"
        )
    if limits:
        removed = cache.prune(args.days, args.keep_mb and args.keep_mb * 1e6)
        print(f"Removed {count(removed, 'observation')}.")
    print(size_of(cache))
    return 0


def size_of(cache: Cache) -> str:
    """Return a line with the cache's folder and its size."""
    sizes = {path: state.st_size for path, state in cache.entries()}
    observations = count(sum(map(is_observation, sizes)), "observation")
    return f"{cache.folder}: {observations}, {sum(sizes.values()) / 1e6:,.1f} MB"
