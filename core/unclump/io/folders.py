"""Finding the images in folders, and the file that goes with each."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from unclump.errors import UnclumpError
from unclump.files import real_path
from unclump.images.readers import is_image
from unclump.io.exports import EXPORTS, RESULT_FOLDERS, RUN_FILE
from unclump.progress import Progress, silent

Paths = str | Path | Iterable[str | Path]
_AFFIXES = re.compile(  # that programs add to an image's name
    r"(?<![^/])CellCounter_|[-_ .](RoiSet|rois?|results|dots|points|(cp_)?masks?|labels?)$", re.IGNORECASE
)


def holds_results(folder: Path) -> bool:
    return (
        any((folder / name).is_file() for name in (RUN_FILE, EXPORTS["counts"].path))
        and (folder / RESULT_FOLDERS[0]).is_dir()
    )


def find_images(paths: Paths, progress: Progress = silent) -> dict[str, Path]:
    """The files, and the images in and under the folders, each named by its path from their common folder.

    Unclump's own overlays and label images are left out. Files that cannot be read are kept, to be reported.
    """
    files: dict[Path, None] = {}
    roots = []
    for given in [paths] if isinstance(paths, str | Path) else paths:
        path = Path(os.path.abspath(given))  # noqa: PTH100 - resolving would rename linked files
        if not os.path.lexists(path):
            raise UnclumpError(f"{given} does not exist")
        roots.append(path if path.is_dir() else path.parent)
        found = sorted(_images_under(path, progress)) if path.is_dir() else [path]
        if not found:
            raise UnclumpError(f"{given} holds no images or videos")
        files |= dict.fromkeys(found)

    @cache
    def is_result(folder: Path) -> bool:
        return folder != folder.parent and (_is_result_folder(folder) or is_result(folder.parent))

    inputs = [file for file in files if not is_result(file.parent)]
    if not inputs:
        raise UnclumpError(
            "those are Unclump's own results; give the original images" if files else "no images were given"
        )
    return dict(zip(names_of(inputs, [root for root in roots if not is_result(root)]), inputs, strict=True))


def names_of(files: Sequence[Path], folders: Sequence[Path] = ()) -> list[str]:
    """Each file's path from the deepest folder that holds them all, and all of `folders`; or from its drive."""
    if len({path.anchor for path in (*folders, *files)}) > 1:
        return ["/".join([re.sub(r"\W", "", file.drive), *file.parts[1:]]) for file in files]
    common = os.path.commonpath([*folders, *(file.parent for file in files)])
    return [file.relative_to(common).as_posix() for file in files]


def _is_result_folder(folder: Path) -> bool:
    return folder.name in RESULT_FOLDERS and holds_results(folder.parent)


def _images_under(top: Path, progress: Progress) -> Iterator[Path]:
    """Linked folders are followed, once. A folder that cannot be listed stands for its images."""
    seen, closed, within = set(), [], real_path(top)

    def is_new(folder: Path) -> bool:
        """A link back into the tree would name its images twice."""
        real = real_path(folder)
        if real in seen or (folder.is_symlink() and (real.is_relative_to(within) or within.is_relative_to(real))):
            return False
        seen.add(real)
        return not folder.name.startswith(".") and not _is_result_folder(folder)

    for place, folders, names in os.walk(top, onerror=lambda error: closed.append(error.filename), followlinks=True):
        progress("Looking for images", 0.0)
        folders[:] = [name for name in sorted(folders) if is_new(Path(place, name))]
        for name in names:
            path = Path(place, name)
            if is_image(name) and name[0] != "." and not path.is_fifo():
                yield path
    yield from map(Path, closed)


def files_for(images: Mapping[str, Path | None], folder: str | Path, suffixes: Sequence[str]) -> dict[str, Path | None]:
    """The file in `folder` for each image name: SUBFOLDER/NAME, SUBFOLDER/STEM, NAME or STEM, in any case.

    Of those with the same stem, the one with the earliest of `suffixes` is taken.
    """
    folder, own = Path(folder), set(images.values())
    if not folder.is_dir():
        raise UnclumpError(f"{folder} is not a folder")
    usable = [path for path in folder.rglob("*") if path.suffix.lower() in suffixes and path.name[0] != "."]
    usable.sort(key=lambda path: (suffixes.index(path.suffix.lower()), path), reverse=True)
    stems = {path.relative_to(folder).with_suffix("").as_posix(): path for path in usable}
    bare = {folded(_AFFIXES.sub("", stem)): path for stem, path in stems.items() if _AFFIXES.search(stem)}
    stems = {folded(stem): path for stem, path in stems.items()} | stems
    # An image goes with itself only if nothing else does.
    stems = {stem: path for stem, path in stems.items() if folded(stem) not in bare or path.absolute() not in own}
    stems = bare | stems
    files: dict[str, Path | None] = {}
    claimed: dict[Path, str] = {}
    for name in images:
        options = (key for option in stems_of(name) for key in (option, folded(option)))
        file = files[name] = next((stems[key] for key in options if key in stems), None)
        if file and file.absolute() != images[name] and claimed.setdefault(file, name) != name:
            raise UnclumpError(f"{file} could be for {claimed[file]} or for {name}; name it {name}{file.suffix}")
    return files


def folded(name: str) -> str:
    """A name for comparing. Neither letter case nor how accents are stored, which differs on macOS, tells two apart."""
    return unicodedata.normalize("NFC", name).casefold()


def stems_of(name: str) -> list[str]:
    """What an image may be called by a file that goes with it, the most exact first."""
    path = PurePosixPath(name)
    bare = path.with_suffix("")
    forms = [path, bare, *([bare.with_suffix("")] if bare.suffix.lower() == ".ome" else [])]
    return list(dict.fromkeys([*map(str, forms), *(form.name for form in forms)]))
