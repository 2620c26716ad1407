from argparse import ArgumentParser, Namespace

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.workspace import refuse_stored
from mimir_server.terminal.output import note, print_json, print_lines

HELP = "compare the working tree with a commit: items, calls, writers, effects, gate bypasses and the tests to run"


def configure(parser: ArgumentParser) -> None:
    about = "a commit, or `main...` for where HEAD left main (default: HEAD)"
    parser.add_argument("revision", nargs="?", default="HEAD", metavar="REV", help=about)
    options.add_workspace(parser)
    options.add_limit(parser, 50)
    parser.add_argument("--format", choices=("text", "markdown"), default="text", help="how to print it")


def run(args: Namespace) -> int:
    if args.from_package:
        refuse_stored(args)
    from mimir_server.cli.stored import compare
    from mimir_server.requests.support.changes import changes
    from mimir_server.terminal import changes as render

    top, base, commit, compared = compare(args, args.revision)
    answer = {"base": base, "commit": commit, **changes(compared, args.limit)}
    if args.json:
        print_json(answer)
    elif args.format == "markdown":
        print_lines(map(Text, render.markdown(answer, top)))
    else:
        print_lines(render.text(answer))
        if answer["incomplete"]:
            note(answer["incomplete"])
    return 0
