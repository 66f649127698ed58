// Carries out a compaction of the main conversation with the text that governor/folding.py writes.
//
// In a fold the host does all that it usually does, but its request for a summary is answered here.

import { conversation, isSummary, liveConversation, summaryIn } from "./conversation.js";
import { guarded, takeMethod, takeSpent, wasJustLowered } from "./governor.js";
import { ask, connect, isActive, isConnected, newId } from "./pipe.js";
import { textOf } from "./results.js";

const CALLED_OFF = { skip: "tokeneconomizer could not fold, and changed nothing. See `te doctor`" };

let isRecallOffered = false;
let isOfferDue = false; // a prompt was heard while there was no Python
let fold; // while one is under way: the mark in its request, and the answer to that
let row; // from a compaction's end until its row is written
// Until the next prompt: the latest compaction's session, the skills that its digest holds whole,
// and the texts that the host put behind it.
let latest;
let isOurs = false;

export async function offerRecallAgain(host) {
  await offerRecall(host, "mod.start", { started: (await host.usage()).startedAt });
}

export async function offerRecallLate(host) {
  if (isOfferDue) await offerRecall(host);
}

export async function offerRecall(host, event = "mod.offer", fields = {}) {
  isOfferDue = event === "mod.offer" && !isConnected();
  const { tool } = (await ask(host, event, fields)) ?? {};
  if (!tool || isRecallOffered) return;
  await host.registerTool(tool);
  isRecallOffered = true;
}

const recallTool = (host) => `mcp__${host.pluginName()}__recall`;

export async function recall(host, e, next) {
  if (e.tool !== recallTool(host)) return next(e);
  const { tool, tool_use_id, agentId, requestMeta, ...tool_input } = e;
  await connect(host);
  const reply = await ask(host, "mod.recall", { tool_use_id, tool_input, agent_id: agentId });
  return { result: reply?.text ?? "Recall failed. Read the file or run the command again." };
}

export async function compact(host, e, next) {
  if (!isActive()) return next(e);
  if (e.agentId || e.trigger === "precompute") {
    // The window belongs to the process, so it may have set off another loop's compaction too.
    return wasJustLowered() ? { skip: "the window was lowered for the main loop" } : next(e);
  }
  const lowered = await takeMethod(host);
  const method = e.trigger === "auto" ? lowered : undefined;
  isOurs = method !== undefined;
  try {
    return await compactMain(host, e, next, method);
  } finally {
    fold = undefined;
  }
}

/** For the hook's `.catch`: a fault must not turn the plugin's compaction into a summary. */
export const afterFault = (e, next) => (isOurs && !e.agentId ? CALLED_OFF : next(e));

async function compactMain(host, e, next, method) {
  await connect(host); // the child may have died since the last prompt
  const whole = conversation(e.messages, await host.messages({ as: "api" }));
  const told = { conversation: whole, recall_tool: recallTool(host) };
  const [session, place] = [await host.sessionId(), newId()];
  const draft = await ask(host, "mod.compacting", { ...told, method, summary_place: place });
  if (isOurs && !draft?.isReady) return CALLED_OFF;
  if (method === "fold") fold = { mark: `te-fold-${newId()}`, text: draft.text };
  const result = await booked(host, () => next(fold ? { ...e, instructions: fold.mark } : e));
  if (!result.messages) return result; // a PreCompact hook has blocked it

  // From here on the host installs the result, whatever this hook returns.
  const [before, after] = [e, result].map((each) => new Set(each.messages.map((m) => m.handle)));
  const summary = result.messages.find((message) => !before.has(message.handle)).text;
  const kept = e.messages.flatMap((message, at) => (after.has(message.handle) ? [at] : []));
  const fields = { ...told, conversation: { ...whole, kept }, paid: !!result.usage?.output_tokens };
  if (!fold?.isAnswered) fields.summary = summary;
  const fallback = draft?.text?.replace(place, () => summary.replaceAll("<", "&lt;"));
  const made = await ask(host, "mod.compacted", fields);
  row = { summary, fields, made, fallback };
  latest = { session, skills: made?.skills ?? [], texts: [] };
  return result;
}

/**
 * Does the host's part of a compaction, and tells Python what its request used. Of one that failed
 * the host gives no usage, so its cost is told as a share of what the turn had cost until then.
 */
async function booked(host, work) {
  const before = await takeSpent(host).catch(() => ({}));
  let result;
  try {
    result = await work();
    return result;
  } finally {
    await guarded(host, async () => {
      if (fold?.isAnswered || host.esc?.aborted) return;
      const { usd } = await takeSpent(host);
      const share = usd && usd / before.usd; // at a prompt the turn has cost nothing yet
      const told = { since: before.since, at: before.until, share };
      await ask(host, "mod.summarised", { ...told, usage: result?.usage, is_ours: isOurs });
    });
  }
}

/** A request with the mark of a fold that is under way is answered or denied, and never sent. */
export function answerRequest(e, next) {
  if (!fold || !e.init.body.includes(fold.mark)) return next(e);
  const { model, stream } = JSON.parse(e.init.body);
  if (!/\/v1\/messages(\?|$)/.test(e.url)) return { deny: "a fold cannot answer this provider" };
  fold.isAnswered = true;
  const text = `<summary>${fold.text.replaceAll("</summary>", "<\\/summary>")}</summary>`;
  return { value: response(model, stream, text) };
}

export const afterRequestFault = (e, next) => (fold ? { deny: "the fold failed" } : next(e));

function response(model, isStreamed, text) {
  const usage = { input_tokens: 0, output_tokens: 0 };
  const message = { id: `msg_${newId()}`, type: "message", role: "assistant", model, usage };
  const sent = (type, text) => ({ status: 200, ok: true, headers: { "content-type": type }, text });
  if (!isStreamed) {
    const whole = { ...message, content: [{ type: "text", text }], stop_reason: "end_turn" };
    return sent("application/json", JSON.stringify(whole));
  }
  const events = [
    { type: "message_start", message: { ...message, content: [] } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage },
    { type: "message_stop" },
  ];
  const lines = events.map((each) => `event: ${each.type}\ndata: ${JSON.stringify(each)}\n\n`);
  return sent("text/event-stream", lines.join(""));
}

/** The host tidies and frames a summary, so its row is given the exact text. */
export async function withDigest(host, e) {
  const sent = textOf(e.message.content);
  if (e.agentId || e.message.type !== "user" || !isSummary(sent)) return e;
  const own = row && sent.includes(row.summary) ? row : undefined;
  row = undefined;
  const made = own?.made ?? (await guarded(host, () => askAgain(host, own?.fields, sent)));
  const text = made?.text ?? own?.fallback;
  return text ? { ...e, message: { ...e.message, content: [{ type: "text", text }] } } : e;
}

/**
 * After Esc or a fault, Python has not answered for these `fields`. A summary from the menu of
 * /rewind has none, since it raises no `session.compact`, but the old rows are still there.
 */
async function askAgain(host, fields, summary) {
  await connect(host);
  if (fields) return ask(host, "mod.compacted", fields);
  const conversation = await liveConversation(host);
  if (conversation.rows.some((each) => each.text === summary)) return undefined; // an earlier one
  return ask(host, "mod.compacted", { conversation, recall_tool: recallTool(host), summary });
}

/** Whether the host's copy of the skills in use only repeats the digest. */
export function repeatsSkills(e) {
  const names = [...e.text.matchAll(/^### Skill: (.*)$/gm)].map((match) => match[1]);
  return !e.agentId && names.length > 0 && names.every((name) => latest?.skills.includes(name));
}

export function noteRestored(e) {
  const text = textOf(e.message.content).replace(/<\/?system-reminder>/g, "");
  if (!e.agentId && text.trim()) latest?.texts.push(text.trim());
  return e;
}

/** Esc or /rewind on the prompt that set off a compaction drops all that was attached to it. */
export async function lostWithPrompt(host) {
  const { session, texts = [] } = latest ?? {};
  latest = undefined;
  if (!texts.length || session !== (await host.sessionId())) return [];
  const api = await host.messages({ as: "api" });
  const blocks = api.flatMap((message) => message.content);
  const live = blocks.map((block) => block.text ?? textOf(block.content ?? "")).join("\n");
  return summaryIn(api) ? texts.filter((each) => !live.includes(each)) : [];
}
