# Sourced from the top of the checkout. Puts .venv first on PATH, and fills it if pyproject.toml has changed.

fail() {
    echo "error: $*" >&2
    exit 2
}

find_python() {
    for name in python3 python3.13 python3.12 python3.11; do
        if "$name" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    fail "Mímir needs Python 3.11, 3.12 or 3.13 on PATH."
}

command -v cargo >/dev/null || fail "cargo is not on PATH; install Rust 1.85 or later from https://rustup.rs."

# An editable install names the checkout's path, so a checkout that has moved needs another.
installed=$(pwd -P && cat pyproject.toml)
if [ "$installed" != "$(cat .venv/installed 2>/dev/null)" ]; then
    python=$(find_python)
    echo "Installing Mímir and its development tools into .venv" >&2
    "$python" -m venv --clear .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
    printf '%s\n' "$installed" >.venv/installed
fi
unset PYTHONDONTWRITEBYTECODE # or each of the many processes would compile the source again
export PATH="$PWD/.venv/bin:$PATH"
