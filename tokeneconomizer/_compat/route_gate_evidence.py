from tokeneconomizer.route.gate import form
from tokeneconomizer.route.gate import terms as t


def is_search_query(sentence: t.Sentence) -> bool:
    """Such as "python sort dict by value". The gate takes none, since each may be an order."""
    parts = (t.LANGUAGE, t.FORMAT), (t.OPERATION,), (t.DATA, t.BUILTIN, t.ARTIFACT, t.HANDLE)
    is_general = not (sentence.count(t.UNKNOWN) or sentence.says("the, my, all, git"))
    return is_general and not form.is_question(sentence) and all(sentence.count(*p) for p in parts)
