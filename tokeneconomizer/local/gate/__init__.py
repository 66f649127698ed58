"""The gate: is this prompt self-contained? It decides with no model, and refuses when in doubt.

A prompt passes on three conditions. It is one question and no order (`form`), nothing in it points
outside it (`referents`), and it is about a publicly known subject (`evidence`, or `material`).
"""

from tokeneconomizer.local import words
from tokeneconomizer.local.gate import english

MAX_CHARACTERS = 600
MAX_WORDS = 30


def judge(prompt: str) -> tuple[str | None, str]:
    """The reason to refuse the prompt; or None, and the shape that it was recognised by."""
    if len(prompt) > MAX_CHARACTERS:
        return "long_prompt", ""
    # Every prompt comes this far, and many end here, so the vocabulary is imported only after.
    if english.is_an_order(words.split(prompt)):
        return "asks_for_action", ""

    from tokeneconomizer.local.gate import evidence, form, material, reading, referents

    text = reading.without_small_talk(prompt.strip())
    request, brought = material.split(text)
    if brought:
        asked = reading.sentence(request)
        if form.is_one_clause(request, asked) and material.is_whole(asked, brought):
            return None, "a question about text that it brings along"
    sentence = reading.sentence(text)
    if "\n" in text or len(sentence.terms) > MAX_WORDS:
        return "long_prompt", ""
    if reason := referents.reason(sentence):
        return reason, ""
    shape = evidence.shape(sentence) if form.is_one_clause(text, sentence) else None
    return (None, shape) if shape else ("not_general", "")
