"""Why an item is not compiled, in words."""

from mimir_wrapper.facts import cfg_predicate
from mimir_wrapper.facts.cfg_predicate import NEVER, Predicate


def not_compiled(unmet: str) -> str:
    """`not compiled: needs feature tls and cfg(windows)`"""
    needed = cfg_predicate.parse(unmet)
    return "not compiled: its cfg is never true" if needed == NEVER else f"not compiled: needs {_words(needed)}"


def _words(needed: Predicate) -> str:
    if needed.head in ("all", "any"):
        parts = [f"({_words(part)})" if part.head in ("all", "any") else _words(part) for part in needed.parts]
        return (" and " if needed.head == "all" else " or ").join(parts)
    is_negated = needed.head == "not"
    feature = cfg_predicate.feature_name((needed.parts[0] if is_negated else needed).head)
    if feature is None:
        return f"cfg({cfg_predicate.text(needed)})"
    return f"feature {feature} off" if is_negated else f"feature {feature}"
