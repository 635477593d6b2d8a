"""The files of dots, outlines or areas that go with each of a set of images."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from unclump.errors import UnclumpError
from unclump.files import real_path
from unclump.io.annotations.marks import Annotations, Wanted
from unclump.io.annotations.readers import read_annotations, suffixes_for
from unclump.io.folders import files_for, folded, stems_of
lazy from unclump.io.annotations.readers.pictures import read_drawn_on

_MISREAD = re.compile(r"[\x00-\u02ff\u2000-\u2122\ufffd]+")  # all that text read as Windows-1252 can hold


class Sidecars:
    """One file for all the images, or a folder with a file for each."""

    def __init__(self, place: str | Path, wanted: Wanted, images: Mapping[str, Path | None]) -> None:
        """`images` are the files by their names. An array has none."""
        self.place, self.wanted, self._images = Path(place), wanted, images
        self.shared = None if self.place.is_dir() else read_annotations(place, wanted)
        self.files = (
            dict.fromkeys(images, self.place) if self.shared else files_for(images, place, suffixes_for(wanted))
        )
        self._for_all = self.shared and len(self.shared.by_image) < 2 and (wanted == "areas" or len(images) == 1)
        self._entries = self.shared.entries_for(images) if self.shared and not self._for_all else {}
        if self.shared and not self._for_all:
            unused = self.shared.by_image.keys() - self._entries.values()
            _refuse_garbled(self.place, filter(None, unused), images.keys() - self._entries.keys())

    def has_any(self) -> bool:
        """Whether any image has something."""
        if not self.shared:
            return any(self.files.values())
        return bool((self._for_all or self._entries) and self.shared.only(self.wanted).marks)

    def of(self, name: str) -> Annotations | None:
        """An image's annotations, or None if it has none."""
        if self.shared:
            if self._for_all:
                return self.shared
            entry = self._entries.get(name)
            return self.shared.of(entry) if entry and self.shared.by_image[entry] else None
        file, image = self.files[name], self._images[name]
        if file and image and real_path(file) == real_path(image):  # no mask of itself, but it may hold its own ROIs
            return read_drawn_on(file, self.wanted)
        return read_annotations(file, self.wanted) if file else None


def _refuse_garbled(path: Path, entries: Iterable[str], names: Iterable[str]) -> None:
    """An image would be passed over if the file spelt its name in a code page that is not read."""

    def plain_part(name: str) -> str:
        return re.sub(r"[^ ->@-~]+", "?", stems_of(folded(name.replace("\\", "/")))[-1])

    accented = {plain: name for name in names if "?" in (plain := plain_part(name))}
    for entry in entries:
        if _MISREAD.fullmatch(entry) and (name := accented.get(plain_part(entry))):
            raise UnclumpError(f"{path} names {entry}, which looks like {name} in another encoding; save it as UTF-8")
