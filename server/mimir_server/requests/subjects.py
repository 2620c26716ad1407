"""`mimir/subjects`"""

from mimir_server.answers.params import Subject
from mimir_server.answers.subject import subjects
from mimir_server.answers.view import View
from mimir_server.text.documents import Json

Params = Subject


def answer(view: View, params: Params) -> Json:
    return view.answer(subjects(view, params), (), 0)
