"""Failures that the user is told of in one sentence."""

from collections.abc import Sequence


class Refusal(Exception):
    """The question cannot be answered. The message names the cause and, where there is one, the fix."""


class BadQuestion(Refusal):
    """The question itself is at fault. `candidates` are symbols that the user may have meant."""

    def __init__(self, message: str, candidates: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.candidates = list(candidates)
