"""The metered stand-in, on which the wire simulation rests."""

from tests.support.metered import Meter


def request(system, *texts):
    def block(text, last=True):
        return {"type": "text", "text": text, **({"cache_control": {}} if last else {})}

    messages = [{"role": "user", "content": [block(t, t == texts[-1])]} for t in texts]
    return {"model": "m", "system": [block(system * 375)], "messages": messages}


def test_a_prefix_is_written_once_then_read_until_it_changes():
    meter = Meter()

    def read_and_written(*parts):
        usage = meter.usage(request(*parts), [])
        return usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"]

    a, b = "a" * 175, "b" * 175  # with their JSON, 200 bytes each
    assert read_and_written("s", a) == (0, 150)
    assert read_and_written("s", a, b) == (150, 50)
    assert read_and_written("s", b, a) == (100, 100)
    assert read_and_written("S", a, b) == (0, 200)
