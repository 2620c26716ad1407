"""A copy of a workspace to edit and build."""

import json
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple


class Edit(NamedTuple):
    file: str
    start: int  # in code points from the start of the file
    end: int
    text: str


class Scratch:
    def __init__(self, root: Path, use: str = "questions") -> None:
        """Starts from the workspace's own sources. Builds are kept from one use to the next."""
        self.root = root.parent / use / root.name
        ignored = shutil.ignore_patterns("target")
        shutil.copytree(root, self.root, ignore=ignored, copy_function=shutil.copy, dirs_exist_ok=True)

    def text(self, file: str) -> str:
        return (self.root / file).read_text(encoding="utf-8")

    def offset(self, file: str, line: int, column: int) -> int:
        return sum(len(each) + 1 for each in self.text(file).split("\n")[:line]) + column

    def apply(self, edits: Iterable[Edit]) -> None:
        by_file = defaultdict(set)
        for edit in edits:
            by_file[edit.file].add(edit)
        for file, own in by_file.items():
            text = self.text(file)
            for edit in sorted(own, reverse=True):
                text = text[: edit.start] + edit.text + text[edit.end :]
            (self.root / file).write_text(text, encoding="utf-8")

    def cargo(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        flags = ["--config", 'build.rustflags=["--cap-lints=allow"]', "--config", "profile.dev.debug=false"]
        command = ["cargo", *flags, *arguments, "--workspace", "--target-dir=target"]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False)

    def messages(self, *arguments: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.cargo(*arguments, "--message-format=json").stdout.splitlines()]


def errors(messages: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    said = (message["message"] for message in messages if message["reason"] == "compiler-message")
    return [message for message in said if message["level"] == "error"]
