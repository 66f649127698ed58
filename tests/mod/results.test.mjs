import assert from "node:assert/strict";
import { test } from "node:test";
import { inTurn, settle, started } from "./host.mjs";

const LIMIT = "BASH_MAX_OUTPUT_LENGTH";
const ANSWER = { text: "long", result: { stdout: "long" } };

const WANTED = { readLimit: "149999", unless: "^curl" };

function bash(host, id, core = () => ANSWER, command = "make") {
  return host.raise("tool.call", { tool: "Bash", tool_use_id: id, command }, core);
}

test("a result is replaced by Python's text, once", async () => {
  const host = await started();
  host.answers["mod.result"] = ({ content, tool_response }) =>
    content ? { content: JSON.stringify({ content, tool_response }) } : {};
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

test("a short result is not told", async () => {
  const host = await started();
  for (const text of ["abc", "abcd"]) {
    await bash(host, "a");
    await host.append("a", text);
  }
  assert.deepEqual(
    host.sent("mod.result").map((fields) => fields.content),
    ["abcd"],
  );
});

test("a batch's end comes with what its commands answered", async () => {
  const host = await inTurn();
  await bash(host, "a");
  await bash(host, "b", () => ({ isError: true, text: "Exit code 1" }));
  await bash(host, "c", () => ({ deny: "no" }));
  const tool_calls = ["a", "b", "c"].map((tool_use_id) => ({ tool_use_id, tool_name: "Bash" }));
  await host.classic("PostToolBatch", { tool_calls });
  assert.deepEqual(host.sent("PostToolBatch")[0].answers, {
    a: { tool_response: { stdout: "long" } },
    b: { error: "Exit code 1" },
  });
});

test("with the child dead, a result passes whole", async () => {
  const host = await started();
  await bash(host, "a");
  host.children[0].exit();
  assert.equal(await host.append("a", "long"), "long");
  assert.deepEqual(host.faults(), ["mod.result process_died"]);
});

async function limited() {
  const host = await started();
  host.answers["mod.read_limit"] = WANTED;
  const during = (command) => bash(host, "x", () => host.env[LIMIT], command);
  return [host, during];
}

test("the read limit is raised for a turn, but for a command that Python excepts", async () => {
  const [host, during] = await limited();
  const seen = [await during("make"), await during("curl a"), await during("make")];
  assert.deepEqual(seen, ["149999", undefined, "149999"]);
  await host.raise("turn.complete");
  assert.deepEqual([host.env[LIMIT], host.sent("mod.read_limit").length], [undefined, 1]);
  host.answers["mod.read_limit"] = {};
  assert.equal(await during("make"), undefined);
});

test("it stays raised for an agent's command that outlasts the turn, and no longer", async () => {
  const [host] = await limited();
  let fail;
  const slow = bash(host, "a", () => new Promise((_, reject) => (fail = reject)));
  await settle();
  await host.raise("turn.complete");
  assert.equal(host.env[LIMIT], "149999");
  fail(new Error("interrupted"));
  await assert.rejects(slow, /interrupted/);
  await host.raise("turn.complete", { agentId: "a1" });
  assert.equal(host.env[LIMIT], undefined);
});

test("it goes back for any other tool, and after an agent's command", async () => {
  const [host, during] = await limited();
  await during("make");
  assert.equal(await host.raise("tool.call", { tool: "Skill" }, () => host.env[LIMIT]), undefined);
  await host.raise("tool.call", { tool: "Bash", command: "make", agentId: "a1" });
  assert.equal(host.env[LIMIT], undefined);
});

for (const call of [{ tool: "Bash", command: "curl a" }, { tool: "Skill" }]) {
  test(`${call.tool} has the host's own limit, whichever starts first beside it`, async () => {
    const [host, during] = await limited();
    let end;
    const waits = () => new Promise((resolve) => (end = () => resolve(host.env[LIMIT])));
    const raising = bash(host, "a", waits);
    await settle();
    assert.equal(await host.raise("tool.call", call, () => host.env[LIMIT]), undefined);
    end();
    await raising;

    const usual = host.raise("tool.call", call, waits);
    await settle();
    assert.equal(await during("make"), undefined);
    end();
    assert.deepEqual([await usual, await during("make")], [undefined, "149999"]);
  });
}

test("a tool that runs no command leaves the limit to the command beside it", async () => {
  const [host] = await limited();
  const reads = () => host.raise("tool.call", { tool: "Read" }, () => host.env[LIMIT]);
  assert.equal(await bash(host, "a", reads), "149999");
});

test("once the child is dead, commands have the host's own limit", async () => {
  const [host, during] = await limited();
  await during("make");
  host.children[0].exit();
  await host.append("x", "long");
  assert.equal(await during("make"), undefined);
});

test("Python is told the limits that the user set, which then stay", async () => {
  const host = await started({ env: { [LIMIT]: "50000" } });
  host.settings.bashOutputMaxChars = 8_000;
  await bash(host, "a");
  await host.raise("turn.complete");
  const [{ setting, variable }] = host.sent("mod.read_limit");
  assert.deepEqual([setting, variable, host.env[LIMIT]], [8_000, "50000", "50000"]);
});
