"""The scripted API's bill."""

from tokeneconomizer.lab.session.billing import LOOKBACK_BLOCKS, Meter, size
from tokeneconomizer.lab.session.server import say

A, B = "a" * 175, "b" * 175  # with their JSON, 200 bytes each


def block(text, mark=None):
    return {"type": "text", "text": text, **({} if mark is None else {"cache_control": mark})}


def request(system, *texts, marks=({}, {})):
    blocks = [*map(block, texts[:-1]), block(texts[-1], marks[1])]
    messages = [{"role": "user", "content": [each]} for each in blocks]
    return {"model": "m", "system": [block(system * 375, marks[0])], "messages": messages}


def read_and_written(meter, sent):
    usage = meter.usage(sent, [])
    return usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"]


def test_a_prefix_is_written_once_then_read_until_it_changes():
    meter = Meter()
    assert read_and_written(meter, request("s", A)) == (0, 150)
    assert read_and_written(meter, request("s", A, B)) == (150, 50)
    assert read_and_written(meter, request("s", B, A)) == (100, 100)
    assert read_and_written(meter, request("S", A, B)) == (0, 200)
    assert read_and_written(meter, request("s", A) | {"model": "another"}) == (0, 150)


def test_what_follows_the_last_mark_is_plain_input_and_the_reply_is_output():
    assert Meter(2).usage(request("s", A, marks=({}, None)), say("c" * 173)) == {
        "input_tokens": 100,
        "cache_creation_input_tokens": 200,
        "cache_read_input_tokens": 0,
        "output_tokens": 100,
    }


def test_an_entry_is_found_only_near_a_mark():
    for added, read in ((LOOKBACK_BLOCKS, 150), (LOOKBACK_BLOCKS + 1, 100)):
        meter = Meter()
        meter.usage(request("s", A), [])
        assert read_and_written(meter, request("s", A, *[B] * added))[0] == read


def test_a_write_lasts_as_long_as_its_mark_asks():
    meter, hour = Meter(), {"ttl": "1h"}

    def split(*texts, marks):
        return [*meter.usage(request("s", *texts, marks=marks), [])["cache_creation"].items()]

    names = ("ephemeral_1h_input_tokens", "ephemeral_5m_input_tokens")
    assert split(A, marks=(hour, {})) == [*zip(names, (100, 50), strict=True)]
    assert split(A, B, marks=(hour, hour)) == [*zip(names, (50, 0), strict=True)]


def test_a_deferred_tool_is_billed_only_where_it_is_loaded_and_keeps_the_cache():
    meter, schema = Meter(1), {"name": "Rare", "description": "d" * 999, "defer_loading": True}
    sent = request("s", A) | {"tools": [schema]}
    assert read_and_written(meter, request("s", A)) == (0, 600)
    assert read_and_written(meter, sent) == (600, 0)

    found = {"type": "tool_result", "content": [{"type": "tool_reference", "tool_name": "Rare"}]}
    sent["messages"].append({"role": "user", "content": [found | {"cache_control": {}}]})
    assert read_and_written(meter, sent) == (600, size(found) + size(schema))


def test_the_hosts_attribution_line_does_not_break_the_cache():
    meter = Meter()
    for version, expected in (("1.a", (0, 150)), ("1.b", (150, 0))):
        sent = request("s", A)
        sent["system"].insert(0, block(f"x-anthropic-billing-header: cc_version={version};"))
        assert read_and_written(meter, sent) == expected


def test_an_entry_expires_by_its_mark_unless_a_read_renews_it():
    for mark, lifetime in (({}, 300), ({"ttl": "1h"}, 3600)):
        meter, sent = Meter(), request("s", A, marks=(mark, mark))
        times = (0, lifetime - 1, 2 * lifetime - 2, 3 * lifetime - 1)
        reads = [meter.usage(sent, [], at)["cache_read_input_tokens"] for at in times]
        assert reads == [0, 150, 150, 0]


def test_an_entry_that_is_read_behind_the_mark_is_renewed_too():
    meter = Meter()
    meter.usage(request("s", A), [], 0)
    meter.usage(request("s", A, A), [], 270)
    assert meter.usage(request("s", A, B), [], 540)["cache_read_input_tokens"] == 150


def test_a_ping_is_billed_one_output_token():
    assert Meter().usage(request("s", A) | {"max_tokens": 1}, say(B))["output_tokens"] == 1
