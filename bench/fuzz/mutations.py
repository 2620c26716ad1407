"""Random damage to a text."""

import re
from random import Random

_PIECE = re.compile(r"\w+|\s+|.")
_ODD = (
    *"<>()[]{}\"'\\#!$&*,;:=@?~-+.|/\n\r\t\0",
    *("::", "->", "=>", "/*", "*/", "//", "r#", 'r#"', "b'", "é", "²", "٣", "\u2028", "9" * 5000),
    *("copy ", "move ", "const ", "fn ", "impl ", "dyn ", "for<", " as ", " where ", "unsafe ", "pub(", "use "),
    *("struct ", "enum ", "trait ", "mod ", "static ", "type ", "extern crate ", "macro_rules! ", "self", "#["),
)
_REPEATS = (2, 3, 200, 3000)


def mutated(text: str, chance: Random) -> str:
    pieces = _PIECE.findall(text)
    for _ in range(chance.choice((1, 1, 2, 3, 8))):
        at, other = chance.randint(0, len(pieces)), chance.randint(0, len(pieces))
        stretch = pieces[other : other + chance.choice((1, 2, 3, 10))]
        match chance.choices(("drop", "odd", "copy", "repeat", "nest", "cut"), (8, 12, 8, 1, 1, 1))[0]:
            case "drop":
                del pieces[at : at + chance.choice((1, 1, 2, 10))]
            case "odd":
                pieces[at : at + chance.randint(0, 1)] = [chance.choice(_ODD)]
            case "copy":
                pieces[at : at + chance.randint(0, 2)] = stretch
            case "repeat":
                pieces.insert(other, "".join(stretch)[:40] * chance.choice(_REPEATS))
            case "nest":
                pieces.insert(at, chance.choice(_ODD)[:40] * chance.choice(_REPEATS))
            case "cut":
                del pieces[at:]
    return "".join(pieces)
