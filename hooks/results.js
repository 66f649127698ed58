// Tool results, after every other hook has had them. output/results/mod_result.py decides.

import { modelOf } from "./cache.js";
import { guarded } from "./governor.js";
import { ask, greeting, isConnected, setVariable } from "./pipe.js";
import { chosen } from "./plan.js";

const READ_LIMIT = "BASH_MAX_OUTPUT_LENGTH";
const MOST_CALLS = 200; // a call that a script makes is never appended, and must not pile up
// These run no command themselves. Any other tool may, as a skill does, unseen by the mod.
const RUNS_NONE = /^(Agent|Task|Workflow|Read|Edit|Write|Glob|Grep|mcp__.*)$/;

const calls = new Map(); // by id, from a call's end until its batch's
let wanted; // what Python wants of the read limit in this turn
let isLimitRaised = false;
let raisingCommands = 0;
let usualCalls = 0; // under way with the host's own limit
let hasLaterMod = false;

/** A mod that loads after this one also sees a result after it, and may be redacting it there. */
export function noteMod(e) {
  const appends = e.uses.events.some((name) => /^(session\.(append|\*)|\*|!.*)$/.test(name));
  const isOurs = /^tokeneconomizer(-mod)?$/.test(e.name); // a second install does nothing
  hasLaterMod ||= appends && !isOurs;
}

export async function callTool(host, e, next) {
  if (["Bash", "PowerShell"].includes(e.tool)) return callShell(host, e, next);
  if (!RUNS_NONE.test(e.tool)) return withUsualLimit(host, () => next(e));
  await restoreLimit(host);
  return e.tool.startsWith("mcp__") ? remembered(e, next) : next(e);
}

/** The limit stays raised from one command to the next, since each change slows a step. */
async function callShell(host, e, next) {
  if (!isConnected()) await forgetLimit(host);
  else wanted ??= guarded(host, () => wantedLimit(host));
  const { readLimit, unless } = (await wanted) ?? {};
  if (!readLimit || usualCalls || new RegExp(unless).test(e.command)) {
    return withUsualLimit(host, () => remembered(e, next));
  }
  raisingCommands += 1;
  try {
    if (!isLimitRaised) await guarded(host, () => raiseLimit(host, readLimit));
    return await remembered(e, next, true);
  } finally {
    raisingCommands -= 1;
    // While an agent works in the background, the user can run a command with `!`.
    if (e.agentId) await restoreLimit(host);
  }
}

/** The limit belongs to the process, so the commands that run beside this call lose theirs. */
async function withUsualLimit(host, run) {
  usualCalls += 1;
  try {
    await restoreLimit(host);
    return await run();
  } finally {
    usualCalls -= 1;
  }
}

/** At a turn's end. The next command asks Python again. */
export function forgetLimit(host) {
  wanted = undefined;
  return restoreLimit(host);
}

async function wantedLimit(host) {
  const setting = await host.setting("bashOutputMaxChars");
  return ask(host, "mod.read_limit", { setting, variable: await host.env[READ_LIMIT].get() });
}

async function raiseLimit(host, value) {
  isLimitRaised = true; // at once, for a call that starts while the host is still setting it
  await setVariable(host, READ_LIMIT, value);
}

async function restoreLimit(host) {
  if (!isLimitRaised || (raisingCommands && !usualCalls)) return;
  isLimitRaised = false;
  await setVariable(host, READ_LIMIT, undefined).catch(() => {});
}

/** Runs the call, and keeps what only this event shows of it. */
async function remembered(e, next, isRaised = false) {
  const { tool, tool_use_id, agentId, requestMeta, ...input } = e;
  const answer = await next(e);
  if (!isConnected()) return answer; // the command hooks have had it
  const isOutermost = next.trace[0]?.index === 1; // else a mod above has yet to see the answer
  if (calls.size >= MOST_CALLS) calls.delete(calls.keys().next().value);
  calls.set(tool_use_id, { tool, input, answer, isRaised, isOutermost });
  return answer;
}

/** The event, with its results as they are to be sent. */
export async function shorten(host, e) {
  const results = e.message.content.map((block) => shortened(host, e, block));
  const content = await Promise.all(results);
  const isSame = content.every((block, at) => block === e.message.content[at]);
  return isSame ? e : { ...e, message: { ...e.message, content } };
}

/** By id, what these calls answered, of which PostToolBatch itself has only the text. */
export function takeAnswers(batch) {
  const answers = {};
  for (const { tool_use_id, tool_name } of batch) {
    const { answer = {}, isAppended } = calls.get(tool_use_id) ?? {};
    const { isError, text, result } = answer;
    if (isAppended) calls.delete(tool_use_id);
    if (tool_name !== "Bash" || text === undefined) continue;
    answers[tool_use_id] = isError ? { error: text } : { tool_response: result };
  }
  return answers;
}

async function shortened(host, e, block) {
  if (block.type !== "tool_result") return block;
  if (e.origin.tool === "Read" && chosen().thins) return thinned(host, e, block);
  let call = e.origin.kind === "tool" ? calls.get(block.tool_use_id) : undefined;
  if (call?.isAppended) call = undefined; // it passes again after a compaction
  if (call) call.isAppended = true;
  const text = call ? textOf(block.content) : "";
  // Asking takes time, so Python says beforehand which results it has no use for.
  if (!call || text.length < greeting().leastChars) return block;
  const fields = {
    agent_id: e.agentId,
    tool_use_id: block.tool_use_id,
    tool_name: call.tool,
    tool_input: call.input,
    tool_response: call.answer.result,
    content: block.content,
    is_error: block.is_error,
    is_limit_raised: call.isRaised,
    is_as_answered: call.isOutermost && text === call.answer.text,
    has_later_mod: hasLaterMod,
  };
  const reply = await ask(host, "mod.result", fields);
  return reply?.content ? { ...block, content: reply.content } : block;
}

async function thinned(host, e, block) {
  if (block.is_error || typeof block.content !== "string") return block;
  const fields = { agent_id: e.agentId, model: modelOf(e.agentId), text: block.content };
  const reply = await ask(host, "mod.read", fields);
  return reply?.text ? { ...block, content: reply.text } : block;
}

export function textOf(content) {
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : `${content}`;
}
