"""Cached facts and dispatch results are dropped when any code that they came from changes."""

import shutil
from pathlib import Path

import grimp
import pytest

import mimir_graph
import mimir_wrapper
from mimir_graph.dispatch import cache
from mimir_wrapper.driver import home


@pytest.fixture(scope="module")
def imports():
    return grimp.build_graph("mimir_wrapper", "mimir_graph", cache_dir=None)


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """Of both packages. The hashes read it in place of the real ones."""
    for package in (mimir_wrapper, mimir_graph):
        source = Path(package.__file__).parent
        shutil.copytree(source, tmp_path / source.name, ignore=shutil.ignore_patterns("__pycache__"))
        monkeypatch.setattr(package, "__path__", [str(tmp_path / source.name)])
    monkeypatch.setattr(home, "_PACKAGE", tmp_path / "mimir_wrapper")
    return tmp_path


def files_of(imports, module, copy):
    """The module and all that it imports, at any remove."""
    paths = (copy / name.replace(".", "/") for name in {module, *imports.find_upstream_modules(module)})
    return [path / "__init__.py" if path.is_dir() else path.with_suffix(".py") for path in paths]


def unnoticed(cached_hash, files):
    missed, before = [], cached_hash.__wrapped__()
    for path in files:
        path.write_bytes(path.read_bytes() + b"\n")
        after = cached_hash.__wrapped__()
        if after == before:
            missed.append(path)
        before = after
    return missed


def test_the_extractor_s_version_follows_all_that_extraction_imports_and_the_declarations_of_std(imports, copy):
    files = files_of(imports, "mimir_wrapper.extract.pipeline", copy)
    assert copy / "mimir_wrapper/traits/solver.py" in files
    assert unnoticed(home.extractor_version, [*files, copy / "mimir_wrapper/traits/lang/core.symbols.arrow"]) == []


def test_a_change_to_the_driver_keeps_the_facts(copy):
    files = [copy / "mimir_wrapper/driver/cargo.py"]
    assert unnoticed(home.extractor_version, files) == files


def test_the_version_of_dispatch_follows_all_that_it_imports(imports, copy):
    files = files_of(imports, cache.__name__, copy)
    assert copy / "mimir_wrapper/traits/solver.py" in files
    assert unnoticed(cache._code_version, files) == []
