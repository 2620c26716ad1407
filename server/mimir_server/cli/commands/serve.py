from argparse import SUPPRESS, ArgumentParser, Namespace

HELP = "speak the Language Server Protocol on standard input and output"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help=SUPPRESS)  # some clients always add it


def run(_: Namespace) -> int:
    from mimir_server.lsp.server import serve

    return serve()
