from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import indexed_view
from mimir_server.errors import BadQuestion
from mimir_server.settings import LensSettings
from mimir_server.terminal.output import note, print_json, print_lines
from mimir_server.text.documents import Json, read_text
from mimir_wrapper.facts.stats import SOURCES_DIR

HELP = "print a source file with its lenses"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a Rust file; its workspace is the one that is indexed")
    options.add_workspace(parser)
    parser.add_argument("--all", action="store_true", help="add lenses on tests and generated code, and zero counts")


def run(args: Namespace) -> int:
    path = next((path for path in (args.file, (args.workspace or Path()) / args.file) if path.is_file()), None)
    if path is None and args.at is None:
        raise BadQuestion(f"{args.file} is not a file.")
    view = indexed_view(args, path and path.parent)
    from mimir_server.annotations.lenses import lenses

    paths = [path] if path else [args.file, (args.workspace or Path()) / args.file]  # it may be gone since `--at`
    spellings = (each for path in paths for each in (path.parent.resolve() / path.name, path.resolve()))
    file = next(filter(None, map(view.file_at, spellings)), None)
    if file is None:
        reason = view.published.caveat or "Is it behind a `cfg` or a feature that is off?"
        raise BadQuestion(f"{args.file} is not a source file of any indexed target. {reason}")
    found = lenses(view, file, LensSettings(on_tests=args.all, on_generated=args.all, zero_counts=args.all))
    if args.json:
        print_json(found)
    else:
        compiled = view.snapshot.dump / SOURCES_DIR / view.snapshot.revisions(file)[0]
        print_lines(_annotated(read_text(path if path and args.at is None else compiled).lines, found))
    if view.published.caveat:
        note(view.published.caveat)
    return 0


def _annotated(source: list[str], lenses: list[Json]) -> Iterator[Text]:
    titles = defaultdict(list)
    for lens in lenses:
        titles[lens["range"]["start"]["line"]].append(lens["command"]["title"])
    width = len(str(len(source)))
    for number, line in enumerate(source if source[-1] else source[:-1]):
        if number in titles:
            indent = line[: len(line) - len(line.lstrip())]
            yield Text.assemble((f"{'':{width}} ┆ ", "dim"), indent, (" | ".join(titles[number]), "cyan"))
        yield Text.assemble((f"{number + 1:{width}} │" + (" " if line else ""), "dim"), line)
