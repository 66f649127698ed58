import assert from "node:assert/strict";
import { test } from "node:test";
import { started } from "./host.mjs";

const URL = "https://api.example/v1/messages?beta=true";
const OPENING = "This session is being continued";
const PAID = `${OPENING} paid`;
const row = (handle, text, more) => ({ handle, text, role: "user", toolUses: [], ...more });
const SECRET = { tool_use_id: "a", text: "[hidden]", result: { stdout: "hunter2" } };
const MESSAGES = [
  row("1", "First", { toolUses: [SECRET], toolResults: [SECRET] }),
  row("2", "Now"),
];

async function asked(method) {
  const host = await started();
  host.answers["mod.prompt"] = method ? { window: 160_000, method } : {};
  host.answers["mod.compacting"] = { isReady: true, text: "draft" };
  host.answers["mod.compacted"] = { isReady: true, text: "digest", skills: ["ship"] };
  await host.heardPrompt();
  return host;
}

/** The host's part. Returns its result, what went to the model, and the summary's row. */
async function compact(host, e = {}, url = URL) {
  const sent = [];
  const core = async ({ instructions }) => {
    const body = JSON.stringify({ model: "opus", stream: true, messages: [instructions] });
    const answer = await host.raise("http.fetch", { url, init: { body } }, () => sent.push(body));
    if (answer.deny) return { skip: answer.deny };
    return { messages: [row("3", answer.value ? `${OPENING} draft` : PAID), MESSAGES[1]] };
  };
  const result = await host.raise(
    "session.compact",
    { trigger: "auto", messages: MESSAGES, ...e },
    core,
  );
  const message = { type: "user", content: [{ text: result.messages?.[0].text }] };
  const appended = { door: "compaction", message, agentId: e.agentId };
  if (result.skip) return ["skipped", sent.length];
  const [{ text }] = (await host.raise("session.append", appended, (x) => x)).message.content;
  return [text, sent.length];
}

test("a fold sends no request, and Python sees only what the model was sent", async () => {
  const host = await asked("fold");
  assert.deepEqual(await compact(host), ["digest", 0]);
  const [told] = host.sent("mod.compacted");
  assert.deepEqual([told.conversation.kept, told.summary], [[1], undefined]);
  assert.doesNotMatch(JSON.stringify(host.asked), /hunter2/);
  assert.equal(host.env.CLAUDE_CODE_AUTO_COMPACT_WINDOW, undefined);
});

for (const [whose, method, trigger] of [
  ["the plugin's", "summary", "auto"],
  ["the host's", undefined, "auto"],
  ["the user's", "fold", "manual"],
]) {
  test(`${whose} summary is written by the model, and gets a digest`, async () => {
    const host = await asked(method);
    assert.deepEqual(await compact(host, { trigger }), ["digest", 1]);
    assert.equal(host.sent("mod.compacted")[0].summary, PAID);
  });
}

const FAULTS = {
  "Python makes no draft": (host) => Object.assign(host.answers, { "mod.compacting": {} }),
  "Python dies": (host) => {
    host.answers["mod.compacting"] = (_, child) => child.exit();
  },
  "the mod throws": (host) => Object.assign(host, { api: undefined }),
};
for (const [fault, spoil] of Object.entries(FAULTS)) {
  test(`where ${fault}, a fold is called off and the host's own goes on`, async () => {
    const [ours, hosts] = [await asked("fold"), await asked()];
    [ours, hosts].forEach(spoil);
    assert.deepEqual(await compact(ours), ["skipped", 0]);
    const [text, requests] = await compact(hosts);
    assert.deepEqual([text === "skipped", requests], [false, 1]);
  });
}

test("with no draft, the plugin buys no summary for a long turn either", async () => {
  const host = await asked("summary");
  host.answers["mod.compacting"] = {};
  assert.deepEqual(await compact(host), ["skipped", 0]);
});

test("where Python fails after the host's part, the draft stands, with any summary", async () => {
  const [folding, summarising] = [await asked("fold"), await asked()];
  summarising.answers["mod.compacting"] = (told) => ({ text: `${told.summary_place} draft` });
  for (const host of [folding, summarising]) host.answers["mod.compacted"] = {};
  assert.deepEqual(await compact(folding), ["draft", 0]);
  assert.deepEqual(await compact(summarising), [`${PAID} draft`, 1]);
});

test("after Esc the digest is asked for again, since the draft has the withdrawn prompt", async () => {
  const [host, esc] = [await asked("fold"), new AbortController()];
  const core = () => esc.abort() ?? { messages: [row("3", PAID), MESSAGES[1]] };
  await host.raise("session.compact", { trigger: "auto", messages: MESSAGES }, core, esc.signal);
  const e = { door: "compaction", message: { type: "user", content: [{ text: PAID }] } };
  assert.equal((await host.raise("session.append", e, (x) => x)).message.content[0].text, "digest");
});

test("a fold's request to a provider with another API is denied", async () => {
  const url = "https://cloud.example/model/opus/invoke-with-response-stream";
  assert.deepEqual(await compact(await asked("fold"), {}, url), ["skipped", 0]);
});

test("the lowered window compacts no other loop, whose own compaction is left alone", async () => {
  const host = await asked("fold");
  assert.deepEqual(await compact(host, { agentId: "a1" }), ["skipped", 0]);
  assert.deepEqual(await compact(host, { trigger: "precompute" }), ["skipped", 0]);
  assert.deepEqual(await compact(host), ["digest", 0]);
  assert.deepEqual(await compact(host, { agentId: "late" }), ["skipped", 0]);
  assert.deepEqual(await compact(await asked(), { agentId: "a1" }), [PAID, 1]);
});

test("the host's copy of the skills goes only if the digest has them all", async () => {
  const host = await asked("fold");
  await compact(host);
  const copy = (text) =>
    host.raise("prompt.attachment", { type: "invoked_skills", text }, (e) => e);
  assert.equal((await copy("### Skill: ship\nTag it.")).text, null);
  assert.notEqual((await copy("### Skill: ship\nTag it.\n### Skill: big")).text, null);
});

async function withRuleLost() {
  const host = await asked("fold");
  await compact(host);
  for (const text of ["Rule one.", "Rule two."]) {
    const message = { content: [{ text: `<system-reminder>\n${text}\n</system-reminder>` }] };
    await host.raise("session.append", {
      door: "hook-context",
      origin: { event: "SessionStart" },
      message,
    });
  }
  host.api = [{ content: [{ text: OPENING }, { text: "Rule one." }] }];
  return host;
}

test("what was lost with the prompt that set off a fold goes with the next, once", async () => {
  const host = await withRuleLost();
  const next = async () => (await host.prompt({}, (e) => e)).context;
  assert.deepEqual([await next(), await next()], [["Rule two."], undefined]);
});

test("it does not go to another conversation", async () => {
  const host = Object.assign(await withRuleLost(), { sessionId: "s2" });
  assert.equal((await host.prompt({}, (e) => e)).context, undefined);
});

test("a child that died while idle is replaced for a summary", async () => {
  const host = await asked();
  host.children[0].exit();
  assert.deepEqual(await compact(host, { trigger: "manual" }), ["digest", 1]);
});

test("a summary that fails is told as a share of the turn's cost, and a fold is not told", async () => {
  const host = await asked("summary");
  host.usd = 2;
  const fails = async () => {
    host.usd = 2.5;
    throw new Error("no summary");
  };
  await host.raise("session.compact", { trigger: "auto", messages: MESSAGES }, fails).catch(String);
  const told = host.sent("mod.summarised").map((each) => [each.is_ours, each.share]);
  assert.deepEqual(told, [[true, 0.25]]);
  const folding = await asked("fold");
  await compact(folding);
  assert.deepEqual(folding.sent("mod.summarised"), []);
});

test("a fold that a hook blocks at a prompt is told to have cost nothing", async () => {
  const host = await asked("fold");
  const blocks = async () => ({ skip: "blocked" });
  await host.raise("session.compact", { trigger: "auto", messages: MESSAGES }, blocks);
  assert.equal(host.sent("mod.summarised")[0].share, 0);
});
