"""A short run of the fuzzer finds nothing, and it does find a parser that is broken."""

import sys

import pytest

from bench.fuzz import targets
from bench.fuzz.run import findings
from bench.fuzz.seeds import SEED, seeds_of
from mimir_wrapper.compiler.tokens import Unparsable
from mimir_wrapper.compiler.type_syntax import parse_type
from mimir_wrapper.driver.workers.worker import MOST_FRAMES


@pytest.fixture(scope="module")
def seeds():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(MOST_FRAMES)
    yield seeds_of([SEED])
    sys.setrecursionlimit(limit)


@pytest.mark.parametrize("target", targets.TARGETS)
def test_damaged_text_gives_a_value_or_a_counted_gap(seeds, target):
    assert [finding.what for finding in findings(target, seeds, seed=1, cases=150)] == []


def test_a_parser_that_takes_a_function_for_a_word_of_mir_is_found(seeds, monkeypatch):
    slim = targets.mir.slim
    monkeypatch.setattr(targets.mir, "slim", lambda text: slim(text).replace(" = copy(", " = other("))
    assert any("a wrong callee" in finding.what for finding in findings("disguised_body", seeds, seed=1, cases=150))


def test_a_type_that_is_cut_short_anywhere_is_parsed_or_refused(seeds):
    outcomes = set()
    for start in {text[:end] for text in seeds.types for end in range(len(text) + 1)}:
        try:
            outcomes.add(bool(parse_type(start)))
        except Unparsable:
            outcomes.add(False)
    assert outcomes == {True, False}
