"""The subcommand of a question, made from its declaration in `mimir_server.requests`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from msgspec import inspect

from mimir_server.cli import building, options
from mimir_server.cli.asking import ask
from mimir_server.requests import question
from mimir_server.requests.support.declaration import Argument


class QuestionCommand:
    """It has the members of a module of `commands`."""

    def __init__(self, method: str) -> None:
        self._method, self._question = method, question(method)
        params = inspect.type_info(self._question.params)
        assert self._question.command and isinstance(params, inspect.StructType)
        self._command, self._fields = self._question.command, {field.name: field for field in params.fields}
        self.HELP = self._command.help

    def configure(self, parser: ArgumentParser) -> None:
        options.add_workspace(parser)
        for argument in self._command.arguments:
            name, derived = _for_argparse(argument, self._fields.get(argument.param))
            parser.add_argument(name, help=argument.help, **derived | argument.settings)
        if self._question.needs_build:
            building.add_build(parser)
        if self._question.needs_deps:
            parser.set_defaults(deps=True)

    def run(self, args: Namespace) -> int:
        if self._question.needs_build:
            building.ensure_build(args)
        given = {argument.param for argument in self._command.arguments}
        params = {field.encode_name: getattr(args, name) for name, field in self._fields.items() if name in given}
        return self._command.print_answer(args, ask(args, self._method, params))


def _for_argparse(argument: Argument, field: inspect.Field | None) -> tuple[str, dict[str, Any]]:
    if not argument.name.startswith("--"):
        return argument.param, {"metavar": argument.name}
    if field is None:
        return argument.name, {"action": "store_true"}
    settings = {"dest": field.name, "default": field.default}
    kind = field.type.types[0] if isinstance(field.type, inspect.UnionType) else field.type  # `X | None`
    if "const" in argument.settings:
        settings |= {"action": "store_const"}
    elif isinstance(kind, inspect.BoolType):
        settings |= {"action": "store_false" if field.default else "store_true"}
    elif isinstance(kind, inspect.IntType):
        settings |= {"type": options.count, "metavar": "N"}
    elif isinstance(kind, inspect.LiteralType):
        settings |= {"choices": kind.values}
    return argument.name, settings
