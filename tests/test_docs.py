"""The commands and the Python of the manual run as printed, and so do those of every released one."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import make_api
import unclump
from projects import sized
from unclump.cli import cli, main
from unclump.data.geometry import Rect
from unclump.io.annotations.dots import write_areas
from unclump.project.file import ProjectFile

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RELEASED = sorted(ROOT.glob("tests/fixtures/manual-*.md"))
ELSEWHERE = ("selftest", "demo", "--scheduler")  # these have tests of their own


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page, re.S))


def commands(text):
    lines = [shlex.split(line, comments=True) for line in text.splitlines() if line.strip().startswith("unclump ")]
    return [words[1:] for words in lines if not {*ELSEWHERE} & {*words}]


@pytest.fixture
def reader(slides, bins, model, monkeypatch):
    """The current folder holds the files that the manual speaks of. Training has tests of its own."""
    for folder in ("dotted", "photos"):
        shutil.copytree("images", folder)
    for name in slides:
        write_areas(f"dots/areas/{name}.csv", [Rect(0, 0, 200, 200).ring])
    unclump.save_model(model, "cells.unclump")
    (project_file := ProjectFile()).save_as(project := sized("photos"), Path("work.unclump-project"))
    project_file.close(project)
    for module in ("unclump", "unclump.api.training"):
        monkeypatch.setattr(f"{module}.train", lambda examples, **options: model)


def texts_with(code_in):
    """Today's pages, and those of each release, that hold some code."""
    pages = {page.name: page.read_text() for page in PAGES}
    for manual in RELEASED:
        pages |= {f"{manual.stem} {page.split()[0]}": page for page in manual.read_text().split("\n## ")[1:]}
    return [pytest.param(text, id=name) for name, text in pages.items() if code_in(text)]


@pytest.mark.parametrize("page", texts_with(lambda page: commands(blocks(page, "sh"))))
def test_commands_run(page, reader):
    for words in commands(blocks(page, "sh")):
        assert main(words) == 0, words


@pytest.mark.parametrize("page", texts_with(lambda page: blocks(page, "python")))
def test_python_examples_count_the_cells_and_the_tools(page, reader, slides, bins):
    exec(blocks(page, "python"), names := {})
    assert len(names["copies"]) == len(bins["a"].wanted)
    assert len(names["found"]) == pytest.approx(len(slides["a"].dots), rel=0.06)


def test_every_option_is_in_the_manual_and_the_examples_of_help_parse():
    manual = "".join(page.read_text() for page in PAGES)
    for name in ("train", "count", "match", "run", "evaluate", "inspect"):
        command = cli.commands[name]
        options = [[*own.opts, *own.secondary_opts] for own in command.params if own.param_type_name == "option"]
        assert [names for names in options if not any(map(manual.__contains__, names))] == []
        assert [command.make_context(name, words[1:]) for words in commands(command.help)]


def test_the_python_reference_is_up_to_date():
    assert make_api.PAGE.read_text("utf-8") == make_api.page(), "run resources/make_api.py"
