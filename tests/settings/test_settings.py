import json

import pytest

from tests.support.hooks import write_settings
from tokeneconomizer import settings
from tokeneconomizer.base.errors import Fault, UserError
from tokeneconomizer.settings import checked, editing, schema, tomlfile
from tokeneconomizer.settings.sections import Compression


def test_every_setting_is_described_and_its_default_is_valid():
    for setting in editing.all_settings():
        assert setting.description, setting.name
        schema.section_models()[setting.section].model_validate({setting.key: setting.default})


def test_a_changed_file_is_read_again():
    assert settings.get(Compression).enabled is True
    write_settings("[compression]\nenabled = false")
    assert settings.get(Compression).enabled is False
    write_settings("[compression]\nenabled = true ")
    assert settings.get(Compression).enabled is True


def test_a_file_as_people_save_it_reads_like_a_clean_one():
    text = '\ufeff\r\n[Compression]\r\n\r\nBeside-Other-Hooks = true\r\n[ROUTING]\r\nMode = "Hard"'
    write_settings(text)
    assert settings.chosen() == {
        "compression": {"beside_other_hooks": True},
        "routing": {"mode": "hard"},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n[compression]\nenabld = true", "line 3: compression.enabld: unknown key; did you mean"),
        ("[compression]\n\nenabled = 7", "line 3: compression.enabled: input should be a valid"),
        ("[compresion]", "line 1: compresion: unknown key; did you mean compression?"),
        ("a = \nb", "not valid TOML: Invalid value (at line 1"),
        ("version = 2", "this release reads version 1"),
        ("a = " + "[" * 9000, "nests its values too deeply"),
        ("#" * 1_000_001, "larger than the limit"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_a_fault_that_names_the_cause(text, message):
    write_settings(text)
    for _ in ("validated", "remembered"):
        with pytest.raises(Fault) as caught:
            settings.chosen()
        assert caught.value.name == "settings_invalid"
        assert message in str(caught.value)


def test_set_and_unset_keep_the_users_comments(te):
    path = write_settings("# mine\n[Compression]\nEnabled = true  # why\n")
    assert (
        te("config", "set", "compression.enabled", "off").output == "compression.enabled = false\n"
    )
    assert path.read_text() == "# mine\n[Compression]\nEnabled = false  # why\n"
    assert json.loads(te("config", "--json").output)["compression"]["enabled"] is False
    te("config", "unset", "compression.enabled")
    assert te("config", "get", "compression.enabled").output == "true\n"
    assert path.read_text().startswith("# mine\n")


def test_a_new_file_carries_its_version(te, sealed):
    te("config", "set", "routing.mode", "HARD")
    assert (
        sealed / "te" / "config.toml"
    ).read_text() == 'version = 1\n\n[routing]\nmode = "hard"\n'


@pytest.mark.parametrize(
    ("text", "name", "value", "message"),
    [
        ("", "routing.mode", "loud", "'off', 'shadow', 'soft' or 'hard'"),
        ("", "routing.moed", "hard", "did you mean routing.mode?"),
        ("[routing", "routing.mode", "hard", "not valid TOML"),
        ("routing = 5", "routing.mode", "hard", "line 1"),
    ],
)
def test_a_bad_change_leaves_the_file_alone(te, text, name, value, message):
    path = write_settings(text)
    assert message in te("config", "set", name, value, status=1).output
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("written", "change", "cause"),
    [
        ("[loops]\nstop = 7\n", "web.enabled false", "Correct that first"),
        ("[loops]\nstop = true\nStop = false\n", "web.enabled false", "is set twice"),
        ("", "enabled false", "no single setting"),
    ],
)
def test_a_doubtful_change_is_not_written(te, written, change, cause):
    path = write_settings(written)
    assert cause in te("config", "set", *change.split(), status=1).output
    assert path.read_text() == written


def test_a_number_with_no_bounds_must_still_be_finite():
    class Table(tomlfile.UserModel):
        number: float

    with pytest.raises(UserError, match="finite"):
        tomlfile.parse("file", "number = nan", Table)


def test_a_file_is_checked_again_after_an_update(monkeypatch):
    assert checked.once("name", "path", "text", lambda *_: {"by": "old"}) == {"by": "old"}
    monkeypatch.setattr(checked, "__version__", "next")
    assert checked.once("name", "path", "text", lambda *_: {"by": "new"}) == {"by": "new"}
