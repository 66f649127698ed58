import pytest

from tokeneconomizer.local import answer as local_answer

PROMPT = "what does noEmit in Build/Options.json do"
ANSWERS = {
    None: [
        "In Node.js, read process.env.NAME. Vue.js and Next.js do the same.",
        "In Build/Options.json it turns off output.",
        "Set it in tsconfig.json or package.json.",
        "Run `tar -xzf archive.tar.gz`, or `python report.py`.",
        "```js\nconst data = await res.json()\nimport x from './math.js'\n```",
        "Use `open('file.txt')`; an `__init__.py` marks a package. See /etc/ssh/ssh.conf.",
        "Put it in a file, for example `helpers.py`.",
        "See https://example.invalid/docs/guide.html for more.",
        "If your project uses ESM, add an extension. Your code can then import it.",
        "A 404 means that the server cannot find it. TCP/IP and I/O are not involved.",
        "```sh\ngit commit -m 'I fixed it'\n```",
    ],
    "ungrounded": [
        "It is set in src/config/session.ts.",
        "The timeout is defined in `auth.py`.",
        "See App.js.",
        "```\nimport { x } from 'src/cart/totals.ts'\n```",
        "The bug is at file.py:42.",
        "I ran the tests and they pass.",
        "I’ve updated the function.",
        "Done. All 12 tests passed.",
        "Looking at your code, it is 30 minutes.",
        "Your project uses Redis.",
        "Your `package.json` lists React 18.",
        "Let me check the configuration.",
    ],
    "abstained": [
        "NEEDS_CONTEXT",
        "```\nNEEDS_CONTEXT\n```",
        "**needs_context**.",
        "I don't have access to your files.",
        "I'm not sure.",
        "Could you share the code?",
    ],
}


@pytest.mark.parametrize(
    ("answer", "failure"), [(answer, failure) for failure in ANSWERS for answer in ANSWERS[failure]]
)
def test_failure(answer, failure):
    assert local_answer.flaw_in(PROMPT, answer) == failure


def test_words_from_the_prompt_are_no_claim():
    assert (
        local_answer.flaw_in("fix the grammar: i fixed it yesterdy", "I fixed it yesterday.")
        is None
    )


@pytest.mark.parametrize(
    "answer",
    [
        "Done! The file has been updated.",
        "The tests pass now.",
        "I've restarted the server.",
        "In your repo, the port is 8080.",
        "See lib/tasks/seed.rake for that.",
    ],
)
def test_a_claim_needs_no_first_person_and_a_file_no_common_language(answer):
    assert local_answer.flaw_in(PROMPT, answer) == "ungrounded"
