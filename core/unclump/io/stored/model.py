"""The model file: a zip of NumPy arrays and one JSON description. Nothing in it is pickled."""

from __future__ import annotations

import hashlib
import io
import zipfile
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

import msgspec
import numpy as np

from unclump import __version__
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.learned import LearnedSurface
from unclump.engines.regions.model import Model
from unclump.engines.regions.novelty import look_length
from unclump.engines.regions.preprocessing import Preprocessor
from unclump.engines.regions.raw import RawSurface
from unclump.errors import UnclumpError
from unclump.evaluation import Score
from unclump.files import check_version, check_writable, decoding, open_archive, write_file
from unclump.images.reading import Reading

FORMAT_VERSION = 1
SUFFIX = ".unclump"
_DESCRIPTION = "model.json"
# Far beyond any that training gives.
_LARGEST, _MOST_ZOOM, _MOST_WORKING_DIAMETER = 1e12, 8.0, 64.0
_Positive = Annotated[float, msgspec.Meta(gt=0, lt=_LARGEST)]


class _Header(msgspec.Struct):
    format: Literal["unclump model"]
    version: int


class _Description(_Header):
    made_by: str
    surface: Literal["learned", "raw"]
    diameter: _Positive
    zoom: _Positive
    video: bool
    bias: Annotated[float, msgspec.Meta(gt=-_LARGEST, lt=_LARGEST)]
    class_names: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    dots: int
    held_out: Score | None
    seed: int = 0
    pixel_size_um: _Positive | None = None
    channels: tuple[int | str, ...] | None = None
    stack: int | str | None = None


def check_model_path(path: str | Path) -> None:
    """Refuse a place where a model could not be saved, or would replace something else."""
    path = Path(path)
    check_writable(path)
    if path.is_dir() or (path.exists() and path.suffix != SUFFIX and path.stat().st_size):
        raise UnclumpError(f"{path} exists and is not a model; choose a name that ends in {SUFFIX}")


def save_model(model: Model, path: str | Path) -> None:
    """Write the model as one file, whole or not at all."""
    check_model_path(path)
    write_file(Path(path), model_bytes(model), durable=True)


def model_bytes(model: Model) -> bytes:
    (description, arrays), file = _parts(model), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(_DESCRIPTION, "w") as member:
            member.write(msgspec.json.format(msgspec.json.encode(description)))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    return file.getvalue()


def fingerprint(model: Model) -> str:
    """A hash that is the same for the same model, whether or not it has been through a file."""
    description, arrays = _parts(model)
    digest = hashlib.sha256(msgspec.json.encode(msgspec.structs.replace(description, made_by="")))
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()


def _parts(model: Model) -> tuple[_Description, dict[str, np.ndarray]]:
    preprocessor, surface = model.preprocessor, model.surface
    arrays = {"tuples": model.tuples, "gains": preprocessor.gains, "background": preprocessor.background}
    arrays |= {"roi": preprocessor.camera.roi, "perspective": preprocessor.camera.perspective, "looks": model.looks}
    if isinstance(surface, LearnedSurface):
        arrays |= {f"network/{name}": array for name, array in surface.weights.items()}
    else:
        arrays |= {"mix": surface.mix, "words": surface.words, "posture": np.array(surface.posture)}
    description = _Description(
        format="unclump model",
        version=FORMAT_VERSION,
        made_by=__version__,
        surface="learned" if isinstance(surface, LearnedSurface) else "raw",
        diameter=float(preprocessor.diameter),
        zoom=float(preprocessor.zoom),
        video=preprocessor.camera.video,
        bias=float(model.bias),
        class_names=model.class_names,
        dots=model.dots,
        held_out=model.held_out,
        seed=model.seed,
        pixel_size_um=preprocessor.pixel_size_um,
        channels=tuple(model.default_reading.channels or ()) or None,
        stack=model.default_reading.stack,
    )
    return description, {name: array for name, array in arrays.items() if array is not None}


def load_model(path: str | Path) -> Model:
    """Read a model that `save_model` wrote, in this version or an earlier one."""
    return read_model(Path(path))


def read_model(path: Path, content: BinaryIO | None = None) -> Model:
    """From a file, or from the part of one that is its `content`."""
    with decoding(path, "an Unclump model"), open_archive(path, content) as archive:
        text = archive.read(_DESCRIPTION)
        check_version(path, msgspec.json.decode(text, type=_Header).version, FORMAT_VERSION)
        about = msgspec.json.decode(text, type=_Description)
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
            if name.endswith(".npy")
        }
        for name, array in arrays.items():
            if array.dtype.kind not in "bif" or not array.size or not (np.abs(array) < _LARGEST).all():
                raise ValueError(f"{name} holds values that are not numbers")
        return _model_of(about, {name: np.asarray(a, a.dtype.newbyteorder("=")) for name, a in arrays.items()})


def _model_of(about: _Description, arrays: dict[str, np.ndarray]) -> Model:
    """The parts are checked against each other, since the kernels take them on trust."""
    preprocessor, tuples, looks = _viewer_of(about, arrays), arrays["tuples"], arrays.get("looks")
    surface: LearnedSurface | RawSurface
    if about.surface == "learned":
        weights = {name.removeprefix("network/"): a for name, a in arrays.items() if name.startswith("network/")}
        surface = LearnedSurface.checked(weights, len(about.class_names))
    else:
        tallness, across, down = arrays["posture"].tolist()
        if tallness < 1 / _LARGEST:
            raise ValueError("its objects have no height")
        mix = arrays["mix"].reshape(preprocessor.gains.shape)
        surface = RawSurface(preprocessor.working_diameter, mix, arrays.get("words"), (tallness, across, down))
    if tuples.shape[1:] != (surface.feature_count,):
        raise ValueError("its tuple weights do not fit its surface")
    if looks is not None and looks.shape[1:] != (look_length(len(preprocessor.gains)),):
        raise ValueError("its looks do not fit its channels")
    learned = about.bias, about.class_names, about.dots, about.held_out, about.seed
    return Model(preprocessor, surface, tuples, *learned, Reading(about.channels, about.stack), looks)


def _viewer_of(about: _Description, arrays: dict[str, np.ndarray]) -> Preprocessor:
    camera, gains = Camera(about.video, arrays.get("roi"), arrays.get("perspective")), arrays["gains"]
    background = arrays["background"] if about.video else None
    preprocessor = Preprocessor(about.diameter, about.zoom, gains, camera, background, about.pixel_size_um)
    if gains.ndim != 1 or (gains <= 0).any():
        raise ValueError("its gains do not fit its channels")
    if not (about.zoom <= _MOST_ZOOM and 1 <= preprocessor.working_diameter <= _MOST_WORKING_DIAMETER):
        raise ValueError("its zoom does not fit its diameter")
    return preprocessor
