from argparse import ArgumentParser, Namespace

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.workspace import refuse_stored, tree_view
from mimir_server.terminal.output import note, print_json, print_lines

HELP = "compare the working tree with a commit: MIR, calls, writers, effects, gate bypasses and the tests to run"


def configure(parser: ArgumentParser) -> None:
    about = "a commit, or `main...` for where HEAD left main (default: HEAD)"
    parser.add_argument("revision", nargs="?", default="HEAD", metavar="REV", help=about)
    options.add_workspace(parser)
    options.add_limit(parser, 50)
    parser.add_argument("--format", choices=("text", "markdown"), default="text", help="how to print it")


def run(args: Namespace) -> int:
    if args.from_package:
        refuse_stored(args)
    from mimir_server.cli import stored
    from mimir_server.requests.support.changes import changes
    from mimir_server.terminal import changes as render

    with stored.history_for(args) as (indexer, history):
        history.repository.base(args.revision)  # a wrong name is refused before cargo runs
        if args.at is None:
            # First, so that a commit without a lock file gets the one that this run makes.
            report, after = tree_view(indexer, args)
            commit, failed = None, [failure.unit for failure in report.failures]
        else:
            record = stored.record_to_compare(args, history, args.at)
            after = stored.folded(args, history, record)
            commit, failed = record.commit, [failure.unit for failure in record.failures]
        base = stored.record_to_compare(args, history, args.revision)
        before = stored.folded(args, history, base)
    failed += [failure.unit for failure in base.failures]
    answer = {"base": base.commit, "commit": commit, **changes(before, after, failed, args.limit)}
    if args.json:
        print_json(answer)
    elif args.format == "markdown":
        print_lines(map(Text, render.markdown(answer, history.repository.top)))
    else:
        print_lines(render.text(answer))
        if answer["incomplete"]:
            note(answer["incomplete"])
    return 0
