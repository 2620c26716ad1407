from argparse import ArgumentParser, Namespace
from pathlib import Path

from mimir_server.cli import options
from mimir_server.cli.asking import indexed_view
from mimir_server.errors import Refusal
from mimir_server.terminal.output import note, print_json
from mimir_server.wording import counted, listed
from mimir_wrapper.atomic import replacing

HELP = "write the definitions, references and implementations as an index for code-search tools"
NAME = "index.scip"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--scip", action="store_true", required=True, help="in the SCIP format")
    about = f"where to write it (default: {NAME} in the workspace's root)"
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=about)
    options.add_workspace(parser)


def run(args: Namespace) -> int:
    if args.output and args.output.is_dir():
        raise Refusal(f"{args.output} is a folder; give the name of a file, such as {args.output / NAME}.")
    view = indexed_view(args)
    from mimir_server.scip.index import export

    made, path = export(view), args.output or view.published.root / NAME
    try:
        with replacing(path) as partial:
            partial.write_bytes(made.content)
    except OSError as error:
        raise Refusal(f"{path} cannot be written ({error.strerror}); name another file with --output.") from error
    gaps = [view.published.caveat] if view.published.caveat else []
    if made.outside_root:
        gaps.append(f"SCIP cannot name a file outside the workspace's root, so it lacks {listed(made.outside_root)}.")
    if made.edited:
        gaps.append(f"It lacks {counted(made.edited, 'place')} edited since the last index; leave out --cached.")
    counts = {"documents": made.documents, "definitions": made.definitions, "references": made.references}
    if args.json:
        print_json({"path": str(path.absolute()), **counts, "incomplete": " ".join(gaps) or None})
    else:
        print(f"Wrote {path}: {', '.join(counted(number, name[:-1]) for name, number in counts.items())}.")
        for gap in gaps:
            note(gap)
    return 0
