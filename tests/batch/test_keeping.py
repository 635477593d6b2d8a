"""Without --overwrite, a batch takes nothing from the user, and tells nothing of their folders."""

import json
import shutil
from pathlib import Path

import pytest

import unclump
from scenes import contents, cut_short, discs, save, table
from unclump import version

COUNT = "count in --diameter 16 -o out"
pytestmark = pytest.mark.usefixtures("folder")


def results():
    """But for the workbook, which holds its time."""
    return {name: content for name, content in contents("out").items() if name != "results.xlsx"}


def counts():
    return {row["image"]: row["count"] for row in table("out/counts.csv")}


@pytest.mark.parametrize("gone", [["x/5.png"], ["3.png", "x/5.png", "y/8.tif"], ["3.png", "x/5.png"]])
def test_images_that_were_moved_away_keep_their_rows_and_files(run, gone):
    run(f"{COUNT} --export all")
    before = results()
    for name in gone:
        Path("in", name).unlink()
    for _ in range(2):
        status, out, errors = run(COUNT)
        assert (status, results() == before, "kept" in (out + errors).lower()) == (0, True, True)
    save("in/new.png", discs(1)[0])
    run(COUNT)
    assert counts() == {"3.png": "3", "x/5.png": "5", "y/5.png": "5", "y/8.tif": "8", "new.png": "1"}
    assert len(json.loads(Path("out/coco.json").read_text())["annotations"]) == 22


def test_overwriting_drops_the_images_that_have_gone(run):
    run(COUNT)
    Path("in/x/5.png").unlink()
    assert run(f"{COUNT} --overwrite")[0] == run("count in --diameter 16 -o fresh")[0] == 0
    assert contents("out") == contents("fresh")


def test_a_renamed_image_is_not_counted_twice(run):
    run(COUNT)
    Path("in/3.png").rename("in/three.png")
    run(COUNT)
    assert counts() == {"three.png": "3", "x/5.png": "5", "y/5.png": "5", "y/8.tif": "8"}


def test_an_image_that_can_no_longer_be_opened_keeps_its_results(run):
    run(COUNT)
    before = results()
    (image := Path("in/3.png")).unlink()
    image.symlink_to("unplugged/3.png")
    run(COUNT)
    assert results() == before


@pytest.mark.parametrize("lost", ["progress", "version"])
def test_rows_that_cannot_be_carried_over_stop_the_run(run, monkeypatch, lost):
    run(COUNT)
    before = contents("out")
    Path("in/x/5.png").unlink()
    shutil.rmtree("out/.progress") if lost == "progress" else monkeypatch.setattr(version, "__version__", "99")
    status, _, errors = run(COUNT)
    assert (status, "x/5.png" in errors, "--overwrite" in errors, contents("out") == before) == (1, True, True, True)


@pytest.mark.parametrize("name", ["counts.csv", "objects.csv", "results.xlsx", "coco.json"])
def test_a_table_that_the_user_has_edited_stays(run, name):
    run(f"{COUNT} --export all")
    with Path("out", name).open("ab") as file:
        file.write(b"my note\n")
    before = contents("out")
    save("in/new.png", discs(1)[0])
    status, _, errors = run(COUNT)
    assert (status, name in errors, "--overwrite" in errors, contents("out") == before) == (1, True, True, True)
    assert run(f"{COUNT} --overwrite")[0] == 0 and counts()["new.png"] == "1"


def test_an_edited_export_stays_while_its_image_does_and_stops_a_run_that_would_replace_it(run):
    run(f"{COUNT} --export rois")
    (rois := Path("out/rois/3.png_RoiSet.zip")).write_bytes(b"corrected in Fiji")
    assert run(COUNT)[0] == 0
    save("in/3.png", discs(4)[0])
    assert (rois.name in run(COUNT)[2], rois.read_bytes()) == (True, b"corrected in Fiji")


def test_without_its_progress_a_folder_is_redone_unless_it_was_edited(run):
    run(COUNT)
    shutil.rmtree("out/.progress")
    assert run(COUNT)[0] == 0
    shutil.rmtree("out/.progress")
    Path("out/counts.csv").write_text("mine")
    assert (run(COUNT)[0], Path("out/counts.csv").read_text()) == (1, "mine")


def test_results_name_no_folder_above_the_inputs(run, model, tmp_path):
    shutil.copytree("in", images := tmp_path / "patient-smith" / "biopsy")
    cut_short(images / "3.png")
    unclump.save_model(model, saved := tmp_path / "dr-jones" / "m.unclump")
    (area := tmp_path / "ward-nine" / "area.csv").parent.mkdir()
    area.write_text("x,y\n0,0\n100,0\n100,90\n")
    assert run(f"count {images} --model {saved} --include {area} --export coco,geojson -o out")[0] == 1
    assert counts().keys() == {"3.png", "x/5.png", "y/5.png", "y/8.tif"}
    everything = b"".join(path.read_bytes() for path in Path("out").rglob("*") if path.is_file())
    assert [word for word in ("smith", "biopsy", "jones", "ward-", tmp_path.name) if word.encode() in everything] == []


def test_links_that_lead_to_themselves_spoil_no_other_image(run):
    for name, target in (("self.png", "self.png"), ("loop", "loop"), ("a.png", "b.png"), ("b.png", "a.png")):
        Path("in", name).symlink_to(target)
    run(COUNT)
    assert sum(int(count or 0) for count in counts().values()) == 21
    assert run("count in/self.png --diameter 16 -o other")[0] in (1, 2)
