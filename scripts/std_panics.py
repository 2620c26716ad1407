#!/usr/bin/env python3
"""Regenerate the list of std's functions that are documented to panic.

    scripts/std_panics.py LIBRARY

LIBRARY is `lib/rustlib/src/rust/library` of the `rust-src` component. A panic for want of memory is left out: it would
mark nearly every function that allocates.
"""

import argparse
import re
from collections import defaultdict
from pathlib import Path

from mimir_graph.queries.support.effect_table import PANICS_FILE, family

SECTION = re.compile(
    r"^\s*/// #+ Panics\n(?P<text>(?:\s*///(?! #).*\n)*)(?s:.*?)^\s*(?P<public>pub )?(?:\w+ )*fn (?P<name>\w+)", re.M
)
OUT_OF_MEMORY = re.compile(r"isize::MAX|capacity overflows|allocation size overflows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", type=Path)
    library = parser.parse_args().library
    names = defaultdict(set)
    for crate in ("core", "alloc", "std"):
        for path in (library / crate / "src").rglob("*.rs"):
            modules = path.relative_to(library / crate / "src").with_suffix("").parts
            for found in SECTION.finditer(path.read_text(encoding="utf-8")):
                if found["public"] and not OUT_OF_MEMORY.search(found["text"]):
                    names[family(crate, modules)].add(found["name"])
    lines = (f"{key} {' '.join(sorted(own))}\n" for key, own in sorted(names.items()))
    PANICS_FILE.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
