import assert from "node:assert/strict";
import { test } from "node:test";
import { started } from "./host.mjs";

const USAGE = { cache_read_input_tokens: 40_000, cache_creation_input_tokens: 10 };
const LIFETIME = "CLAUDE_CODE_PROMPT_CACHE_TTL";

/** After one response, with a Python that allows every ping. */
async function warm(usage = USAGE) {
  const host = await started();
  host.answers["mod.plan"] = { defer: [], pingSeconds: 27 };
  host.answers["mod.ping_due"] = { timeoutMs: 3_000 };
  host.answers["mod.pinged"] = { isWarm: true };
  await host.heardPrompt();
  await host.step({ usage, toolUses: [] });
  return host;
}

const times = (host) => host.pings.map(({ at }) => at);

test("the time runs from a loop's latest request or ping, and tells the cache's expiry", async () => {
  const host = await warm();
  await host.wait(10);
  await host.step({ usage: USAGE, toolUses: [] });
  await host.wait(60);
  assert.deepEqual(times(host), [37, 64]);
  await host.heardPrompt();
  assert.equal(host.sent("mod.prompt").at(-1).cache_expires_at, (64 + 300) * 1000);
});

for (const [what, happen] of Object.entries({
  "a request that failed": (host) => host.step({ usage: null, toolUses: [] }),
  Esc: (host) => host.raise("turn.complete", { isAborted: true }),
  "the session's end": (host) => host.raise("session.end", { reason: "clear" }),
  "a compaction": (host) =>
    host.raise("session.append", { door: "compaction", message: { content: [] } }),
})) {
  test(`no ping follows ${what}`, async () => {
    const host = await warm();
    await happen(host);
    await host.wait(30);
    assert.deepEqual(host.sent("mod.ping_due"), []);
  });
}

test("no ping is sent if a request has begun while Python was asked", async () => {
  const host = await warm();
  host.answers["mod.ping_due"] = (_, child) => {
    host.step({ usage: null, toolUses: [] }).then(() => child.reply({ timeoutMs: 3_000 }));
  };
  await host.wait(30);
  assert.deepEqual([host.sent("mod.ping_due").length, host.pings], [1, []]);
});

test("a ping that the host refuses is named, and the last", async () => {
  const host = await warm();
  host.onPing = () => Promise.reject(new Error("nothing to read"));
  host.answers["mod.pinged"] = {};
  await host.wait(60);
  assert.deepEqual([times(host), host.sent("mod.pinged")[0].reason], [[27], "refused"]);
});

test("Python is told of an hour's cache, of another model, and who is busy", async () => {
  const host = await warm({ ...USAGE, ephemeral_1h_input_tokens: 10 });
  await host.raise("turn.complete");
  Object.assign(host, { state: { status: "busy" }, context: 40_010 });
  host.agents = [{ id: "waits", status: "waiting" }];
  for (const agentId of ["works", "waits", "ended"]) {
    await host.step({ usage: USAGE, toolUses: [] }, { agentId });
    if (agentId !== "works") await host.raise("turn.complete", { agentId });
  }
  host.model = "haiku";
  await host.wait(27);
  const told = host.sent("mod.ping_due");
  assert.deepEqual(
    Object.fromEntries(told.map((each) => [each.agent_id ?? "main", each.is_busy])),
    {
      main: true,
      works: true,
      waits: true,
      ended: false,
    },
  );
  const main = told.find((each) => !each.agent_id);
  assert.deepEqual([main.lifetime, main.has_moved_on], ["1h", true]);
});

test("a lifetime is set for one conversation, and only the mod's own is taken back", async () => {
  for (const [env, left] of [
    [{ [LIFETIME]: "5m", TE_LIFETIME: "5m" }, undefined],
    [{ [LIFETIME]: "1h", TE_LIFETIME: "5m" }, "1h"],
  ]) {
    const host = await started({ env });
    host.answers["mod.plan"] = { defer: [] };
    await host.prompt();
    assert.deepEqual([host.env[LIFETIME], host.env.TE_LIFETIME], [left, undefined]);
  }
});
