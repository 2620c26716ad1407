import subprocess
import sys
from argparse import ArgumentParser, Namespace

from mimir_server.cli import options
from mimir_server.errors import Refusal
from mimir_server.terminal.output import note, print_json, shell_command
from mimir_server.text.documents import Json
from mimir_server.wording import counted, listed

HELP = "run the tests that the changes since a commit can make fail"


def configure(parser: ArgumentParser) -> None:
    about = "a commit, or `main...` for where HEAD left main (default: HEAD)"
    parser.add_argument("--since", default="HEAD", metavar="REV", help=about)
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--commands", action="store_true", help="print the cargo commands, and run nothing")
    instead.add_argument("--nextest", action="store_true", help="print a filter for cargo-nextest, and run nothing")
    parser.add_argument("more", nargs="*", metavar="-- ARG", help="arguments for each test program")
    options.add_workspace(parser)
    options.add_limit(parser)


def run(args: Namespace) -> int:
    if args.from_package or args.at or args.cached:
        raise Refusal("This command tests the working tree as it is; it takes no --at, --cached or --from-package.")
    from mimir_graph.queries.tests import by_default
    from mimir_server.cli.stored import compare
    from mimir_server.indexing.health import unit_name
    from mimir_server.requests.support.cargo_test import commands, for_all
    from mimir_server.requests.support.nextest import filterset
    from mimir_server.requests.support.selection import selected, tests_section

    _, base, _, compared = compare(args, args.since)
    view, found = compared.after, selected(compared)
    runs = by_default(view.snapshot, found.runs)
    answer = tests_section(view, found._replace(runs=runs), args.limit)
    if args.json:
        print_json({"base": base, **answer})
        return 0
    for reason in answer["reasons"]:
        note(reason["message"])
    if others := [unit_name(each.unit) for each in found.runs if each not in runs]:
        note(f"Like `cargo test`, this passes over {listed(others)}; `mimir diff --json` has their commands.")
    doctests = f", and the doctests of {listed(answer['doctests'])}" if answer["doctests"] else ""
    note(f"The changes since {base[:7]} select {counted(answer['total'], 'test')}{doctests}.")
    if args.nextest:
        for each in commands(view, [each for each in runs if each.doctests]):
            note(f"Nextest runs no doctests, so run also: {shell_command(each)}")
        print("all()" if found.is_unknown else filterset(runs))
        return 0
    building = [for_all(view, "build", "--bins", "--examples")] if found.needs_programs else []
    steps = [*building, *(_with_arguments(each, args.more) for each in answer["runs"])]
    if args.commands:
        sys.stdout.writelines(f"{shell_command(each)}\n" for each in steps)
        return 0
    statuses = [subprocess.run(["cargo", *each["args"]], cwd=each["cwd"], check=False).returncode for each in steps]
    return next((128 - status if status < 0 else status for status in statuses if status), 0)


def _with_arguments(command: Json, more: list[str]) -> Json:
    separator = ["--"] if more and "--" not in command["args"] else []
    return command | {"args": [*command["args"], *separator, *more]}
