import json
import os

import pytest

from tokeneconomizer import mechanisms
from tokeneconomizer.lab.ab.arms import TRIED, Arm
from tokeneconomizer.lab.ab.profile import UserProfile, neutral_environment
from tokeneconomizer.lab.ab.redaction import Redactor, secrets_in
from tokeneconomizer.output import rulefiles, trust


def user_profile(sealed, **chosen):
    (sealed / "home/.claude/settings.json").write_text(json.dumps(chosen))
    return UserProfile()


def test_other_plugins_are_carried_over_and_a_marketplace_install_is_not(sealed, tmp_path):
    keys = {"tokeneconomizer@tokeneconomizer": "/ours", "lint@shop": "/lint", "off@shop": "/off"}
    store = sealed / "home/.claude/plugins"
    store.mkdir()
    installed = {key: [{"installPath": path}] for key, path in keys.items()}
    (store / "installed_plugins.json").write_text(json.dumps({"plugins": installed}))
    enabled = {key: key != "off@shop" for key in keys}
    user = user_profile(sealed, enabledPlugins=enabled, env={"TE_DISABLE": "1", "A": "b"})
    user.write(tmp_path / "profile", tmp_path, "", trimmed=True)
    assert user.plugins == ["/lint"]
    assert json.loads((tmp_path / "profile/settings.json").read_text()) == {"env": {"A": "b"}}
    assert not (tmp_path / "profile/plugins").exists()


@pytest.mark.parametrize("mechanism", TRIED)
def test_one_mechanism_alone_switches_the_others_off(te, tmp_path, monkeypatch, mechanism):
    te("config", "set", "loops.enabled", "false")
    monkeypatch.setenv("TE_ENFORCE", "hard")
    variables = Arm("plugin", mechanism).write_home(tmp_path, tmp_path, "")
    assert variables == {"TE_HOME": str(tmp_path)}
    monkeypatch.setenv("TE_HOME", str(tmp_path))
    on = {name for name, each in TRIED.items() if mechanisms.in_force(each.name)} - {"trims"}
    needs = {"web": "compression", "carry-over": "compaction", "summary-guidance": "compaction"}
    needs |= {"lifetime": "keep-warm"}
    assert on == {mechanism, needs.get(mechanism)} - {"trims", None}


def test_trust_in_a_projects_filters_goes_to_the_plugin_arm_alone(tmp_path, monkeypatch):
    for name in ("repo", "clone"):
        (tmp_path / name / ".tokeneconomizer").mkdir(parents=True)
        (tmp_path / name / rulefiles.IN_PROJECT).write_text("# none yet")
    trust.grant(str(tmp_path / "repo" / rulefiles.IN_PROJECT), "# none yet")
    for arm in ("plugin", "control"):
        Arm(arm).write_home(tmp_path / arm, tmp_path / "clone", str(tmp_path / "repo"))
    for arm, text in (("plugin", "# none yet"), ("control", None)):
        monkeypatch.setenv("TE_HOME", str(tmp_path / arm))
        assert trust.trusted_text(str(tmp_path / "clone" / rulefiles.IN_PROJECT)) == text


def test_credentials_are_removed_in_every_form_and_json_stays_valid(sealed, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", 'with"quote\\and-slash')
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: core\nX-Gate: Bearer header-value")
    monkeypatch.setenv("HTTPS_PROXY", "http://me:proxy-password@127.0.0.1:1")
    user, redactor = user_profile(sealed, apiKeyHelper="echo from-the-$((1+1))nd-place"), Redactor()
    redactor.add([*user.secrets(), *user.helper_key()])
    printed = [
        *(os.environ["ANTHROPIC_AUTH_TOKEN"], "header-value", "proxy-password"),
        *("from-the-2nd-place", "sk-ant-oat01-never_seen"),
    ]
    row = {"stdout": json.dumps(printed), "env": "ANTHROPIC_API_KEY=abc\nLANG=C"}
    clean = json.loads(redactor.clean(json.dumps(row).encode()))
    assert json.loads(clean["stdout"]) == ["[redacted]"] * 5
    assert clean["env"] == "ANTHROPIC_API_KEY=[redacted]\nLANG=C"


def test_ordinary_values_are_no_credentials(tmp_path):
    ordinary = {"GIT_AUTHOR_NAME": "Some Body", "SSH_AUTH_SOCK": str(tmp_path), "MAX_TOKEN": "128"}
    assert list(secrets_in(ordinary)) == []


def test_credentials_are_found_wherever_the_host_keeps_them(sealed, monkeypatch):
    folder = sealed / "home/.claude"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder))
    (folder / ".credentials.json").write_text('{"oauth": {"accessToken": "of-the-login"}}')
    server = {"url": "http://127.0.0.1/?api_key=in-a-query", "headers": ["in-a-list"]}
    (folder / ".claude.json").write_text(json.dumps({"mcpServers": {"wiki": server}}))
    found = set(user_profile(sealed, env={"MY_TOKEN": "in-the-settings"}).secrets())
    assert found >= {"of-the-login", "in-a-query", "in-a-list", "in-the-settings"}


def test_a_credential_that_holds_another_is_removed_whole():
    redactor = Redactor()
    redactor.add(["12345678", "12345678-and-more"])
    assert redactor.clean(b"12345678-and-more") == b"[redacted]"


def test_a_run_inherits_neither_our_variables_nor_gits_redirects(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_DIR", str(tmp_path))
    monkeypatch.setenv("TE_DISABLE", "1")
    assert not neutral_environment().keys() & {"GIT_DIR", "TE_DISABLE", "TE_HOME"}


def test_a_run_inherits_the_users_lifetime_and_not_the_mods(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_PROMPT_CACHE_TTL", "1h")
    assert "CLAUDE_CODE_PROMPT_CACHE_TTL" in neutral_environment()
    monkeypatch.setenv("TE_LIFETIME", "1h")
    assert "CLAUDE_CODE_PROMPT_CACHE_TTL" not in neutral_environment()


def test_the_control_arm_alone_has_the_plugin_disabled(tmp_path):
    for arm, disabled in (("control", "1"), ("plugin", None)):
        assert Arm(arm).write_home(tmp_path / arm, tmp_path, "").get("TE_DISABLE") == disabled
