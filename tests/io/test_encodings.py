"""Text reads the same in whichever encoding a user's program saved it."""

import unicodedata
from pathlib import Path

import pytest

import unclump
from scenes import discs, save

WESTERN = ["grün", "día", "Größe", "œuf €", "Åse", "à", "né"]
OTHERS = ["细胞", "яд", "żółć", "λ"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_a_class_keeps_its_letters_however_few_they_are(encoding):
    for name in WESTERN + OTHERS * (encoding != "cp1252"):
        for plain_rows in (0, 3000):
            Path("a.csv").write_text("x;y;class\n" + "1;2;red\n" * plain_rows + f"3;4;{name}\n", encoding)
            assert unclump.read_dots("a.csv").classes[-1] == name


@pytest.mark.parametrize(("encoding", "form"), [("cp1252", "NFC"), ("utf-8", "NFC"), ("utf-8", "NFD")])
def test_an_image_with_an_accent_is_trained_on(encoding, form):
    for name in ("día1.tif", "dia2.tif"):
        save(f"in/{unicodedata.normalize(form, name)}", discs(2)[0])
    Path("dots.csv").write_text("image,x,y\ndía1.tif,10,10\ndía1.tif,40,10\ndia2.tif,20,20\n", encoding)
    assert sorted(len(one.dots) for one in unclump.load_examples("in", "dots.csv")) == [1, 2]


def test_a_name_in_an_encoding_that_is_not_read_is_refused_and_not_left_out():
    for name in ("яд.tif", "b.tif"):
        save(f"in/{name}", discs(2)[0])
    Path("dots.csv").write_text("image,x,y\nяд.tif,10,10\nb.tif,20,20\n", "cp1251")
    with pytest.raises(unclump.UnclumpError, match="UTF-8"):
        unclump.load_examples("in", "dots.csv")
