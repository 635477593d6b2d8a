"""What a batch may and may not do to the user's files."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

import unclump
from scenes import contents, cut_short, discs, save, save_imagej, save_video, table
from unclump.engines.regions.model import Model

COUNT = "count in --diameter 16 -o out"
pytestmark = pytest.mark.usefixtures("folder")


def counts(path="out/counts.csv"):
    return {row["image"] + row.get("frame", ""): row["count"] for row in table(path)}


@pytest.fixture
def searched(monkeypatch):
    """Gives the names of the images searched since it was last asked."""
    names, detect = [], Model.detect
    monkeypatch.setattr(
        Model, "detect", lambda own, image, *more: names.append(image.name) or detect(own, image, *more)
    )
    return lambda: sorted(names.pop() for _ in range(len(names)))


def test_each_image_has_a_row_and_the_run_is_on_record(run):
    assert run(COUNT)[0] == 0
    assert counts() == {"3.png": "3", "x/5.png": "5", "y/5.png": "5", "y/8.tif": "8"}
    assert [row["folder"] for row in table("out/counts.csv")] == ["", "x", "y", "y"]
    assert len(table("out/objects.csv")) == 21
    record = json.loads(Path("out/run.json").read_text())
    assert (record["version"], record["settings"]["diameter"]) == (unclump.__version__, 16)
    assert {one["image"]: one["sha256"] for one in record["inputs"]} == {
        name: hashlib.sha256(Path("in", name).read_bytes()).hexdigest() for name in counts()
    }


def test_a_bad_file_has_no_count_and_an_empty_one_has_0(run):
    save("in/0.png", discs(0)[0])
    save_imagej("in/z.tif", [discs(2)[0]] * 3, "ZYX")
    Path("in/v.czi").write_bytes(b"ZISRAWFILE")
    Path("in/gone.png").symlink_to("nowhere.png")
    save(f"in/{'n' * 250}.png", discs(1)[0])
    cut_short("in/3.png")
    assert run(f"{COUNT} --export all")[0] == 1
    rows = {row["image"][:8]: row for row in table("out/counts.csv")}
    causes = {
        "3.png": "damaged",
        "z.tif": "Z-stack",
        "v.czi": "Zeiss CZI",
        "gone.png": "cannot read",
        "n" * 8: "too long",
    }
    for name, cause in causes.items():
        assert (rows[name]["count"], cause in rows[name]["error"], str(Path.cwd()) in rows[name]["error"]) == (
            "",
            True,
            False,
        )
    assert (rows["0.png"]["count"], rows["0.png"]["error"], rows["0.png"]["flag"][:5]) == ("0", "", "blank")
    assert not list(Path("out").rglob("3.png*"))


def test_a_name_that_is_not_unicode_is_counted(run):
    save(os.fsdecode(b"in/caf\xe9.png"), discs(2)[0])
    for _ in range(2):
        assert run(f"{COUNT} --export all")[0] == 0
    assert counts()["caf\\udce9.png"] == "2"


def test_a_fault_in_one_image_is_only_its_own(monkeypatch):
    detect = Model.detect
    monkeypatch.setattr(
        Model, "detect", lambda own, image, *more: 1 / 0 if image.name == "3.png" else detect(own, image, *more)
    )
    assert [row.count for row in unclump.count_files("in", "out", diameter=16)] == [None, 5, 5, 8]


def test_time_points_are_rows_and_slices_never_add_up(run, searched):
    frames = [discs(n, n)[0] for n in (2, 6, 4)]
    save_imagej("in/t.tif", frames, "TYX")
    save_video("in/v.mp4", frames)
    save_imagej("in/z.tif", [frames[0]] * 3, "ZYX")
    assert run(COUNT)[0] == 1
    searched()
    assert run(f"{COUNT} --stack max")[0] == 0
    assert searched() == ["z.tif"]
    wanted = {f"{name}{frame}": count for name in ("t.tif", "v.mp4") for frame, count in enumerate("264")}
    assert counts().items() >= (wanted | {"z.tif": "2"}).items()
    frames_of = [one["frame"] for one in json.loads(Path("out/objects/v.mp4.json").read_text())["objects"]]
    assert (np.bincount(frames_of).tolist(), Path("out/overlays/v.mp4/000002.jpg").exists()) == ([2, 6, 4], True)
    assert "another stack" in run(f"{COUNT} --stack 2")[2]


def test_running_again_redoes_only_what_is_missing_or_out_of_date(run, searched, monkeypatch):
    save_imagej("in/t.tif", [discs(n)[0] for n in (1, 2, 3)], "TYX")
    run(COUNT)
    first = contents("out"), searched()
    Path("in/3.png").touch()
    for name in ("counts.csv", "objects/y/8.tif.json"):
        Path("out", name).unlink()
    assert (run(COUNT)[0], searched(), contents("out")) == (0, [], first[0])
    assert (run(f"{COUNT} --export xlsx,rois")[0], searched()) == (0, [])

    Path("out/overlays/t.tif/000001.jpg").write_bytes(b"")
    save("in/new.png", discs(1)[0])
    before = Path("in/y/8.tif").stat()
    save("in/y/8.tif", discs(2)[0])
    os.utime("in/y/8.tif", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (run(COUNT)[0], searched()) == (0, ["8.tif", "new.png", "t.tif, frame 1"])
    run("count in --diameter 16 --export rois -o fresh")
    assert {name: own for name, own in contents("out").items() if name != "results.xlsx"} == contents("fresh")

    searched()
    for record in Path("out/.progress").glob("*-2"):
        cut_short(record)
    assert (run(COUNT)[0], searched()) == (0, ["t.tif, frame 2"])


def test_a_job_may_move_with_its_results(run, searched):
    run(COUNT)
    searched()
    shutil.move("in", "renamed")
    assert (run("count renamed --diameter 16 -o out")[0], searched()) == (0, [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("count in --diameter 20 -o out", "another diameter"),
        (f"{COUNT} --min-size 5", "another min size"),
        ("count in/3.png --diameter 16 -o out", "other images such as x/5.png"),
        ("count twin --diameter 16 -o out", "other images such as 3.png"),
        ("match in --template ring.json -o out", "another engine"),
    ],
)
def test_another_jobs_results_stay_unless_the_user_says(run, line, cause):
    shutil.copytree("in", "twin")
    save("twin/3.png", discs(4)[0])
    Path("ring.json").write_text('{"outline": [[0, 0], [30, 0], [0, 30]]}')
    run(f"{COUNT} --export all")
    Path("out/overlays/notes.txt").write_text("mine")
    before = contents("out")
    status, _, err = run(line)
    assert (status, cause in err, "--overwrite" in err, contents("out") == before) == (1, True, True, True)
    assert run(f"{line} --overwrite")[0] == run(line.replace("-o out", "-o fresh"))[0] == 0
    assert contents("out") == contents("fresh") | {"overlays/notes.txt": b"mine"}


def test_results_stay_when_their_folder_has_been_filled_with_other_images(run):
    run(COUNT)
    shutil.rmtree("in")
    save("in/other.png", discs(1)[0])
    assert "another job" in run(COUNT)[2]


def test_a_run_that_counted_nothing_holds_no_folder(run):
    assert run(f"{COUNT} --channels 2")[0] == 1
    assert run(COUNT)[0] == 0


def test_a_strangers_table_stays(run):
    Path("out").mkdir()
    Path("out/counts.csv").write_text("by hand")
    assert "a counts.csv that is not from this job" in run(COUNT)[2]
    assert contents("out") == {"counts.csv": b"by hand"}


def test_results_among_the_images_are_never_counted(run):
    for _ in range(2):
        assert run("count in --diameter 16 --export all -o in")[0] == 0
    assert len(counts("in/counts.csv")) == 4


@pytest.mark.parametrize("kept", ["in/labels/a.png", "in/objects.csv", "in/objects/m.unclump"])
def test_no_input_is_overwritten_whatever_the_user_says(run, model, kept):
    Path(kept).parent.mkdir(exist_ok=True)
    options = {".png": "--diameter 16", ".csv": f"--diameter 16 --exclude {kept}", ".unclump": f"--model {kept}"}
    unclump.save_model(model, "m.unclump")
    Path("areas.csv").write_text("x,y,width,height\n0,0,9,9")
    shutil.copy({".png": "in/3.png", ".csv": "areas.csv", ".unclump": "m.unclump"}[Path(kept).suffix], kept)
    before = contents("in")
    assert "is an input" in run(f"count in {options[Path(kept).suffix]} --export all --overwrite -o in")[2]
    assert contents("in") == before


def test_a_record_of_a_run_cannot_reach_outside_its_folder(run):
    run(COUNT)
    Path("mine.json").write_text("mine")
    Path("out/run.json").write_text(Path("out/run.json").read_text().replace("3.png", "../../mine"))
    assert (run(f"{COUNT} --overwrite")[0], Path("mine.json").exists()) == (0, True)


def test_two_runs_do_not_share_a_folder(run):
    run(COUNT)
    with FileLock("out/.progress/lock"):
        assert "another run is writing" in run(f"{COUNT} --overwrite")[2]


def test_areas_come_from_one_file_or_one_for_each_image(run, searched):
    left = sum(discs(8, len("y/8.tif"))[1][:, 0] < 64)
    Path("left.csv").write_text("x,y,width,height\n0,0,64,96")
    assert run("count in --diameter 16 --include left.csv -o left")[0] == 0
    assert (counts("left/counts.csv")["y/8.tif"], table("left/counts.csv")[0]["searched_area_px2"]) == (
        str(left),
        "6144.0",
    )

    mask = np.zeros((96, 128), np.uint8)
    mask[:, :64] = 255
    save("rims/8.png", mask)
    assert run(f"{COUNT} --exclude rims")[0] == 0
    assert list(counts().values()) == ["3", "5", "5", str(8 - left)]
    searched()
    save("rims/8.png", 255 - mask)
    assert (run(f"{COUNT} --exclude rims")[0], searched(), counts()["y/8.tif"]) == (0, ["8.tif"], str(left))
    assert "no areas to include for 3.png" in run("count in --diameter 16 --include rims -o some")[2]
    assert "holds no areas" in run("count in/x --diameter 16 --exclude rims -o none")[2]


def test_a_fixed_camera_may_be_a_video_among_damaged_files(run):
    save_video("in/x/clip.avi", [discs(3, n)[0] for n in range(9)], "mpeg4", qmax="2")
    cut_short("in/x/5.png")
    assert run("count in/x --diameter 16 --video -o out")[0] == 1
    assert [bool(count) for count in counts().values()] == [False] + [True] * 9


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--stack sum", "a plane from 1, or one of max"),
        ("--stack 0", "a plane from 1"),
        ("--pixel-size 0", "not a length"),
        ("--pixel-size 3px", "is a length"),
        ("--min-size 9 --max-size 3", "above the maximum"),
        ("--export pdf", "must be one of"),
        ("--include nowhere.roi", "cannot read"),
    ],
)
def test_a_bad_option_gets_one_line_before_anything_is_written(run, options, cause):
    status, _, err = run(f"{COUNT} {options}")
    assert (status, err.count("\n"), cause in err, Path("out").exists()) == (1, 1, True, False)


@pytest.mark.parametrize(
    ("size", "sides"), [("0.5", ("500.0",) * 2), ("20x40nm", ("20.0", "40.0")), ("2µm", ("2000.0",) * 2)]
)
def test_a_given_pixel_size_reaches_the_tables(run, size, sides):
    run(f"{COUNT} --pixel-size {size} --unit nm")
    row = table("out/counts.csv")[0]
    assert (row["pixel_width_nm"], row["pixel_height_nm"]) == sides
    assert float(row["d50_number_nm"]) == pytest.approx(16.5 * np.sqrt(float(sides[0]) * float(sides[1])), rel=0.06)
