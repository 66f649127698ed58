// Tool results, after every other hook has had them. hook/handlers/mod_result.py decides.

import { ask, isActive, recordFault } from "./bridge.js";

const MIN_CHARS = 250; // as in tokeneconomizer/compress/gate.py: a shorter result starts no process
const MOST_CALLS = 200; // a call that a script makes is never appended, and must not pile up

const calls = new Map(); // by id, from a call's end until its result is appended
let readLimit; // what Python wants BASH_MAX_OUTPUT_LENGTH to be, asked for once
let runningCommands = 0;
let hasLaterMod = false;

/** A mod that loads after this one also sees a result after it, and may be redacting it there. */
export function noteMod(e) {
  const appends = e.uses.events.some((name) => /^(session\.(append|\*)|\*|!.*)$/.test(name));
  const isOurs = /^tokeneconomizer(-mod)?$/.test(e.name); // a second install does nothing
  hasLaterMod ||= appends && !isOurs;
}

export async function callShell(host, e, next) {
  if (!isActive()) return next(e);
  // A download is left at the usual limit, past which the host saves its very bytes.
  const raised = !/\b(curl|wget)\b/.test(e.command) && (await raiseReadLimit(host));
  try {
    return await remembered(e, next, raised);
  } finally {
    if (raised && --runningCommands === 0) await host.env.BASH_MAX_OUTPUT_LENGTH.set(undefined);
  }
}

export async function callMcpTool(e, next) {
  const mayFetch = isActive() && /"url":|"https?:/.test(JSON.stringify(e));
  return mayFetch ? remembered(e, next, false) : next(e);
}

/** The event, with its results as they are to be sent. */
export async function shorten(host, e) {
  let content = e.message.content;
  try {
    content = await Promise.all(content.map((block) => shortened(host, block)));
  } catch {
    await recordFault(host, "ModResult", "mod_failed");
  }
  const isSame = content.every((block, at) => block === e.message.content[at]);
  return isSame ? e : { ...e, message: { ...e.message, content } };
}

/** Has the host read on to the true end of an output, unless the user has set a limit. */
async function raiseReadLimit(host) {
  readLimit ??= ask(host, "ModReadLimit", {});
  const { value } = await readLimit;
  if (!value || (await host.settings()).bashOutputMaxChars) return false;
  if (((await host.env.BASH_MAX_OUTPUT_LENGTH.get()) ?? value) !== value) return false;
  runningCommands += 1;
  await host.env.BASH_MAX_OUTPUT_LENGTH.set(value);
  return true;
}

async function remembered(e, next, raised) {
  const { tool, tool_use_id, agentId, requestMeta, ...input } = e;
  const answer = await next(e);
  const isOutermost = next.trace[0]?.index === 1; // else a mod above has yet to see the answer
  if (calls.size >= MOST_CALLS) calls.delete(calls.keys().next().value);
  calls.set(tool_use_id, { tool, input, agentId, answer, raised, isOutermost });
  return answer;
}

async function shortened(host, block) {
  const call = calls.get(block.tool_use_id);
  calls.delete(block.tool_use_id); // so one that passes again after a compaction is left alone
  const text = call ? textOf(block.content) : "";
  if (text.length < MIN_CHARS) return block;
  const isFinal = call.isOutermost && text === call.answer.text && !(await hasManagedHooks(host));
  const { content } = await ask(host, "ModResult", {
    agent_id: call.agentId,
    tool_name: call.tool,
    tool_use_id: block.tool_use_id,
    tool_input: call.input,
    tool_response: call.answer.result,
    content: block.content,
    is_error: block.is_error,
    is_limit_raised: call.raised,
    is_response_final: isFinal,
    has_later_mod: hasLaterMod,
    is_read_refused: await isReadRefused(host),
  });
  return content ? { ...block, content } : block;
}

function textOf(content) {
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : `${content}`;
}

/** An organisation's hooks run after `tool.call`, and leave no trace in it. */
async function hasManagedHooks(host) {
  const policy = await host.settings({ source: "policy" });
  return Object.keys(policy).some((key) => /hooks|plugins/i.test(key));
}

/** Whether the model would be refused a saved original, or would have to ask for it. */
async function isReadRefused(host) {
  const { transcriptPath } = await host.sessionInfo();
  const file_path = transcriptPath.replace(/\.jsonl$/, "/tool-results/te-000000.txt");
  const verdict = await host.checkTool({ tool: "Read", input: { file_path } }).catch(() => ({}));
  return ["ask", "deny"].includes(verdict.decision);
}
