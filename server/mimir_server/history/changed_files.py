"""The files that differ between a commit and the working tree or another commit. Git's ignored files are not seen."""

import os
from pathlib import Path

from mimir_graph.history.selection.files import LOCK_FILE, MANIFEST, Files
from mimir_server.history.git import GitFailed, Repository, git
from mimir_server.requests.support.view import View


def changed_files(
    repository: Repository, base: str, commit: str | None, views: tuple[View, View], target: Path
) -> Files:
    """With no `commit`, the later side is the working tree. `target` is cargo's folder."""
    top, root = repository.top, repository.root
    options = ("-z", "--no-renames", "--ignore-submodules=none")
    names = git(top, "diff-tree", "-r", "--name-only", *options, base, commit or "HEAD").split("\0")
    if commit is None:
        built = {folder.relative_to(top) for folder in (target, root / "target") if top in folder.parents}
        others = [f":(exclude,literal){folder}" for folder in sorted(built)]
        # Unlike `git diff`, this does not write the index.
        status = git(top, "status", "--porcelain", "--untracked-files=all", *options, "--", ".", *others)
        names += [entry[3:] for entry in status.split("\0")]
    paths = {Path(os.path.relpath(top / name, root)).as_posix(): name for name in names if name}

    def text(revision: str | None, name: str) -> str | None:
        try:
            return git(top, "cat-file", "blob", f"{revision}:{name}") if revision else _read(top / name)
        except GitFailed:  # that commit has no such file
            return None

    manifests = [(path, name) for path, name in sorted(paths.items()) if Path(name).name == MANIFEST]
    # A record has the lock file that it was compiled with, also where git does not.
    before, after = views[0].snapshot.dump, views[1].snapshot.dump if commit else root
    return Files(
        tuple(sorted(paths)),
        tuple((path, text(base, name), text(commit, name)) for path, name in manifests),
        (_read(before / LOCK_FILE), _read(after / LOCK_FILE)),
    )


def _read(path: Path) -> str | None:
    return path.read_bytes().decode(errors="replace") if path.is_file() else None
