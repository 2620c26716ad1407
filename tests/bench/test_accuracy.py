"""The run-based check on the example workspace: it accepts Mímir's answers, and objects when they are spoiled."""

import shutil

import pytest

from bench.accuracy import judge
from bench.accuracy.answers import Answers
from bench.accuracy.check import check
from bench.accuracy.observed import observe
from bench.accuracy.record import record
from bench.catalog import Workspace
from bench.dump import find_dump, read_units

pytestmark = pytest.mark.skipif(not shutil.which("valgrind"), reason="recording a run needs valgrind")

BANK = Workspace((), commands=("teller 40 --bonus", "teller 900", "teller nonsense"))


@pytest.fixture(scope="module")
def measures(bank):
    return check(bank, BANK, with_peer=False)


@pytest.fixture(scope="module")
def observed(bank, measures):
    dump = find_dump(bank)
    return observe(bank, dump, read_units(dump), record(bank, BANK))


@pytest.fixture
def answers(bank, measures):
    dump = find_dump(bank)
    return Answers(dump, read_units(dump))


def test_every_call_that_ran_in_the_example_is_found(measures):
    assert {measure.title: measure.misses for measure in measures if measure.misses or not measure.met} == {}


def test_the_runs_show_dyn_generic_and_operator_calls(observed):
    pairs = {(call.caller.name, call.callee.name) for call in observed.direct}
    assert {("post", "record"), ("allow", "floor"), ("credit", "add_assign"), ("pay_bonus", "credit")} <= pairs
    assert "thaw" not in {callee for _, callee in pairs}


def test_a_link_to_the_wrong_impl_is_a_miss_and_a_contradiction(observed, answers, monkeypatch):
    real = answers.links

    def misdirected(bodies):
        return [
            link._replace(target=link.target._replace(id="another")) if link.target.name == "add_assign" else link
            for link in real(bodies)
        ]

    monkeypatch.setattr(answers, "links", misdirected)
    (miss,) = judge.missed_calls(observed, answers, possible=True)
    (contradiction,) = judge.contradictions(observed, answers)
    assert miss.startswith("ledger/src/account.rs:") and "add_assign at ledger/src/money.rs:" in miss
    assert contradiction.partition(": ")[0] == miss.partition(": ")[0]


def test_a_link_from_another_line_of_the_caller_is_a_miss(observed, answers, monkeypatch):
    real = answers.links

    def lowered(link):
        site = link.site._replace(start_line=link.site.start_line + 1, end_line=link.site.end_line + 1)
        return link._replace(site=site) if link.target.name == "add_assign" else link

    monkeypatch.setattr(answers, "links", lambda bodies: [lowered(link) for link in real(bodies)])
    (miss,) = judge.missed_calls(observed, answers, possible=True)
    assert miss.startswith("ledger/src/account.rs:") and "add_assign" in miss


def test_a_function_that_only_library_code_calls_must_be_reached(observed, answers, monkeypatch):
    real = answers.reached
    monkeypatch.setattr(
        answers, "reached", lambda *args, **kwargs: {key for key in real(*args, **kwargs) if "from_str" not in key}
    )
    (miss,) = judge.unreached(observed, answers, possible=True)
    assert "from_str at ledger/src/money.rs:" in miss and "parse" in miss
