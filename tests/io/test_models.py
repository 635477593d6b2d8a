import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import unclump
from truth import scene
from unclump.engines.regions.learned import LearnedSurface
from unclump.engines.regions.network.architecture import Architecture
from unclump.engines.regions.network.network import Network
from unclump.evaluation import score
from unclump.io.stored.model import model_id, starting_model
from unclump.nn.layers import Layer
from unclump_resources import STARTING_MODEL

FIXTURES = Path(__file__).parents[1] / "fixtures"


def altered(source, target, member, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return target


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


@pytest.mark.parametrize("kind", ["model", "raw_model"])
def test_a_saved_model_finds_exactly_the_same(request, kind, tmp_path):
    model, pixels = request.getfixturevalue(kind), scene(30).pixels
    unclump.save_model(model, tmp_path / "m.unclump")
    loaded = unclump.load_model(tmp_path / "m.unclump")
    assert (loaded.dots, loaded.held_out, loaded.diameter) == (model.dots, model.held_out, model.diameter)
    np.testing.assert_array_equal(*(unclump.count(pixels, m).outlines.vertices for m in (loaded, model)))


@pytest.mark.parametrize(("name", "classes"), [("learned-1", ("dead", "live")), ("raw-1", ("object",))])
def test_a_released_model_keeps_its_classes_and_its_check(name, classes):
    model = unclump.load_model(FIXTURES / f"{name}.unclump")
    assert (model.class_names, model.held_out.true > 0) == (classes, True)


def test_a_stored_model_keeps_its_magnification_channels_and_looks(tmp_path):
    model = unclump.load_model(FIXTURES / "calibrated-1.unclump")
    assert (model.preprocessor.pixel_size_um, model.default_reading, model.seed) == (
        0.5,
        unclump.Reading([2], "max"),
        4,
    )
    assert unclump.count(255 - scene(31).pixels[..., 1], model).flag.startswith("unlike")
    with pytest.raises(unclump.UnclumpError, match="looks do not fit"):
        unclump.load_model(
            altered(FIXTURES / "calibrated-1.unclump", tmp_path / "m", "looks.npy", lambda _: npy([[1]]))
        )


def test_the_starting_model_is_small_and_untrained():
    assert STARTING_MODEL.stat().st_size < 2_000_000
    assert not unclump.load_model(STARTING_MODEL).trained


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("model.json", lambda text: json.dumps(json.loads(text) | {"version": 3, "zoom": None}), "newer Unclump"),
        ("model.json", lambda text: json.dumps(json.loads(text) | {"zoom": -1}), "is damaged"),
        ("network/fine1.npy", lambda _: npy(np.zeros((3, 3, 64, 32))), "wrong shape"),
        ("tuples.npy", lambda _: npy(np.zeros((3, 3))), "do not fit"),
        ("gains.npy", lambda _: npy(np.full(3, np.nan)), "not numbers"),
        ("gains.npy", lambda _: npy(np.array([{}], object)), "is damaged"),
    ],
)
def test_an_altered_model_is_refused(tmp_path, member, change, cause):
    with pytest.raises(unclump.UnclumpError, match=cause):
        unclump.load_model(altered(STARTING_MODEL, tmp_path / "m.unclump", member, change))


@pytest.mark.parametrize("seed", range(8))
def test_a_damaged_model_is_refused(tmp_path, seed):
    content, rng = bytearray(STARTING_MODEL.read_bytes()), np.random.default_rng(seed)
    at = rng.integers(len(content) - 5000)
    content[at : at + 200 if seed % 2 else None] = rng.bytes(200)
    (tmp_path / "m.unclump").write_bytes(content)
    with pytest.raises(unclump.UnclumpError, match="is damaged or is not an Unclump model"):
        unclump.load_model(tmp_path / "m.unclump")


def with_network(change):
    def changed(text):
        change((about := json.loads(text))["network"])
        return json.dumps(about)

    return changed


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda network: network["layers"][2].update(resample=None), "layer up1 does not fit"),
        (lambda network: network["layers"][1].update(resample="down"), "further than it comes up"),
        (lambda network: network["layers"].insert(1, network["layers"].pop(3)), "does not fit"),
        (lambda network: network["layers"].pop(), "wrong shape"),
        (lambda network: network["outputs"].update(shape_maps=5), "outputs"),
    ],
)
def test_a_network_whose_description_does_not_hold_is_refused(tmp_path, change, cause):
    with pytest.raises(unclump.UnclumpError, match=cause):
        unclump.load_model(altered(STARTING_MODEL, tmp_path / "m.unclump", "model.json", with_network(change)))


def test_a_model_counts_with_the_layers_and_the_working_size_that_its_file_describes(tmp_path):
    """A further level that adds nothing to its skip leaves the result as it was."""
    start, image = starting_model(), unclump.open_image(FIXTURES / "images/a.png")
    layers, weights = start.learned.finder.architecture.layers, start.learned.finder.weights
    deeper = Layer("a", 3, 128, 96, resample="down"), Layer("b", 1, 96, 128, "linear", "up")
    architecture = Architecture((*layers[:6], *deeper, *layers[6:]), working_diameters=(12.0, 12.0))
    weights = {name: np.zeros(shape, np.float32) for name, shape in architecture.shapes.items()} | weights
    unclump.save_model(
        replace(start, surface=LearnedSurface(Network(architecture, weights), start.learned.outliner)),
        tmp_path / "m.unclump",
    )
    loaded = unclump.load_model(tmp_path / "m.unclump").aimed_at([image], 20, unclump.Camera())
    assert (loaded.learned.finder.architecture, loaded.preprocessor.working_diameter) == (architecture, 12)
    found, plain = (unclump.count(image, m) for m in (loaded, replace(start, preprocessor=loaded.preprocessor)))
    assert len(found) > 50 and score(found.centres, plain.centres, 0.5).f1 == 1


@pytest.mark.parametrize("name", ["grey", "calibrated", "camera"])
def test_a_model_keeps_its_id_through_its_migration_and_its_next_save(tmp_path, name):
    released = json.loads((FIXTURES / f"outputs/{name}/run.json").read_text())["settings"]["model"]
    unclump.save_model(model := unclump.load_model(FIXTURES / f"{name}-1.unclump"), tmp_path / "m.unclump")
    again = unclump.load_model(tmp_path / "m.unclump")
    assert model_id(model) == model_id(again) == released
    assert model.preprocessor.grey == again.preprocessor.grey == (name == "grey")
