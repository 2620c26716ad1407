"""What each kind of marker asks of the server.

| CHECK                 | EXPECTED                                                                       |
|-----------------------|--------------------------------------------------------------------------------|
| callers               | the evidenced callers, from the call hierarchy                                 |
| possible              | the callers that are only possible                                             |
| via                   | `caller:via` for each evidenced site                                           |
| sites                 | `caller:N`: each evidenced caller, and how many sites it has                   |
| sitetext              | the source text under the callers' sites, without its spaces                   |
| callees               | the evidenced callees in the workspace                                         |
| targets               | the evidenced targets of a call, from go-to-implementation                     |
| possibletargets       | the targets that are only possible                                             |
| write, init, interior | the functions that have such a site on a field                                 |
| readonly              | the functions whose sites on a field are all reads                             |
| reaches               | `label` is reached over evidenced links, and `!label` is not; others are free  |
| mayreach              | the same, over possible links too                                              |
| tests                 | the tests that reach it, over possible links too                               |
| hover                 | words that the hover holds                                                     |
| lens                  | a phrase in the titles of the line's lenses; nothing, if the line has no lens  |
"""

import re

from harness.client import cursor, text_at
from harness.markers import label


def check(client, root, marker):
    """Assert that the server gives a marker's answer."""
    path = root / marker.file
    where = cursor(path, marker.line, marker.column)
    if marker.check == "hover":
        hover = client.request("textDocument/hover", where)
        assert hover, "there is no hover"
        assert [word for word in marker.expected if word not in hover["contents"]["value"]] == [], hover
    elif marker.check == "lens":
        here = [lens for lens in client.lenses(path) if lens["range"]["start"]["line"] == marker.line]
        titles = " | ".join(lens["command"]["title"] for lens in here)
        phrase = re.escape(" ".join(marker.expected))
        assert re.search(rf"(?<!\d){phrase}" if phrase else "^$", titles), f"the lenses are {titles!r}"
    else:
        found = set(_ANSWERS[marker.check](client, where))
        if marker.check in ("reaches", "mayreach"):
            found &= {name.removeprefix("!") for name in marker.expected}
        found -= {name[1:] for name in marker.expected if name.startswith("?")}
        wanted = {name for name in marker.expected if not name.startswith(("?", "!"))}
        assert found == wanted, f"missing {sorted(wanted - found)}, extra {sorted(found - wanted)}"


def _items(client, method, where, **more):
    answer = client.request(f"mimir/{method}", where | more)
    assert answer["subjects"] or method == "targets", "the server knows of nothing at the cursor"
    return answer["items"]


def _hierarchy(client, where, direction):
    items = client.request("textDocument/prepareCallHierarchy", where)
    assert items, "the server knows of no function at the cursor"
    return [call for item in items for call in client.request(f"callHierarchy/{direction}Calls", {"item": item})]


def _site_texts(client, where):
    for call in _hierarchy(client, where, "incoming"):
        for site in call["fromRanges"]:
            yield text_at({"uri": call["from"]["uri"], "range": site}).replace(" ", "")


def _only_possible(method):
    return lambda client, where: (
        label(item) for item in _items(client, method, where, possible=True) if not item["evidenced"]
    )


def _accessors(accepts):
    return lambda client, where: (
        label(item)
        for item in _items(client, "fieldAccess", where)
        if accepts({site["access"] for site in item["sites"]})
    )


_ANSWERS = {
    "callers": lambda client, where: (label(call["from"]) for call in _hierarchy(client, where, "incoming")),
    "possible": _only_possible("callers"),
    "via": lambda client, where: (
        f"{label(item)}:{site['via']}" for item in _items(client, "callers", where) for site in item["sites"]
    ),
    "sites": lambda client, where: (f"{label(item)}:{len(item['sites'])}" for item in _items(client, "callers", where)),
    "sitetext": _site_texts,
    "callees": lambda client, where: (label(call["to"]) for call in _hierarchy(client, where, "outgoing")),
    "targets": lambda client, where: map(label, client.request("textDocument/implementation", where) or []),
    "possibletargets": _only_possible("targets"),
    "write": _accessors(lambda kinds: "write" in kinds),
    "init": _accessors(lambda kinds: "init" in kinds),
    "interior": _accessors(lambda kinds: "interior" in kinds),
    "readonly": _accessors(lambda kinds: kinds == {"read"}),
    "tests": lambda client, where: map(label, _items(client, "tests", where)),
    "reaches": lambda client, where: map(label, _items(client, "reach", where)),
    "mayreach": lambda client, where: map(label, _items(client, "reach", where, possible=True)),
}
