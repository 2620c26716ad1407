"""`mimir/subjects`"""

from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json

Params = Subject


def answer(view: View, params: Params) -> Json:
    return view.answer(subjects(view, params), (), 0)
