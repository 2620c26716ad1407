"""One change at a time: ask for the selection, then run the selected tests and, apart from them, all others."""

import json
import re
import resource
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from bench.mutation.mutants import Mutant
from bench.questions.probes import Test
from bench.questions.scratch import Scratch
from mimir_graph.history.selection.select import Selection
from mimir_graph.load.loader import Loader
from mimir_server.history.changed_files import changed_files
from mimir_server.history.git import git
from mimir_server.history.recording import History
from mimir_server.history.views import record_view
from mimir_server.indexing.published import Published
from mimir_server.requests.support.selection import Comparison, selected
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Documents
from mimir_wrapper.indexer import Indexer

_SECONDS, _BYTES = 60, 1 << 30  # for one test program, as a change can make it loop
_CPU_SECONDS = 3


class Outcome(msgspec.Struct, frozen=True):
    mutant: Mutant
    compiles: bool = False
    selected: int = 0  # without doctests
    is_caught: bool = False  # a selected test failed
    missed: list[str] = []  # the tests that failed and were not selected


class Trials:
    def __init__(self, scratch: Scratch, indexer: Indexer, dump: Path) -> None:
        self._scratch, self._indexer, self._loader = scratch, indexer, Loader()
        self._history = History(indexer)
        self._base = self._history.repository.commit("HEAD")
        record = self._history.record(self._base)[0]
        self._before = record_view(self._history.lake, record, scratch.root, dump, [], bodies=False)
        self._programs = self._build()[0]
        self.passing = {program: self._passed(program, []) for program in self._programs}

    def run(self, mutant: Mutant) -> Outcome:
        path, text = self._scratch.root / mutant.file, self._scratch.text(mutant.file)
        path.write_text(text[: mutant.start] + mutant.text + text[mutant.end :], encoding="utf-8")
        try:
            found = self._select()
            return self._judge(mutant, found) if found else Outcome(mutant)
        finally:
            path.write_text(text, encoding="utf-8")

    def _select(self) -> Selection | None:
        indexer, report = self._indexer, self._indexer.run()
        if report.failures:
            return None
        snapshot = self._loader.load(indexer.dump, report.stems)
        after = View(Published(snapshot, indexer.root, 0, None, False, indexer.options), Documents())
        files = changed_files(self._history.repository, self._base, None, (self._before, after), indexer.target)
        return selected(Comparison(self._before, after, ((), ()), files))

    def _judge(self, mutant: Mutant, found: Selection) -> Outcome:
        programs, libraries = self._build()
        if programs.keys() != self._programs.keys():
            return Outcome(mutant)
        chosen = {Test(run.unit.package, run.unit.target, name) for run in found.runs for name in run.names}
        missed, is_caught = [], False
        for program, passing in self.passing.items():
            own = {name for name in passing if Test(*program, name) in chosen}
            is_caught |= bool(own and own - self._passed(program, sorted(own)))
            others = passing - own
            missed += [f"{program[1]}: {name}" for name in others and others - self._passed(program, sorted(others))]
        # Doctests are selected by library, so only those of a library that was not selected can be missed.
        for package in sorted(libraries - {run.unit.package for run in found.runs if run.doctests}):
            excluded = [f"--exclude={other}" for other in {name for name, _ in programs} - {package}]
            missed += [f"{package}: doctests"] * bool(self._scratch.cargo("test", "--doc", *excluded).returncode)
        return Outcome(mutant, True, len(chosen), is_caught, sorted(missed))

    def _build(self) -> tuple[dict[tuple[str, str], str], set[str]]:
        """The test programs by package and target, and the members whose library was compiled again."""
        built = [each for each in self._scratch.messages("test", "--no-run", "--tests") if "executable" in each]
        own = [each for each in built if Path(each["manifest_path"]).is_relative_to(self._scratch.root)]
        folders = [(Path(each["manifest_path"]).parent.name, each) for each in own]
        programs = {
            (name, each["target"]["name"]): each["executable"] for name, each in folders if each["profile"]["test"]
        }
        return programs, {name for name, each in folders if each["target"]["doctest"] and not each["fresh"]}

    def _passed(self, program: tuple[str, str], names: list[str]) -> set[str]:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_DATA, (_BYTES, _BYTES))
            resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))

        command, folder = [self._programs[program], "--exact", *names], self._scratch.root / program[0]
        try:
            said = subprocess.run(command, cwd=folder, capture_output=True, timeout=_SECONDS, preexec_fn=limit).stdout
        except subprocess.TimeoutExpired as error:
            said = error.stdout or b""
        return set(
            re.findall(r"^test (\S+)(?: - should panic)? \.\.\. ok$", said.decode(errors="replace"), re.MULTILINE)
        )


@contextmanager
def trials(scratch: Scratch) -> Iterator[Trials]:
    if not (scratch.root / ".git").exists():
        git(scratch.root, "init", "--quiet")
        git(scratch.root, "add", "--", ".", ":!target")
        git(scratch.root, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "--message=base")
    with Indexer(scratch.root) as indexer, tempfile.TemporaryDirectory() as dump:
        yield Trials(scratch, indexer, Path(dump))


def read_outcomes(path: Path) -> list[Outcome]:
    """A line that an interruption cut short is dropped."""
    lines = path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
    return [msgspec.convert(json.loads(line), Outcome) for line in lines]
