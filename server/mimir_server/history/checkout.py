"""A commit's files, in the user's cache and away from their checkout, index and refs.

It cannot lie below the workspace, where cargo would take today's manifest and configuration for the commit's. It keeps
its whole path below a *mirror* of the file system, whose other entries are links to the real ones. So a path that
leaves the repository, such as `../sdk`, leads where it leads from the user's checkout.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from mimir_server.errors import Refusal
from mimir_server.history.git import GitFailed, Repository, git
from mimir_wrapper.facts.cache_folder import user_cache

_SETTINGS = ("core.sparseCheckout", "core.fsmonitor", "core.splitIndex", "core.untrackedCache", "submodule.recurse")
_PLAIN = ("-c", f"core.hooksPath={os.devnull}", *(word for name in _SETTINGS for word in ("-c", f"{name}=false")))
_CONFIGURATION = (".cargo/config.toml", ".cargo/config")
_SUBMODULE, _MANIFEST = "160000 ", "Cargo.toml"


class Checkout:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        # Named for both: under another `top`, what is a folder of ours here could be a link to the user's.
        self.mirror = user_cache() / xxh3_64_hexdigest(os.fsencode(f"{repository.top}\0{repository.root}"))
        self.lock = self.mirror.with_suffix(".lock")
        self.root = self._mirrored(repository.root)

    def switch(self, commit: str) -> list[str]:
        """Writes only the files that differ, so that cargo builds little. Gives the submodules that stay empty."""
        top = self._repository.top
        self._link_surroundings()
        empty = _export(top, commit, self._mirrored(top))
        if not (self.root / _MANIFEST).is_file():
            raise Refusal(f"Commit {commit[:7]} has no {Path(self._repository.workspace, _MANIFEST)}.")
        self._lend_untracked()
        return [path.relative_to(top).as_posix() for path in empty]

    def _link_surroundings(self) -> None:
        top = self._repository.top
        for inner in reversed((top, *top.parents[:-1])):
            folder, copy = inner.parent, self._mirrored(inner.parent)
            self._mirrored(inner).mkdir(parents=True, exist_ok=True)
            # Cargo finds these above the mirror too, and would add their lists to themselves.
            seen = {".cargo"} if self.mirror.is_relative_to(folder) else set()
            with suppress(PermissionError):
                names = {path.name for path in folder.iterdir()} - seen
                links = {path.name for path in copy.iterdir() if path.is_symlink()}
                for name in links - names:
                    (copy / name).unlink()
                for name in names - links - {inner.name}:
                    (copy / name).symlink_to(folder / name)

    def _lend_untracked(self) -> None:
        """What a checkout of the commit would find still lying there: a lock file, and cargo's configuration."""
        root, top = self._repository.root, self._repository.top
        folders = [folder for folder in (root, *root.parents) if folder.is_relative_to(top)]
        settings = [folder / name for folder in folders for name in _CONFIGURATION if (folder / name).is_file()]
        untracked = [path for path in settings if not git(top, "ls-files", "--", f":(literal){path.relative_to(top)}")]
        for path in (root / "Cargo.lock", *untracked):
            if path.is_file() and not os.path.lexists(copy := self._mirrored(path)):
                copy.parent.mkdir(exist_ok=True)
                shutil.copy2(path, copy)

    def _mirrored(self, path: Path) -> Path:
        return self.mirror / path.relative_to(path.anchor)


def _export(source: Path, commit: str, tree: Path) -> list[Path]:
    """Makes `tree` hold exactly a commit of the repository at `source`, and those of its submodules."""
    store, own = git(source, "rev-parse", "--absolute-git-dir"), tree / ".git"
    # A repository that borrows the objects, for build scripts that ask git for the commit.
    for name in ("objects/info", "refs"):
        (own / name).mkdir(parents=True, exist_ok=True)
    objects = source / git(source, "rev-parse", "--git-path", "objects")
    (own / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
    (own / "HEAD").write_text(f"{commit}\n")
    (own / "index.lock").unlink(missing_ok=True)  # from a kill: the checkout's own lock keeps others out

    variables = {"GIT_DIR": store, "GIT_WORK_TREE": str(tree), "GIT_INDEX_FILE": str(own / "index")}
    git(tree, *_PLAIN, "read-tree", "--reset", "-u", commit, **variables)
    git(tree, *_PLAIN, "clean", "-ffdxq", **variables)
    empty = []
    for entry in git(source, "ls-tree", "-rz", commit).split("\0"):
        head, _, name = entry.partition("\t")
        if name.rpartition("/")[2] == _MANIFEST:
            # So cargo runs again each build script that names no inputs: it may have asked git for the last commit.
            os.utime(tree / name, follow_symlinks=False)
        elif head.startswith(_SUBMODULE):
            try:
                if not (source / name / ".git").exists():
                    raise GitFailed(name)
                empty += _export(source / name, head.split()[2], tree / name)
            except GitFailed:
                shutil.rmtree(tree / name, ignore_errors=True)
                empty.append(source / name)
    return empty
