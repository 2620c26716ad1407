from argparse import ArgumentParser, Namespace
from pathlib import Path

import msgspec

from mimir_server.cli import options
from mimir_server.cli.workspace import indexer_for, tree_view
from mimir_server.errors import Refusal
from mimir_server.terminal.output import note, print_json
from mimir_server.wording import counted

HELP = "write the call graph as one zip, which answers questions without a Rust toolchain"
NAME = "graph-package.zip"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=f"where to write it (default: target/{NAME})")
    options.add_workspace(parser)


def run(args: Namespace) -> int:
    if args.output and args.output.is_dir():
        raise Refusal(f"{args.output} is a folder; give the name of a file, such as {args.output / NAME}.")
    from mimir_graph.history.package import Manifest, write_package
    from mimir_graph.history.stored import Provenance
    from mimir_server.cli import stored
    from mimir_server.history.recording import LOCK_FILE, History, in_our_terms, provenance

    with indexer_for(args) as indexer, in_our_terms():
        if args.at is None:
            report, view = tree_view(indexer, args)
            made, lock = provenance(indexer, report), indexer.root / LOCK_FILE
        else:
            history = History(indexer)
            record = stored.record_to_read(args, history)
            view = stored.folded(args, history, record)
            made = {name: getattr(record, name) for name in Provenance.__struct_fields__ if name != "facts"}
            lock = view.snapshot.dump / LOCK_FILE
        path = args.output or indexer.target / NAME
        manifest = write_package(path, view.snapshot, Manifest(**made), lock.read_text(encoding="utf-8-sig"))
    size = path.stat().st_size
    if args.json:
        print_json({"path": str(path.absolute()), "bytes": size, **msgspec.structs.asdict(manifest)})
    else:
        print(f"Wrote {path}: {counted(manifest.rows['call_edges.arrow'], 'call edge')}, {size / 1000:,.0f} KB.")
    if caveat := view.caveat():
        note(caveat)
    return 0
