import assert from "node:assert/strict";
import { test } from "node:test";
import { settle, started } from "./host.mjs";

const LINE = "In a subagent these load the same way: Agent, Skill.";
const TOOLS = ["Agent", "Bash", "Skill", "ToolSearch"];

/** Starts an agent, whose reply begins when the test says so. */
async function startAgent(host, agentId, sent) {
  await host.raise("tool.offer", { for: "list", agentId, subagentType: "Plan", tool: "Bash" });
  let begin;
  async function* core() {
    sent.push(agentId);
    await new Promise((resolve, reject) => {
      begin = (error) => (error ? reject(error) : resolve());
    });
    yield "a chunk";
    return { usage: null };
  }
  const first = host.raise("turn.step", { agentId, model: "opus" }, core).next();
  await settle();
  return (error) => begin(error) ?? first.catch(() => {}).then(settle);
}

async function staggering() {
  const host = await started();
  host.answers["mod.plan"] = { defer: [], holdMs: 4_000, warmMs: 300_000 };
  await host.prompt();
  return host;
}

test("a sibling waits for a few seconds at most", async () => {
  const [host, sent] = [await staggering(), []];
  await startAgent(host, "first", sent);
  await startAgent(host, "second", sent);
  await host.wait(3);
  assert.deepEqual(sent, ["first"]);
  await host.wait(1);
  assert.deepEqual(sent, ["first", "second"]);
});

test("a sibling goes on when the first one fails, and none waits for a warm cache", async () => {
  const [host, sent] = [await staggering(), []];
  const begin = await startAgent(host, "first", sent);
  await startAgent(host, "second", sent);
  await begin(new Error("overloaded"));
  await startAgent(host, "third", sent);
  await startAgent(host, "fourth", sent);
  assert.deepEqual(sent, ["first", "second", "third", "fourth"]);
});

/** For each send of a request, the tools that it defers. */
async function deferredIn(host, messages, { tools = TOOLS, url = "/v1/messages", refuses } = {}) {
  const body = JSON.stringify({ tools: tools.map((name) => ({ name })), messages });
  const sends = [];
  await host.raise("http.fetch", { url, init: { body, headers: {} } }, ({ init }) => {
    const whole = JSON.parse(init.body).tools.flatMap((t) => (t.defer_loading ? [] : [t.name]));
    const deferred = tools.filter((name) => !whole.includes(name));
    sends.push(deferred.join());
    return { value: refuses?.(deferred) ? { status: 400 } : { status: 200, ok: true } };
  });
  return sends;
}

test("only the host's own opening can defer a tool, and only where it can be loaded", async () => {
  const [host, listed] = [await started(), [{ role: "system", content: LINE }]];
  assert.deepEqual(await deferredIn(host, listed), ["Agent,Skill"]);
  const reminder = [{ role: "user", content: `<system-reminder>\n${LINE}\n</system-reminder>` }];
  assert.deepEqual(await deferredIn(host, reminder), ["Agent,Skill"]);
  assert.deepEqual(await deferredIn(host, [{ role: "user", content: LINE }]), [""]);
  assert.deepEqual(await deferredIn(host, [{ role: "assistant", content: "" }, ...listed]), [""]);
  assert.deepEqual(await deferredIn(host, listed, { tools: ["Skill"] }), [""]);
  assert.deepEqual(await deferredIn(host, listed, { url: "/model/invoke" }), [""]);
});

test("a request that is refused for the change is sent as it was, and so are all after it", async () => {
  const [host, listed] = [await started(), [{ role: "system", content: LINE }]];
  assert.deepEqual(await deferredIn(host, listed, { refuses: () => true }), ["Agent,Skill", ""]);
  assert.deepEqual(host.faults(), []);
  const refuses = (deferred) => deferred.length > 0;
  assert.deepEqual(await deferredIn(host, listed, { refuses }), ["Agent,Skill", ""]);
  assert.deepEqual(await deferredIn(host, listed, { refuses }), [""]);
  assert.deepEqual(host.faults(), ["mod changed_request_refused"]);
});

test("an Explore that the user wrote, or that is resumed, keeps its model", async () => {
  const host = await started();
  host.answers["mod.explore"] = { model: "sonnet" };
  const usual = { subagentType: "Explore", provider: { plugin: "engine" } };
  const spawn = (e) => host.raise("agent.spawn", { ...usual, ...e }, ({ model }) => model);
  const changes = [{}, { provider: { plugin: "userSettings" } }, { resume: { agentId: "a" } }];
  assert.deepEqual(await Promise.all(changes.map(spawn)), ["sonnet", undefined, undefined]);
});
