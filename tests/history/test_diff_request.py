"""`mimir/diff`, which the editor's Changes view asks."""

import os

import pytest

from harness.client import Client, ResponseError, text_at
from history.repository import FILES, LIB, Repository


def test_it_answers_as_the_command_does_and_follows_edits(tmp_path):
    repository, scratch = Repository(tmp_path / "shop", FILES), tmp_path / "scratch"
    repository.commit("base")
    scratch.mkdir()
    repository.edit(LIB, ("door.width = 3", "door.open = true; flush()"), ("each * 5", "each * 6"))
    lib = repository.root / LIB
    with Client(repository.root, env=os.environ | {"TMPDIR": str(scratch)}) as client:
        answer = client.request("mimir/diff", {})  # before the first index has ended
        assert answer.pop("generation") == client.settle()["generation"]
        assert answer == repository.json("diff")
        assert {item["name"] for item in answer["functions"]["items"]} == {"widen", "price"}

        typed = "\n\n" + lib.read_text(encoding="utf-8")
        client.open(lib, typed)
        (call,) = client.request("mimir/diff", {})["calls"]["items"]
        assert text_at(call["site"], typed) == "flush"

        repository.commit("later")
        assert client.request("mimir/diff", {})["functions"]["total"] == 0
        assert client.request("mimir/diff", {"revision": "base"})["functions"]["total"] == 2
        with pytest.raises(ResponseError, match="`--all` is not a commit"):
            client.request("mimir/diff", {"revision": "--all"})
    assert list(scratch.iterdir()) == []
