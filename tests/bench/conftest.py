import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    root = tmp_path_factory.mktemp("workspaces").resolve() / "bank"
    shutil.copytree(Path(__file__).parents[2] / "examples/bank", root, ignore=shutil.ignore_patterns("target"))
    return root
