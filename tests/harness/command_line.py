"""`mimir` as a process, in a workspace."""

import json
import subprocess

from harness.client import MIMIR


def mimir(root, *arguments, env=None):
    return subprocess.run([*MIMIR, *arguments], cwd=root, env=env, capture_output=True, encoding="utf-8")


def answer(root, *arguments):
    done = mimir(root, *arguments, "--json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def paths(found):
    return sorted(item["path"] for item in found["items"])
