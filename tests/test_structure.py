"""Rules of the code's own shape. Those of its imports are in pyproject.toml."""

import ast
import inspect
from collections import Counter
from pathlib import Path

import pytest
from numpydoc.validate import validate

import unclump

ROOT = Path(__file__).parents[1]
# Undocumented, unknown or misordered parameters, and those with no type or description; no summary; no Returns.
FAULTS = {"GL08", "PR01", "PR02", "PR03", "PR04", "PR07", "RT01", "SS01"}


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text()) for top in ("core", "desktop") for path in (ROOT / top).rglob("*.py"))
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, number in names.items() if number > 1] == []


@pytest.mark.parametrize("name", [name for name in unclump.__all__ if name.islower()])
def test_a_public_function_names_and_documents_its_arguments(name):
    parameters = inspect.signature(getattr(unclump, name)).parameters.values()
    assert [own.name for own in parameters if own.kind in (own.VAR_KEYWORD, own.VAR_POSITIONAL)] == []
    assert [text for code, text in validate(f"unclump.{name}")["errors"] if code in FAULTS] == []
