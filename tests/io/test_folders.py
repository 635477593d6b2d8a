from pathlib import Path, PureWindowsPath

import pytest

import unclump
from unclump.io.folders import files_for, find_images, names_of


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_images_are_named_from_their_common_folder_and_results_are_passed_over(tmp_path):
    touch(tmp_path, "x/a.png", "y/a.png", "y/B.JPG", "y/._a.png", "y/notes.txt", "y/labels/c.czi")
    touch(tmp_path, "out/run.json", "out/objects/a.json", "out/overlays/x/a.jpg", "out/labels/a.tif")
    assert list(find_images(tmp_path)) == ["x/a.png", "y/B.JPG", "y/a.png", "y/labels/c.czi"]
    assert list(find_images([tmp_path / "x/a.png", tmp_path / "x", tmp_path / "out/overlays/x/a.jpg"])) == ["a.png"]
    with pytest.raises(unclump.UnclumpError, match="own results"):
        find_images(tmp_path / "out/overlays")


def test_a_linked_folder_is_followed_but_not_round_in_a_circle(tmp_path):
    touch(tmp_path, "job/z/a.png", "elsewhere/b.png")
    for link, target in (("job/more", "elsewhere"), ("job/again", "job/z"), ("elsewhere/up", "")):
        (tmp_path / link).symlink_to(tmp_path / target)
    assert list(find_images(tmp_path / "job")) == ["more/b.png", "z/a.png"]


def test_each_image_finds_its_own_file(tmp_path):
    own = ["A.CSV", "x/a.csv", "b.c.csv", "CellCounter_e.xml", "f.tif_RoiSet.zip", "g.csv"]
    touch(tmp_path, *own, "g.zip")

    def files(*names):
        return list(files_for({name: Path(name) for name in names}, tmp_path, (".csv", ".xml", ".zip")).values())

    names = ["a.png", "x/a.png", "y/b.c.tif", "e.tif", "f.tif", "g.ome.tif", "d.png"]
    assert files(*names) == [*(tmp_path / name for name in own), None]
    with pytest.raises(unclump.UnclumpError, match="could be for"):
        files("a.png", "a.tif")


def test_files_on_two_drives_are_named_by_their_drives():
    assert names_of([PureWindowsPath("C:/x/a.png"), PureWindowsPath("D:/a.png")]) == ["C/x/a.png", "D/a.png"]
