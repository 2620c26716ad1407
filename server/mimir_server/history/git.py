"""Questions to git. None of them writes to the repository."""

import os
import subprocess
from pathlib import Path

from mimir_server.errors import Refusal
from mimir_server.working_tree import top_of

# Git gives these to a hook, where they would point every command at the user's own index and files.
OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_MOST_ANCESTORS = 10_000


class GitFailed(Refusal):
    pass


class Repository:
    def __init__(self, root: Path) -> None:
        """`root` is that of a workspace."""
        top = top_of(root)
        if top is None:
            raise Refusal(f"{root} is not in a git repository, so it has no history; `git init` makes one.")
        self.root, self.top, self.workspace = root, top, root.relative_to(top).as_posix()

    def commit(self, revision: str) -> str:
        try:
            name = git(self.top, "rev-parse", "--verify", "--end-of-options", revision)
            return git(self.top, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        except GitFailed:
            git(self.top, "rev-parse", "--git-dir")  # a repository that git refuses is not a wrong revision
            raise GitFailed(f"`{revision}` is not a commit of {self.top}; check the name, or fetch it.") from None

    def commits(self, revisions: str) -> list[str]:
        """One commit, or those of a range such as `main..topic`, parents first."""
        if ".." not in revisions:
            return [self.commit(revisions)]
        return git(self.top, "rev-list", "--reverse", "--topo-order", "--end-of-options", revisions, "--").split()

    def base(self, revision: str) -> str:
        """`main...` is the commit at which HEAD left `main`."""
        if not revision.endswith("..."):
            return self.commit(revision)
        try:
            return git(self.top, "merge-base", self.commit(revision.removesuffix("...")), self.commit("HEAD"))
        except GitFailed as error:
            raise GitFailed(f"`{revision}` names no commit that HEAD shares; fetch more history. {error}") from None

    def ancestors(self, commit: str) -> list[str]:
        """Itself, and then the latest first."""
        return git(self.top, "rev-list", f"--max-count={_MOST_ANCESTORS}", commit, "--").split()

    def is_dirty(self) -> bool:
        return bool(git(self.root, "status", "--porcelain", "--untracked-files=no", "--", "."))


def git(folder: Path, *arguments: str, **variables: str) -> str:
    inherited = {name: value for name, value in os.environ.items() if name not in OF_A_HOOK}
    env = inherited | {"GIT_OPTIONAL_LOCKS": "0", **variables}
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        raise Refusal("git is not on PATH, and history needs it; install it.") from None
    if done.returncode:
        raise GitFailed(f"git failed in {folder}: {' '.join(done.stderr.decode(errors='replace').split())}")
    return os.fsdecode(done.stdout).rstrip("\n")
