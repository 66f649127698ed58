import assert from "node:assert/strict";
import { test } from "node:test";
import { started } from "./host.mjs";

const WINDOW = "CLAUDE_CODE_AUTO_COMPACT_WINDOW";

async function lowered() {
  const host = await started();
  host.answers["mod.prompt"] = { window: 160_000, method: "fold" };
  await host.heardPrompt();
  assert.deepEqual([host.env[WINDOW], host.env.TE_WINDOW], ["160000", "160000"]);
  host.answers["mod.prompt"] = {};
  return host;
}

test("just the tools that Python names are deferred, by one plan for each session", async () => {
  const host = await started();
  const describe = (tool, e) => host.raise("tool.describe", { tool, ...e }, () => ({ tool }));
  host.answers["mod.plan"] = { defer: ["Workflow", "Monitor"] };
  assert.deepEqual(await describe("Workflow"), { tool: "Workflow", isDeferred: true });
  assert.deepEqual(await describe("Bash"), { tool: "Bash" });
  await describe("Monitor", { isDeferred: true }); // by the host, so the plugin gets no credit
  await host.step();
  assert.deepEqual(host.sent("mod.response")[0].deferred, ["Workflow"]);

  host.children[0].exit();
  await host.prompt();
  assert.equal((await describe("Workflow")).isDeferred, true);
  host.sessionId = "s2";
  host.answers["mod.plan"] = { defer: [] };
  assert.deepEqual(await describe("Workflow"), { tool: "Workflow" });
  const planned = host.sent("mod.plan").map((fields) => fields.transcript_path);
  assert.deepEqual(planned, ["/t/s1.jsonl", "/t/s2.jsonl"]);
});

test("Python is told a prompt's origin, the context and the cache's expiry", async () => {
  const host = Object.assign(await started(), { context: 150_000 });
  await host.heardPrompt({ origin: { kind: "peer" } });
  await host.heardPrompt({ turnId: "t1" }); // typed in mid-turn, so it compacts nothing
  const told = host.sent("mod.prompt").map((f) => [f.origin, f.context]);
  assert.deepEqual(told, [["peer", 150_000]]);
  assert.equal(host.sent("mod.prompt")[0].cache_expires_at, 9_000);
});

test("where a policy hides a prompt's hooks, nothing is lowered and Python learns it", async () => {
  const host = await started();
  host.answers["mod.prompt"] = { window: 160_000, method: "fold" };
  await host.prompt();
  assert.equal(host.env[WINDOW], undefined);
  await host.step();
  assert.equal(host.sent("mod.response")[0].is_unheard, true);
});

test("Python is told of the main loop's responses, and past the ceiling of a step's end", async () => {
  const host = await started();
  const batch = (fields) => host.classic("PostToolBatch", { tool_calls: [], ...fields });
  host.answers["mod.tools_done"] = { window: 160_000, method: "summary" };
  await host.step({ usage: { output_tokens: 4 } }, { model: "sonnet" });
  await host.step(undefined, { model: "haiku", agentId: "a1" });
  await host.step({}); // it failed
  await batch();
  host.answers["mod.response"] = { isOverCeiling: true };
  await host.step();
  await batch({ agent_id: "a1" });
  assert.equal(host.env[WINDOW], undefined);
  await batch();
  assert.equal(host.env[WINDOW], "160000");
  assert.deepEqual(
    host.sent("mod.response").map((f) => [f.model, f.usage]),
    [
      ["sonnet", { output_tokens: 4 }],
      ["opus", { output_tokens: 1 }],
    ],
  );
});

test("a step that only grows on below the ceiling is not told, but a turn's last is", async () => {
  const host = await started();
  host.answers["mod.response"] = { ceiling: 100 };
  const step = (size, calls = 1, model = "opus") =>
    host.step(
      { usage: { input_tokens: size - 1, output_tokens: 1 }, toolUses: Array(calls) },
      { model },
    );
  for (const [size, calls, model] of [
    [10],
    [20],
    [15],
    [99],
    [100],
    [100],
    [50],
    [60, 0],
    [70, 1, "haiku"],
  ]) {
    await step(size, calls, model);
  }
  const told = host.sent("mod.response").map((fields) => fields.usage.input_tokens + 1);
  assert.deepEqual(told, [10, 15, 100, 100, 50, 60, 70]);
});

test("the window is put back before the request, and Python learns of both", async () => {
  const host = await lowered();
  assert.equal(host.asked.at(-1).variables[WINDOW], "160000");
  assert.equal((await host.step())[WINDOW], undefined);
  await host.step();
  assert.deepEqual(
    host.sent("mod.response").map((f) => f.was_lowered),
    [true, false],
  );
  assert.equal(host.asked.at(-1).variables[WINDOW], null);
});

for (const [when, happen] of [
  ["a turn's end", (host) => host.raise("turn.complete")],
  ["the session's end", (host) => host.raise("session.end", { reason: "clear" })],
  ["the next prompt", (host) => host.prompt()],
  ["a request, with Python dead", (host) => host.children[0].exit() ?? host.step()],
]) {
  test(`the window is put back at ${when}`, async () => {
    const host = await lowered();
    await happen(host);
    assert.deepEqual([host.env[WINDOW], host.env.TE_WINDOW], [undefined, undefined]);
  });
}

test("the window is put back when a hook drops the prompt", async () => {
  const host = await started();
  host.answers["mod.prompt"] = { window: 160_000, method: "fold" };
  const { drop } = await host.heardPrompt({}, () => ({ drop: host.env[WINDOW] }));
  assert.deepEqual([drop, host.env[WINDOW]], ["160000", undefined]);
});

test("an agent's events and a prompt in mid-turn leave the window lowered", async () => {
  const host = await lowered();
  await host.step(undefined, { agentId: "a1" });
  await host.raise("turn.complete", { agentId: "a1" });
  await host.prompt({ turnId: "t1" }, () => ({ drop: "blocked" }));
  assert.equal(host.env[WINDOW], "160000");
});

test("a window that the user set stays, and one that an outer host lowered goes", async () => {
  const users = await started({ env: { [WINDOW]: "500000", TE_WINDOW: "160000" } });
  const outers = await started({ env: { [WINDOW]: "160000", TE_WINDOW: "160000" } });
  assert.deepEqual([users.env[WINDOW], outers.env[WINDOW]], ["500000", undefined]);
});

test("where the window may not be set, the prompt goes on and the fault is named", async () => {
  const host = Object.assign(await started(), { refused: [WINDOW] });
  host.answers["mod.prompt"] = { window: 160_000, method: "fold" };
  assert.equal(await host.heardPrompt({}, () => "sent"), "sent");
  assert.deepEqual([host.env.TE_WINDOW, host.faults()], [undefined, ["mod variable_refused"]]);
});
