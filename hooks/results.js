// Tool results, after every other hook has had them. output/results/mod_result.py decides.

import { guarded, tell } from "./governor.js";
import { ask, isConnected, setVariable } from "./pipe.js";

const READ_LIMIT = "BASH_MAX_OUTPUT_LENGTH";
const MOST_CALLS = 200; // a call that a script makes is never appended, and must not pile up

const calls = new Map(); // by id, from a call's end until its result is appended
let raisingCommands = 0;
let hasLaterMod = false;

/** A mod that loads after this one also sees a result after it, and may be redacting it there. */
export function noteMod(e) {
  const appends = e.uses.events.some((name) => /^(session\.(append|\*)|\*|!.*)$/.test(name));
  const isOurs = /^tokeneconomizer(-mod)?$/.test(e.name); // a second install does nothing
  hasLaterMod ||= appends && !isOurs;
}

export async function callShell(host, e, next) {
  const readLimit = await guarded(host, () => wantedLimit(host, e.command));
  if (!readLimit) return callTool(e, next);
  raisingCommands += 1;
  const isRaised = await setVariable(host, READ_LIMIT, readLimit).then(
    () => true,
    () => false,
  );
  try {
    return await callTool(e, next, isRaised);
  } finally {
    if (--raisingCommands === 0) await setVariable(host, READ_LIMIT, undefined).catch(() => {});
  }
}

async function wantedLimit(host, command) {
  const chosen = [host.setting("bashOutputMaxChars"), host.env[READ_LIMIT].get()];
  const [limit_setting, limit_variable] = await Promise.all(chosen);
  return (await ask(host, "mod.command", { command, limit_setting, limit_variable }))?.readLimit;
}

/** Runs the call, and keeps what only this event shows of it. */
export async function callTool(e, next, isRaised = false) {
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

async function shortened(host, e, block) {
  if (block.type !== "tool_result") return block;
  const call = e.origin.kind === "tool" ? calls.get(block.tool_use_id) : undefined;
  calls.delete(block.tool_use_id); // so one that passes again after a compaction is left alone
  const text = call ? textOf(block.content) : "";
  const fields = {
    agent_id: e.agentId,
    tool_use_id: block.tool_use_id,
    tool_name: call?.tool,
    tool_input: call?.input,
    length: text.length,
    is_error: block.is_error,
    is_limit_raised: call?.isRaised,
    is_as_answered: call?.isOutermost && text === call.answer.text,
    has_later_mod: hasLaterMod,
  };
  const facts = { content: () => block.content, tool_response: () => call.answer.result };
  const reply = await tell(host, "mod.result", fields, { facts });
  return reply?.content ? { ...block, content: reply.content } : block;
}

function textOf(content) {
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : `${content}`;
}
