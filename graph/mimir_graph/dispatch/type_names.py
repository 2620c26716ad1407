"""Types as a witness path shows them."""

from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import Ty

_LONGEST = 60  # characters of one type


def shown(value: Ty, depth: int = 0) -> str:
    """As Rust writes a type, without paths. What is not known, or too long, is `_`."""
    if value.kind in (t.CLOSURE, t.FN_PTR):
        return "{closure}" if value.kind == t.CLOSURE else "fn"
    inside = ", ".join(shown(arg, depth + 1) if depth < 2 else "_" for arg in value.plain_args)
    inside = inside if len(inside) <= _LONGEST else "_"
    if value.kind in (t.ADT, t.DYN, t.FN):
        name = value.name.rstrip("#().").replace("]", "/").replace("#", "/").replace(" ", "/").replace(":", "/")
        name = name.replace(".", "/").rpartition("/")[2].strip("`").partition("$")[0]
        inside = inside.removesuffix(", Global").removesuffix(", RandomState")
        text = f"{name}<{inside}>" if inside.strip("_, ") and value.kind != t.FN else name
        return f"dyn {text}" if value.kind == t.DYN else text
    forms = {
        t.REF: f"&{value.name} {inside}".replace("& ", "&"),
        t.PTR: f"*{value.name} {inside}",
        t.TUPLE: f"({inside})",
    }
    forms |= {t.SLICE: f"[{inside}]", t.ARRAY: f"[{'; '.join(inside.rsplit(', ', 1))}]"}
    return value.name if value.kind in (t.PRIM, t.CONST) else forms.get(value.kind, "_")
