import assert from "node:assert/strict";
import { test } from "node:test";
import { started } from "./host.mjs";

async function request(host, beta, status) {
  const init = { body: '{"model":"opus","messages":[]}', headers: { "anthropic-beta": beta } };
  const headers = { "anthropic-ratelimit-unified-status": status, "set-cookie": "private" };
  const answer = { value: { status: 200, headers } };
  assert.equal(await host.raise("http.fetch", { url: "/v1/messages", init }, () => answer), answer);
}

test("Python hears each model's last reply once, and only its limit's headers", async () => {
  const host = await started();
  await request(host, "oauth-1", "allowed");
  await request(host, "oauth-1", "rejected");
  await request(host, "with-a-key", "allowed");
  await host.raise("session.measure", { rateLimits: [] });
  await host.raise("session.measure", { rateLimits: [] });
  const heard = host
    .sent("mod.limits")
    .map(({ replies }) => replies.map(({ at, ...rest }) => rest));
  assert.deepEqual(heard, [[{ model: "opus", code: 200, headers: { status: "rejected" } }]]);
});
