"""Source files as paragraphs, so that an edit costs a paragraph and not a file."""

import re
from collections.abc import Mapping

import pyarrow as pa
from xxhash import xxh3_64_intdigest

_BREAK = re.compile(r"(?<=\n\n)")


def text_tables(texts: Mapping[str, str]) -> dict[str, pa.Table]:
    cut = {
        name: [(xxh3_64_intdigest(each.encode()), each) for each in _BREAK.split(text)] for name, text in texts.items()
    }
    paragraphs = dict(pair for pairs in cut.values() for pair in pairs)
    hashes = pa.array([[key for key, _ in pairs] for pairs in cut.values()], pa.list_(pa.uint64()))
    return {
        "texts": pa.table({"name": pa.array(cut, pa.string()), "paragraphs": hashes}),
        "paragraphs": pa.table(
            {"hash": pa.array(paragraphs, pa.uint64()), "text": pa.array(paragraphs.values(), pa.string())}
        ),
    }


def texts_of(tables: Mapping[str, pa.Table]) -> dict[str, str]:
    paragraphs = {row["hash"]: row["text"] for row in tables["paragraphs"].to_pylist()}
    return {row["name"]: "".join(paragraphs[key] for key in row["paragraphs"]) for row in tables["texts"].to_pylist()}
