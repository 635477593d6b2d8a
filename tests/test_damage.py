"""However a stored file or another program's is damaged, it works or gets a clear error."""

import io
import json
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
import pytest
import tifffile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image as Picture
from pycocotools import mask as coco_mask

import unclump
from damage import harmless, with_a_value_changed, with_an_array_changed, with_bytes_changed
from projects import surveyed
from truth import scene
from unclump.project.file import ProjectFile
from unclump.project.results import review_frame
from unclump_desktop.state.overview import Overview
from unclump_desktop.state.preferences import preferences

FIXTURES = Path(__file__).parent / "fixtures"
PIXELS = scene(1).pixels[:70, :90]
RUNS = coco_mask.encode(np.asfortranarray(PIXELS[..., 0] > PIXELS.mean()))
TEXTS = {
    "dots.csv": "Slide 1\nimage;x;y;class\na.png;10,5;20;live\n;30;40;dead\n",
    "results.csv": " ,Label,Area,Mean,X,Y,Slice\n1,a.png,20,3,10.5,20.5,1\n2,a.png,30,3,40.5,20.5,1\n",
    "shapes.csv": "index,shape-type,vertex-index,axis-0,axis-1\n"
    + "".join(f"0,ellipse,{n},{y},{x}\n" for n, (y, x) in enumerate([(5, 5), (5, 40), (30, 40), (30, 5)])),
    "cells.xml": "<CellCounter_Marker_File><Marker_Type><Type>1</Type><Marker><MarkerX>10</MarkerX>"
    "<MarkerY>20</MarkerY><MarkerZ>1</MarkerZ></Marker></Marker_Type></CellCounter_Marker_File>",
    "drawing.svg": '<svg viewBox="0 0 90 70"><path id="p" d="M5 5C40 0 50 30 30 40A9 9 0 0 1 5 30Z"/>'
    '<use href="#p" transform="rotate(9)"/></svg>',
    "goose.pnt": json.dumps({"points": {"a.png": {"bird": [{"x": 10.5, "y": 20.5}]}}}),
    "labelme.json": json.dumps(
        {
            "shapes": [{"label": "a", "points": [[9, 9], [30, 30]], "shape_type": t} for t in ("circle", "rectangle")],
            **{"imagePath": "a.png", "imageWidth": 90, "imageHeight": 70},
        }
    ),
    "runs.json": json.dumps(
        {
            "images": [{"id": 1, "file_name": "a.png", "width": 90, "height": 70}],
            "annotations": [{"image_id": 1, "segmentation": RUNS | {"counts": RUNS["counts"].decode()}}],
        }
    ),
}
EXPORTED = (
    *("objects.csv", "results.xlsx", "coco.json", "objects/a.png.json", "geojson/a.png.geojson"),
    *("rois/a.png_RoiSet.zip", "one.roi", "labels/a.png.tif"),
)
STORED = ("template-1.json", "calibrated-1.json")


def tried(times):
    return settings(max_examples=times, suppress_health_check=list(HealthCheck))


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """a.png, and a sound file of each format about it."""
    folder = tmp_path_factory.mktemp("samples")
    Picture.fromarray(PIXELS).save(folder / "a.png")
    unclump.count_files(folder / "a.png", folder / "out", diameter=20, exports=["all"])
    shutil.copytree(folder / "out", folder, dirs_exist_ok=True)
    with zipfile.ZipFile(folder / "rois/a.png_RoiSet.zip") as rois:
        (folder / "one.roi").write_bytes(rois.read(rois.namelist()[0]))
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    for name in STORED:
        (folder / name).write_text(json.dumps(json.loads((FIXTURES / name).read_text()) | {"image": "a.png"}))
    stack, about = np.zeros((2, 2, 8, 8), np.uint8), {"axes": "TCYX"}
    tifffile.imwrite(folder / "ij.tif", stack, imagej=True, resolution=(4, 4), metadata=about | {"unit": "um"})
    tifffile.imwrite(folder / "ome.tif", stack, ome=True, metadata=about | {"PhysicalSizeX": 0.5, "TimeIncrement": 2})
    return folder


def damaged(data, path):
    content, copy = path.read_bytes(), path.with_stem("damaged")
    if path.suffix in (".json", ".geojson", ".pnt") and data.draw(st.integers(0, 3)) < 3:
        copy.write_text(json.dumps(with_a_value_changed(data, json.loads(content))))
    else:
        copy.write_bytes(with_bytes_changed(data, content))
    return copy


@pytest.mark.parametrize("name", [*TEXTS, *EXPORTED, *STORED])
@tried(30)
@given(st.data())
def test_damaged_dots_outlines_and_templates(samples, name, data):
    path, image = damaged(data, samples / name), unclump.open_image(samples / "a.png")
    for read in (unclump.read_dots, unclump.read_areas, lambda *_: unclump.read_templates([path])):
        with harmless(path):
            read(path, image)


@pytest.mark.parametrize("name", ["ij.tif", "ome.tif", "a.png"])
@tried(60)
@given(st.data())
def test_damaged_images(samples, name, data):
    with harmless(path := damaged(data, samples / name)):
        unclump.inspect(path)


@pytest.mark.parametrize("name", ["raw-1", "calibrated-1", "camera-1", "learned-1"])
@tried(40)
@given(st.data())
def test_damaged_models(tmp_path, name, data):
    """A changed part gets a checksum to match, as if another program had written it."""
    source, path = FIXTURES / f"{name}.unclump", tmp_path / "m.unclump"
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        parts = {part: old.read(part) for part in old.namelist()}
        plain = [part for part in parts if not part.startswith("network/")]
        part = data.draw(st.sampled_from([None, "model.json", "model.json", *plain, max(parts)]))
        if part == "model.json":
            parts[part] = json.dumps(with_a_value_changed(data, json.loads(parts[part])))
        elif part:
            np.save(array := io.BytesIO(), with_an_array_changed(data, np.load(io.BytesIO(parts[part]))))
            parts[part] = array.getvalue()
        for item in parts.items():
            new.writestr(*item)
    if not part:
        path.write_bytes(with_bytes_changed(data, source.read_bytes()))
    with harmless(path):
        model = unclump.load_model(path)
        pixels = np.resize(PIXELS, (160, 240, 3)) if model.preprocessor.camera.video else PIXELS
        unclump.count(pixels[..., : len(model.preprocessor.gains)], model)


@tried(150)
@given(st.data())
def test_damaged_projects(slides, data):
    """Likewise."""
    stored = data.draw(st.sampled_from(sorted(FIXTURES.glob("*.unclump-project"))))
    path = Path(shutil.copyfile(stored, "work.unclump-project"))
    with closing(sqlite3.connect(path)) as database, database:
        parts = dict(
            database.execute("SELECT name, content FROM parts WHERE name LIKE 'work/%' AND name != 'work/model'")
        )
        if name := data.draw(st.sampled_from([*parts, "work/settings", "work/settings", None])):
            content = msgspec.msgpack.encode(with_a_value_changed(data, msgspec.msgpack.decode(parts[name])))
            database.execute(
                "UPDATE parts SET crc = ?, content = ? WHERE name = ?", (zlib.crc32(content), content, name)
            )
    if not name:
        path.write_bytes(with_bytes_changed(data, path.read_bytes()))
    with harmless(path):
        project, project_file, _ = ProjectFile.open(path)
        project_file.close(None)
        Overview.of(project, project_file.results.statuses(project), detailed=True)
        project = surveyed(project)
        for frame_id in project.frame_ids():
            assert project.search_key(frame_id.file) and project.rules(frame_id.file)
            if project.annotations(frame_id).checked:
                review_frame(project, frame_id, None)
        class_ids = [
            one.class_id
            for one in (*project.settings.templates, *(d for s in project.annotated.values() for d in s.dots))
        ]
        assert max(class_ids, default=0) < len(project.settings.classes)


@tried(40)
@given(st.data())
def test_a_batch_whose_own_notes_are_damaged_counts_the_same(samples, tmp_path, data):
    out = shutil.copytree(samples / "out", samples / "again", dirs_exist_ok=True)
    notes = sorted(path for path in (out / "run.json", *(out / ".progress").iterdir()) if path.name != "lock")
    path = data.draw(st.sampled_from(notes))
    damaged(data, path).replace(path)
    unclump.count_files(samples / "a.png", out, diameter=20, overwrite=True)
    assert (out / "objects.csv").read_bytes() == (samples / "objects.csv").read_bytes()


@tried(30)
@given(st.data())
def test_damaged_preferences_give_the_defaults_or_their_own(home, data):
    (path := home / "preferences.json").write_text(json.dumps({"recent": ["a"], "theme": "dark"}))
    damaged(data, path).replace(path)
    assert preferences().theme in ("dark", "system")
