"""`--build` and `--release`."""

from argparse import ArgumentParser, Namespace

from rich.console import Console
from rich.text import Text

from mimir_server.errors import Refusal
from mimir_server.text.documents import Json
from mimir_server.wording import in_bytes
from mimir_wrapper.facts.build import Build
from mimir_wrapper.indexer import Event, Indexer, Progress, Report


def add_build(parser: ArgumentParser) -> None:
    parser.add_argument("--build", action="store_true", help="link the workspace too, and read the sizes of its code")
    parser.add_argument("--release", action="store_true", help="as --build, with the release profile")


def wants_build(args: Namespace) -> bool:
    if args.cached and (args.build or args.release):
        raise Refusal("A build runs cargo; leave out --cached.")
    return bool(args.build or args.release)


def build(indexer: Indexer, report: Report, args: Namespace) -> Build:
    from mimir_wrapper.binary import building

    with Console(stderr=True).status("") as status:

        def show(event: Event) -> None:
            if isinstance(event, Progress):
                status.update(Text(event.message))

        return building.build(indexer, report, show, release=args.release)


def summary(artifact: Json, profile: str) -> str:
    matched = f"{artifact['matched']} of the workspace's {artifact['workspaceSymbols']} symbols matched"
    return f"{artifact['name']} ({profile}): {in_bytes(artifact['codeSize'])} of code, {matched}"
