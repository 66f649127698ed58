"""Asking the local models for an answer that a person will read in place of Claude's.

The model sees the prompt alone, so an answer that claims to know the project is not shown.
"""

import re

from tokeneconomizer.local import words
from tokeneconomizer.local.models import chain
from tokeneconomizer.local.models.results import Reply
from tokeneconomizer.settings.sections import Routing

ABSTAIN = "NEEDS_CONTEXT"
INSTRUCTIONS = (
    "You answer a programmer's quick question, briefly and in the question's language, as plain "
    "text for a terminal. You cannot see their project, files or earlier messages, and you cannot "
    "run anything. If the question depends on those, or you are not sure of the answer, reply "
    f"with exactly {ABSTAIN}."
)

_ANY = {
    name: "|".join(map(re.escape, listed.split())) for name, listed in words.lists(__file__).items()
}
_ABSTAINS = re.compile(
    r"""needs_context|\A\W*(?:needs[ ]context|abstain)\b
    |\bI(?:[ ]do[ ]?n[o']t|[ ]can(?:no|')t|(?:'m|[ ]am)[ ](?:unable|not[ ]able)[ ]to)
        [ ](?:have[ ](?:access|enough|any[ ]information|the[ ]context)|know|see|access|answer|tell
        |determine|help)\b
    |\A\W*I(?:'m|[ ]am)[ ]not[ ]sure|\bI(?:'d|[ ]would)?[ ]need[ ](?:more|to[ ]see)\b
    |\A[^.\n]{0,60}\b(?:please|(?:could|can)[ ]you)[ ](?:provide|share|paste|clarify|specify)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_YOURS = r"(?:your|this)[ ](?:code|codebase|project|repo|repository|app|files?|config\w*|tests?)"
_CLAIMS = re.compile(
    rf"""\b(?:I|we)(?:'ve|[ ]have)?(?:[ ](?:just|also|already|now|successfully))*
        [ ](?:{_ANY["deeds"]}|(?:read|wrote|written)[ ](?:your|the[ ]file))\b
    |\bI(?:'ve|[ ]have)[ ](?:run|read|made)\b
    |\b(?:I(?:'ll|[ ]will)(?:[ ]now)?|let[ ]me)[ ](?:run|check|look|open|edit|update|fix|commit)\b
    |\bI[ ](?:can[ ])?see[ ](?:that[ ]|in[ ]|from[ ])?(?:you|your)\b
    |\b(?:looking[ ]at|based[ ]on|according[ ]to|after[ ]\w+ing)[ ]{_YOURS}
    |(?<!if[ ])(?<!when[ ])(?<!sure[ ])\byour[ ]`?(?:codebase|project|repo|repository|\w+\.\w+)`?
        [ ](?:currently|already|uses|has|contains|defines|sets|lists|is[ ](?:using|configured))\b
    |\bin[ ]this[ ](?:codebase|project|repo|repository)\b
    |\bin[ ]your[ ](?:codebase|project|repo|repository),[ ](?:the|it|this|there)\b
    |(?:\A|[.!][ ]|\n)(?:the|your)[ ](?:files?|changes?|code|bug|fix)[ ](?:has|have)[ ](?:now[ ])?
        been[ ](?:updated|fixed|changed|created|deleted|applied|saved|committed|pushed)\b
    |\bas[ ](?:I|we|you)[ ](?:mentioned|said|discussed)[ ](?:earlier|before|previously)\b
    |\b(?:tests?|build)[ ](?:now[ ]pass|pass(?:es)?[ ]now|(?:is|are)[ ]now[ ]passing)
    |(?:\A|[.!][ ])all[ ](?:\d+[ ])?tests[ ]passed\b""",
    re.IGNORECASE | re.VERBOSE,
)
_FILE = re.compile(
    rf"(?<![\w./~@$*\\-])([\w./~-]{{0,200}}\w\.(?:{_ANY['endings']}))"
    r"(?![\w(]|\.\w)(:\d+|,? line \d+)?"
)
_NO_FILES = re.compile(r"\w+://\S+")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n ]+ [^`\n]*`|^(?: {4}|\$ ).*?$", re.DOTALL | re.M)
_AS_EXAMPLE = re.compile(
    r"(?:e\.g\.|example|instance|such as|like|say|suppose|called|named|create|save)\b[^\n]{0,40}\Z"
    r"|e\.g\.[^\n]{0,40}\Z",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"(?:^|/)(?:(?:my|your|some|old|new)[\w-]*|file\w*|example\w*|foo|bar|script|input|output|data"
    r"|hello\w*|name|module|program|\w)\.\w+$|path/to/|^(?:/etc|/usr|/var|~)/",
    re.IGNORECASE,
)
_PROJECT_FOLDER = re.compile(r"(?:^|/)(?:src|lib|app|apps|pkg|packages|internal|tests?|server)/")
_PUBLIC = re.compile(
    rf"""(?:{_ANY["libraries"]})\.js|{_ANY["standard_files"]}
    |\.\w+rc\.json|__\w+__\.py|\w+\.ini|\w+\.config\.\w+|std\w+\.h""",
    re.IGNORECASE | re.VERBOSE,
)


def answer(
    prompt: str, deadline: float, chosen: Routing | None = None, *, back_off: bool = True
) -> Reply:
    return chain.ask(
        prompt,
        INSTRUCTIONS,
        deadline,
        check=lambda draft: flaw_in(prompt, draft),
        chosen=chosen,
        back_off=back_off,
    )


def flaw_in(prompt: str, answer: str) -> str | None:
    """The name of what is wrong with the answer, or None if it may be shown."""
    answer = answer.replace("’", "'")
    prose = _CODE.sub(" ", answer)
    if ABSTAIN in answer or _says(_ABSTAINS, prose, prompt):
        return "abstained"
    if _says(_CLAIMS, prose, prompt) or _cites_files(prompt, answer, prose):
        return "ungrounded"
    return None


def _says(pattern: re.Pattern[str], prose: str, prompt: str) -> bool:
    """Words that the prompt itself holds, as in a sentence to correct, are no claim."""
    return any(found[0].lower() not in prompt.lower() for found in pattern.finditer(prose))


def _cites_files(prompt: str, answer: str, prose: str) -> bool:
    """Sample code may make up a file's name, but not a project's layout or a line in it."""
    for text, is_prose in ((_NO_FILES.sub("", answer), False), (_NO_FILES.sub("", prose), True)):
        for found in _FILE.finditer(text):
            path, line = found[1].removeprefix("./"), found[2]
            if path.lower() in prompt.lower():
                continue
            if line:
                return True
            if _PUBLIC.fullmatch(path) or _PLACEHOLDER.search(path):
                continue
            if _AS_EXAMPLE.search(text[max(found.start() - 60, 0) : found.start()]):
                continue
            if is_prose or _PROJECT_FOLDER.search(path):
                return True
    return False
