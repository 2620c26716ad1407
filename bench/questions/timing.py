"""How long each request takes, up to its encoded answer. The first is asked of a snapshot that has answered nothing."""

import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import msgspec
import numpy as np

from mimir_graph.config import CONFIG_FILE
from mimir_graph.load.loader import Loader
from mimir_server.indexing.published import Published
from mimir_server.requests.support.asking import ask
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Documents
from mimir_wrapper.indexer import Options

SAMPLE = 20
_RULE = '[[gate]]\nname = "files are opened in one place"\nsink = ["std::fs"]\nthrough = ["**::open*"]\n'


def timings(root: Path, loader: Loader, dump: Path, stems: Sequence[str]) -> Iterator[list[str]]:
    snapshot, documents = loader.load(dump, stems), Documents()
    functions = sorted(snapshot.column("id", np.flatnonzero(snapshot.functions)))
    sample = [{"symbol": moniker} for moniker in random.Random(0).sample(functions, SAMPLE)]
    ends = [{"from": start, "to": end} for start, end in zip(sample, reversed(sample), strict=True)]
    questions: dict[str, Sequence[object]] = {"path": ends, "tests": sample, "impact": sample, "effects": sample}
    questions |= {name: [{}] * 3 for name in ("check", "cycles", "dead", "clones")}
    with TemporaryDirectory() as folder:
        # The workspace as it is, with a rule beside it.
        for child in root.iterdir():
            if child.name != CONFIG_FILE:
                (Path(folder) / child.name).symlink_to(child)
        (Path(folder) / CONFIG_FILE).write_text(_RULE)
        # A running server has loaded GraphBLAS and read the sources.
        ask("mimir/dead", {}, [View(Published(snapshot, Path(folder), 1, None, False, Options()), documents)])
        for name, asked in questions.items():
            snapshot = loader.load(dump, stems)
            snapshot.warm()
            published = Published(snapshot, Path(folder), 1, None, False, Options())
            times = []
            for params in asked:
                started = time.perf_counter()
                msgspec.json.encode(ask(f"mimir/{name}", params, [View(published, documents)]))
                times.append(1000 * (time.perf_counter() - started))
            yield [f"`{name}`", *(f"{figure:.0f}" for figure in (times[0], median(times), max(times)))]
