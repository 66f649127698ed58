import assert from "node:assert/strict";
import { test } from "node:test";
import { settle, started } from "./host.mjs";

const LIMIT = "BASH_MAX_OUTPUT_LENGTH";
const ANSWER = { text: "long", result: { stdout: "long" } };

function bash(host, id, core = () => ANSWER) {
  return host.raise("tool.call", { tool: "Bash", tool_use_id: id, command: "make" }, core);
}

test("a result is replaced by Python's text, once", async () => {
  const host = await started();
  host.answers["mod.result"] = ({ length }, child) =>
    length
      ? child.fetch(["content", "tool_response"], (facts) => ({ content: JSON.stringify(facts) }))
      : {};
  assert.equal(await bash(host, "a"), ANSWER);
  const sent = await host.append("a", "long");
  assert.equal(sent, '{"content":"long","tool_response":{"stdout":"long"}}');
  assert.equal(await host.append("a", "kept after a compaction"), "kept after a compaction");
  assert.deepEqual(host.sent("mod.result")[0].tool_input, { command: "make" });
});

test("Python is told where another hook changed a result, or a later mod may", async () => {
  const host = await started();
  const pass = async (id, text) => {
    await bash(host, id);
    await host.append(id, text);
    const { is_as_answered, has_later_mod } = host.sent("mod.result").at(-1);
    return [is_as_answered, has_later_mod];
  };
  const loaded = (name, events) =>
    host.raise("plugin.register", { tier: "user", name, uses: { events } });
  await loaded("tokeneconomizer-mod", ["session.append"]);
  await loaded("painter", ["ui.render"]);
  assert.deepEqual(await pass("a", "long"), [true, false]);
  await loaded("redactor", ["session.*"]);
  assert.deepEqual(await pass("b", "[hidden]"), [false, true]);
});

test("with the child dead, a result passes whole", async () => {
  const host = await started();
  await bash(host, "a");
  host.children[0].exit();
  assert.equal(await host.append("a", "long"), "long");
  assert.deepEqual(host.faults(), ["mod.result process_died"]);
});

test("the read limit is raised until the last of the commands has ended, however", async () => {
  const host = await started();
  host.answers["mod.command"] = { readLimit: "149999" };
  let fail;
  const slow = bash(host, "a", () => new Promise((_, reject) => (fail = reject)));
  await settle();
  await bash(host, "b");
  assert.equal(host.env[LIMIT], "149999");
  fail(new Error("interrupted"));
  await assert.rejects(slow, /interrupted/);
  assert.equal(host.env[LIMIT], undefined);
});

test("Python is told the limits that the user set, which then stay", async () => {
  const host = await started({ env: { [LIMIT]: "50000" } });
  host.settings.bashOutputMaxChars = 8_000;
  await bash(host, "a");
  const [{ command, limit_setting, limit_variable }] = host.sent("mod.command");
  assert.deepEqual([command, limit_setting, limit_variable], ["make", 8_000, "50000"]);
  assert.equal(host.env[LIMIT], "50000");
});
