from .messages import Answer


class CaveatError(Exception):
    """The tool did not run."""


class GateError(CaveatError):
    """The gate gave no answer."""


class Refused(CaveatError):
    """The gate did not let the call proceed. The message is meant for the model."""

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer)
        self.answer = answer

    def __str__(self) -> str:
        return f"caveat: {self.answer['reason']} {self.answer.get('advice', '')}".rstrip()


class Held(Refused):
    """The call may proceed once a person approves it."""

    @property
    def approval(self) -> str:
        """The id to give to `caveat approve`."""
        return self.answer.get("approval", "")
