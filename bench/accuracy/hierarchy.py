"""The same question to any language server: is each caller that ran among the function's incoming calls?"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from bench.accuracy.observed import Direct
from bench.client import Client, Json, Name


class Recall(NamedTuple):
    calls: int
    missed: list[str]
    callers: float  # reported, per function


def askable(root: Path, calls: Iterable[Direct]) -> dict[Name, list[Direct]]:
    """The calls by callee, for the callees that have a `fn NAME` to put a cursor on."""
    found = defaultdict(list)
    for call in sorted(calls):
        file, line = call.callee.place
        if line and not call.callee.closures and not Path(file).is_absolute():
            text = (root / file).read_text(encoding="utf-8").split("\n")[line - 1]
            if written := re.search(rf"\bfn +({call.callee.name})\b", text):
                found[Name(root / file, line - 1, written.start(1))].append(call)
    return found


def recall(server: Client, root: Path, questions: dict[Name, list[Direct]]) -> Recall:
    missed, counts = [], []
    for name, calls in questions.items():
        callers = server.callers(name)
        counts.append(len(callers))
        missed += [
            f"{call.site}: {call.caller} calls {call.callee}"
            for call in calls
            if not any(_is_caller(root, item, call) for item in callers)
        ]
    return Recall(sum(map(len, questions.values())), missed, mean(counts))


def _is_caller(root: Path, item: Json, call: Direct) -> bool:
    """Servers differ on where they place a function that a macro defines, so for those the name is enough."""
    if call.caller.from_macro and call.caller.name in re.findall(r"\w+", item["name"]):
        return True
    lines = range(item["range"]["start"]["line"] + 1, item["range"]["end"]["line"] + 2)
    return any(item["uri"] == (root / file).as_uri() and line in lines for file, line in (call.site, call.caller.place))
