"""Find each sample's output file."""

import os
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from glyphgate.errors import GlyphgateError
from glyphgate.files import tree
from glyphgate.metrics.characters import composed
from glyphgate.sample import Sample

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".gif")
VIDEO_SUFFIXES = (".mp4", ".webm", ".mov", ".mkv", ".m4v")
MEDIA_SUFFIXES = (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES, ".npy")
RECORDS = ".glyphgate"  # the subfolder in which a generator records what it made


def reference_files(folder: Path) -> list[Path]:
    """List the real images or clips under the folder that `--references` names."""
    files = tree(folder) if folder.is_dir() else []
    media = [file for file in files if file.suffix.lower() in MEDIA_SUFFIXES]
    if not media:
        raise GlyphgateError(f"--references: {folder} is not a folder of images or clips")
    return media


def media_in(folder: Path, frames: bool = False) -> list[Path]:
    """List a folder's images and clips in natural order, so that 2 comes before 10.

    With `frames`, a folder that has no such files gives its subfolders of frames instead.
    """
    from natsort import natsorted

    if not folder.is_dir():
        return []
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
    media = [entry for entry in entries if entry.suffix.lower() in MEDIA_SUFFIXES]
    if frames and not media:
        media = [entry for entry in entries if media_in(entry)]
    return natsorted(media, key=lambda entry: (entry.stem.casefold(), entry.name))


class OutputFolder:
    """Finds samples' outputs. Each folder is listed once, so that look-ups stay fast."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, sample: Sample) -> Path:
        paths = self.candidates(sample)
        if len(paths) > 1:
            raise GlyphgateError(
                f"{paths[0]} and {paths[1]} could both be its output; "
                "remove one, or name one in the manifest's 'output'"
            )
        if not paths:
            raise GlyphgateError(self._missing_message(sample))
        return paths[0]

    def candidates(self, sample: Sample) -> list[Path]:
        path = self.root / (sample.output or sample.id)
        if sample.output and path.exists():
            return [path]
        names = self._listing(path.parent).get(composed(path.name), [])
        return [path.with_name(name) for name in names]

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            self._listings[folder] = _index_folder(folder)
        return self._listings[folder]

    def _missing_message(self, sample: Sample) -> str:
        path = self.root / (sample.output or f"{sample.id}.png")
        expected = f"no output: expected {path}"
        if not sample.output:
            expected += " or another format"
        listing = self._listing(path.parent)
        if not listing:
            state = "holds no media" if path.parent.is_dir() else "does not exist"
            return f"{expected}, but {path.parent} {state}; set --outputs"
        # A few names are enough to show the pattern, and keep thousands of misses quick.
        present = sorted({names[0] for names in islice(listing.values(), 30)})
        nearest = get_close_matches(path.name, present, n=1, cutoff=0)[0]
        return f"{expected}; the folder has names such as {nearest}"


def _index_folder(folder: Path) -> dict[str, list[str]]:
    """Map each name that a manifest could use to the media files and frame folders it matches."""
    listing: dict[str, list[str]] = {}
    if not folder.is_dir():
        return listing
    for entry in os.scandir(folder):
        stem, dot, suffix = composed(entry.name).rpartition(".")
        if entry.is_dir():
            keys = {composed(entry.name)}
        elif dot + suffix.lower() in MEDIA_SUFFIXES:
            keys = {stem, f"{stem}.{suffix}", f"{stem}.{suffix.lower()}"}
        else:
            continue
        names = [entry.name]  # the entry's keys share this list, to save memory
        for key in keys:
            listing[key] = sorted(listing[key] + names) if key in listing else names
    return listing
