"""Every prompt leaves one record, whatever the mode."""

import pytest

from tests.support.hooks import call_hook, faults, launch_hook, ledger, write_settings
from tokeneconomizer.local.mode import MODES


def outcomes():
    return [(record["outcome"], record["reason"]) for record in ledger("prompt")]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"prompt": "ok, go ahead"}, ("CONTINUATION", "acknowledgement")),
        ({"prompt": "/review 318"}, ("BYPASS", "slash_command")),
        ({"prompt": "<task-notification>done</task-notification>"}, ("BYPASS", "injected")),
        ({"prompt": "what is a monad", "source": "schedule_wakeup"}, ("BYPASS", "injected")),
        ({"prompt": "continue", "source": "loop_wakeup"}, ("BYPASS", "injected")),
    ],
)
def test_unroutable_prompts_are_named_in_every_mode(monkeypatch, mode, fields, expected):
    monkeypatch.setenv("TE_ENFORCE", mode)
    assert call_hook("UserPromptSubmit", **fields) == {}
    assert outcomes() == [expected]


@pytest.mark.parametrize("mode", ["off", "shadow", "soft"])
def test_a_mode_that_routes_nothing_is_logged_by_name(mode):
    reply = launch_hook("UserPromptSubmit", prompt="/etc/hosts is wrong", env={"TE_ENFORCE": mode})
    assert (reply, outcomes()) == ({}, [("DIRECT SKIP", f"mode_{mode}")])


def test_the_variable_overrides_the_settings_in_any_case(monkeypatch):
    write_settings('[routing]\nmode = "shadow"\n')
    call_hook("UserPromptSubmit", prompt="run the tests")
    monkeypatch.setenv("TE_ENFORCE", " OFF ")
    call_hook("UserPromptSubmit", prompt="run the tests")
    assert [reason for _, reason in outcomes()] == ["mode_shadow", "mode_off"]


def test_an_invalid_mode_is_a_named_fault_and_routes_nothing(monkeypatch):
    monkeypatch.setenv("TE_ENFORCE", "hrad")
    assert call_hook("UserPromptSubmit", prompt="local: what is a monad") == {}
    assert outcomes() == [("DIRECT SKIP", "fault")]
    assert "mode_invalid" in faults()


def test_a_slash_command_is_known_with_broken_settings():
    write_settings("[routing\n")
    call_hook("UserPromptSubmit", prompt="/review")
    assert outcomes() == [("BYPASS", "slash_command")]
