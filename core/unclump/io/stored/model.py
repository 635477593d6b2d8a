"""The model file: a zip of NumPy arrays and one JSON description. Nothing in it is pickled."""

import hashlib
import io
import zipfile
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from unclump.engines.regions.camera import Camera
from unclump.engines.regions.learned import LearnedSurface
from unclump.engines.regions.model import Model
from unclump.engines.regions.network.network import Network
from unclump.engines.regions.novelty import look_length
from unclump.engines.regions.octaves import referee_shapes
from unclump.engines.regions.preprocessing import Preprocessor
from unclump.engines.regions.raw import RawSurface
from unclump.engines.regions.signal import Signal
from unclump.errors import UnclumpError
from unclump.evaluation import Score
from unclump.files import check_version, check_writable, decoding, open_archive, write_file
from unclump.images.reading import Reading
from unclump.io.stored.model_migration import v2_of
from unclump.io.stored.model_schema import (
    FORMAT_VERSION,
    LARGEST,
    ModelHeader,
    ModelV1,
    ModelV2,
    StoredScore,
    StoredSignal,
)
from unclump.io.stored.network import restored_network, restored_weights, stored_network, stored_weights
from unclump.nn.trunk import Weights
from unclump.version import __version__
from unclump_resources import STARTING_MODEL

SUFFIX = ".unclump"
_DESCRIPTION, _EARLIER = "model.json", "earlier/"
_MOST_ZOOM, _MOST_WORKING_DIAMETER = 8.0, 64.0  # far beyond any that training gives


def check_model_path(path: str | Path) -> None:
    """Refuse a place where a model could not be saved, or would replace something else."""
    path = Path(path)
    check_writable(path)
    if path.is_dir() or (path.exists() and path.suffix != SUFFIX and path.stat().st_size):
        raise UnclumpError(f"{path} exists and is not a model; choose a name that ends in {SUFFIX}")


def save_model(model: Model, path: str | Path) -> None:
    """Write a model as one file, whole or not at all.

    Parameters
    ----------
    model : Model
        From `train`.
    path : path
        Its name should end in `.unclump`. Any other file there is left alone, with an error.
    """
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


def model_id(model: Model) -> str:
    """The hash by which projects and `run.json` name a model. It covers the arrays and format 1's fields."""
    description, arrays = _parts(model)
    fields = {name: getattr(description, name) for name in ModelV1.__struct_fields__}
    digest = hashlib.sha256(msgspec.json.encode(fields | {"version": 1, "made_by": ""}))
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()


def _parts(model: Model) -> tuple[ModelV2, dict[str, np.ndarray]]:
    preprocessor, surface, score = model.preprocessor, model.surface, model.held_out
    arrays = {"tuples": model.tuples, "gains": preprocessor.gains, "background": preprocessor.background}
    arrays |= {"roi": preprocessor.camera.roi, "perspective": preprocessor.camera.perspective, "looks": model.looks}
    networks: dict[str, Any] = {}
    if isinstance(surface, LearnedSurface):
        own = {"network": surface.finder} | (
            {} if surface.outliner is surface.finder else {"outliner": surface.outliner}
        )
        for name, network in own.items():
            networks[name] = stored_network(network.architecture)
            arrays |= stored_weights(name, network.weights)
        arrays |= stored_weights("referee", model.referee or {})
    else:
        arrays |= {"mix": surface.mix, "words": surface.words, "posture": np.array(surface.posture)}
    earlier, older = _parts(model.earlier) if model.earlier else (None, {})
    arrays |= {_EARLIER + name: array for name, array in older.items()}
    description = ModelV2(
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
        held_out=StoredScore(score.images, score.found, score.true, score.matched, score.miscount, score.overlap)
        if score
        else None,
        seed=model.seed,
        pixel_size_um=preprocessor.pixel_size_um,
        channels=tuple(model.default_reading.channels or ()) or None,
        stack=model.default_reading.stack,
        grey=preprocessor.grey,
        flatten=preprocessor.flatten,
        signal=StoredSignal(*model.signal) if model.signal else None,
        earlier=earlier,
        **networks,
    )
    return description, {name: array for name, array in arrays.items() if array is not None}


def load_model(path: str | Path) -> Model:
    """Read a model that this version or an earlier one saved.

    Parameters
    ----------
    path : path
        A `.unclump` file.

    Returns
    -------
    Model
        It finds the objects that it found when it was saved.
    """
    return read_model(Path(path))


def read_model(path: Path, content: BinaryIO | None = None) -> Model:
    """Read a model from a file, or from the part of one that is its `content`."""
    with decoding(path, "an Unclump model"), open_archive(path, content) as archive:
        text = archive.read(_DESCRIPTION)
        check_version(path, version := msgspec.json.decode(text, type=ModelHeader).version, FORMAT_VERSION)
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
            if name.endswith(".npy")
        }
        for name, array in arrays.items():
            if array.dtype.kind not in "bif" or not array.size or not float(np.abs(array).max()) < LARGEST:
                raise ValueError(f"{name} holds values that are not numbers")
        arrays = {name: np.asarray(array, array.dtype.newbyteorder("=")) for name, array in arrays.items()}
        if version > 1:
            return _model_of(msgspec.json.decode(text, type=ModelV2), arrays)
        about, arrays = v2_of(msgspec.json.decode(text, type=ModelV1), arrays)
        return _model_of(about, arrays, starting_model().learned.outliner if about.network else None)


def _model_of(about: ModelV2, arrays: dict[str, np.ndarray], outliner: Network | None = None) -> Model:
    """The parts are checked against each other, since the kernels take them on trust."""
    preprocessor, tuples, looks = _preprocessor_of(about, arrays), arrays["tuples"], arrays.get("looks")
    surface: LearnedSurface | RawSurface
    if about.surface == "learned":
        surface = _learned_surface(about, arrays, outliner)
    else:
        tallness, across, down = arrays["posture"].tolist()
        if tallness < 1 / LARGEST:
            raise ValueError("its objects have no height")
        mix = arrays["mix"].reshape(preprocessor.gains.shape)
        surface = RawSurface(preprocessor.working_diameter, mix, arrays.get("words"), (tallness, across, down))
    if tuples.shape[1:] != (surface.feature_count,):
        raise ValueError("its tuple weights do not fit its surface")
    if looks is not None and looks.shape[1:] != (look_length(len(preprocessor.gains)),):
        raise ValueError("its looks do not fit its channels")
    held_out = Score(*msgspec.structs.astuple(about.held_out)) if about.held_out else None
    learned = about.bias, about.class_names, about.dots, held_out, about.seed
    signal = Signal(*msgspec.structs.astuple(about.signal)) if about.signal else None
    return Model(
        preprocessor,
        surface,
        tuples,
        *learned,
        Reading(about.channels, about.stack),
        looks,
        _referee_of(arrays),
        signal,
        _earlier_of(about, arrays),
    )


def _earlier_of(about: ModelV2, arrays: dict[str, np.ndarray]) -> Model | None:
    if about.earlier is None:
        return None
    if about.class_names[: len(about.earlier.class_names)] != about.earlier.class_names:
        raise ValueError("its earlier model has other classes")
    return _model_of(about.earlier, {k.removeprefix(_EARLIER): v for k, v in arrays.items() if k.startswith(_EARLIER)})


def _learned_surface(about: ModelV2, arrays: dict[str, np.ndarray], outliner: Network | None) -> LearnedSurface:
    finder = restored_network(about.network, restored_weights("network", arrays))
    if finder.architecture.classes != len(about.class_names):
        raise ValueError("its network's outputs do not fit its classes")
    if about.outliner:
        outliner = restored_network(about.outliner, restored_weights("outliner", arrays))
    return LearnedSurface(finder, outliner or finder)


def _referee_of(arrays: dict[str, np.ndarray]) -> Weights | None:
    referee = restored_weights("referee", arrays)
    if referee and {name: array.shape for name, array in referee.items()} != referee_shapes(len(referee["out"])):
        raise ValueError("its referee has the wrong shape")
    return referee or None


def _preprocessor_of(about: ModelV2, arrays: dict[str, np.ndarray]) -> Preprocessor:
    camera, gains = Camera(about.video, arrays.get("roi"), arrays.get("perspective")), arrays["gains"]
    background = arrays["background"] if about.video else None
    preprocessor = Preprocessor(
        about.diameter, about.zoom, gains, camera, background, about.pixel_size_um, about.grey, about.flatten
    )
    if gains.ndim != 1 or (gains <= 0).any() or (about.grey and len(gains) != 3):
        raise ValueError("its gains do not fit its channels")
    if not (about.zoom <= _MOST_ZOOM and 1 <= preprocessor.working_diameter <= _MOST_WORKING_DIAMETER):
        raise ValueError("its zoom does not fit its diameter")
    return preprocessor


@cache
def starting_model() -> Model:
    """The built-in model, which counts untrained and which training starts from."""
    return load_model(STARTING_MODEL)
