"""The two kinds of expected failure."""


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the next step."""


class Fault(UserError):
    """A failure that a hook records by name. Its message may hold no prompt, output or argument."""

    def __init__(self, name: str, message: str = "") -> None:
        super().__init__(message or name)
        self.name = name
