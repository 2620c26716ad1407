"""The custom requests that ask about the code. The module `field_access` answers `mimir/fieldAccess`, and so on.

Each has `Params`, a subclass of `Subject`, and `answer(view, params)`. One that can take long sets `SLOW = True`, and
the server answers it on a thread. The command line asks the same modules.
"""

import importlib
import pkgutil
import re
from types import ModuleType

METHODS = {
    "mimir/" + re.sub(r"_(.)", lambda letter: letter[1].upper(), module.name): module.name
    for module in pkgutil.iter_modules(__path__)
    if not module.ispkg
}


def question(method: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{METHODS[method]}")
