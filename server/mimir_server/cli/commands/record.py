from argparse import ArgumentParser, Namespace

from mimir_server.cli import ERROR, options
from mimir_server.cli.workspace import progress_bar, refuse_stored
from mimir_server.errors import Refusal
from mimir_server.terminal.output import note, print_json
from mimir_server.wording import listed

HELP = "store the facts of commits, for --at and diff"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("revisions", nargs="*", metavar="REV", help="a commit, or a range `A..B` (default: HEAD)")
    options.add_workspace(parser)


def run(args: Namespace) -> int:
    refuse_stored(args)
    if args.cached:
        raise Refusal("Recording runs cargo; leave out --cached.")
    from mimir_server.cli.stored import history_for

    items, refused = [], []
    with history_for(args) as (_, history):
        commits = [commit for given in args.revisions or ["HEAD"] for commit in history.repository.commits(given)]
        if not commits:
            raise Refusal(f"There is no commit in {listed(args.revisions)}.")
        if not args.revisions and history.repository.is_dirty():
            note("The changes that are not committed are not recorded.")
        for commit in dict.fromkeys(commits):
            try:
                with progress_bar() as show:
                    record, is_new = history.record(commit, show)
            except Refusal as refusal:
                if len(commits) == 1:
                    raise
                note(str(refusal))
                refused.append({"commit": commit, "message": str(refusal)})
                continue
            size, failed = history.lake.size(record), [failure.unit for failure in record.failures]
            items.append({"commit": commit, "record": record.id, "new": is_new, "bytes": size, "failed": failed})
            if not args.json:
                said = f"Recorded {commit[:7]} in {size / 1000:,.0f} KB" if is_new else f"{commit[:7]} is recorded"
                print(said + (f", without {listed(failed)}, which did not compile" if failed else "") + ".", flush=True)
        if history.damage:
            note(f"A damaged record was passed over: {history.damage}.")
    if args.json:
        print_json({"lake": str(history.lake.path), "items": items, "refused": refused})
    return ERROR if refused else 0
