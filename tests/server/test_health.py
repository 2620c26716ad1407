"""Losses that a supported compiler does not cause on demand, such as output that we cannot parse."""

import msgspec
import pytest

from mimir_server.doctor import Examined, diagnose
from mimir_server.indexing.health import health_of
from mimir_wrapper.indexer import Indexer, Report


@pytest.mark.parametrize(
    ("changes", "state", "words"),
    [
        ({"unparsed_lines": ["a loss"]}, "degraded", "incomplete"),
        ({"missing_bodies": ["a loss"]}, "degraded", "incomplete"),
        ({"unresolved_callees": ["a loss"], "workspace_callees": 100}, "degraded", "incomplete"),
        ({"unresolved_callees": ["a loss"], "workspace_callees": 5000}, "ready", "1 callee unresolved"),
        ({"warnings": ["a loss"]}, "ready", "a loss"),
    ],
)
def test_no_loss_goes_unmentioned(shop, changes, state, words):
    with Indexer(shop) as indexer:
        report = Report((msgspec.structs.replace(indexer.last_run().units[0], **changes),))
        health = health_of(report)
        assert (health.state, health.caveat) == (state, None)  # each answer tells of its own gaps
        assert words in health.message
        assert ": a loss" in diagnose([Examined(indexer, report, health)], health).text


def test_an_index_of_no_units_is_an_error():
    assert health_of(Report(())).state == "error"
