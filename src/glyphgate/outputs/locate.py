"""Find each sample's output file."""

import os
from difflib import get_close_matches
from pathlib import Path

from glyphgate.errors import GlyphgateError
from glyphgate.files import tree
from glyphgate.metrics.characters import composed
from glyphgate.sample import Sample

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".gif")
VIDEO_SUFFIXES = (".mp4", ".webm", ".mov", ".mkv", ".m4v")
MEDIA_SUFFIXES = (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES, ".npy")
RECORDS = ".glyphgate"  # in a folder that a generator has written


def reference_files(folder: Path) -> list[Path]:
    """The real images or clips that `--references` names."""
    files = tree(folder) if folder.is_dir() else []
    if not (media := [file for file in files if file.suffix.lower() in MEDIA_SUFFIXES]):
        raise GlyphgateError(f"--references: {folder} is no folder of images or clips")
    return media


def media_in(folder: Path, frames: bool = False) -> list[Path]:
    """In natural order. With `frames`, a folder that holds only folders gives those."""
    from natsort import natsorted

    entries = [e for e in folder.iterdir() if e.name[0] != "."] if folder.is_dir() else []
    found = [entry for entry in entries if entry.suffix.lower() in MEDIA_SUFFIXES]
    if frames and not found:
        found = [entry for entry in entries if media_in(entry)]
    return natsorted(found, key=lambda entry: (entry.stem.casefold(), entry.name))


class OutputFolder:
    """Looks names up in listings made once, so that many samples cost no more each than few."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, sample: Sample) -> Path:
        found = self.candidates(sample)
        if len(found) > 1:
            raise GlyphgateError(
                f"{found[0]} and {found[1]} could both be its output; "
                "remove one, or name one in the manifest's 'output'"
            )
        if not found:
            raise GlyphgateError(self._missing(sample))
        return found[0]

    def candidates(self, sample: Sample) -> list[Path]:
        path = self.root / (sample.output or sample.id)
        if sample.output and path.exists():
            return [path]
        names = self._listing(path.parent).get(composed(path.name), [])
        return [path.with_name(name) for name in names]

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        """Media files and frame folders, by each name that a manifest could use for them."""
        if folder not in self._listings:
            listing: dict[str, list[str]] = {}
            for entry in os.scandir(folder) if folder.is_dir() else ():
                stem, dot, suffix = composed(entry.name).rpartition(".")
                if entry.is_dir():
                    keys = {composed(entry.name)}
                elif dot + suffix.lower() in MEDIA_SUFFIXES:
                    keys = {stem, f"{stem}.{suffix}", f"{stem}.{suffix.lower()}"}
                else:
                    continue
                alone = [entry.name]
                for key in keys:
                    listing[key] = sorted(listing[key] + alone) if key in listing else alone
            self._listings[folder] = listing
        return self._listings[folder]

    def _missing(self, sample: Sample) -> str:
        path = self.root / (sample.output or f"{sample.id}.png")
        expected = f"no output: expected {path}" + ("" if sample.output else " or another format")
        listing = self._listing(path.parent)
        if not listing:
            state = "holds no media" if path.parent.is_dir() else "does not exist"
            return f"{expected}, but {path.parent} {state}; set --outputs"
        # A few names are enough to show the pattern, and keep thousands of misses quick.
        present = sorted({names[0] for names, _ in zip(listing.values(), range(30), strict=False)})
        nearest = get_close_matches(path.name, present, n=1, cutoff=0)[0]
        return f"{expected}; the folder has names such as {nearest}"
