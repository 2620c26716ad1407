"""`mimir/subjects`"""

from mimir_server.requests.support.declaration import Question
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json


def answer(view: View, params: Subject) -> Json:
    return view.answer(subjects(view, params), (), 0, gaps=())


QUESTION = Question(Subject, answer)
