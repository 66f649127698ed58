// Tells the governor (tokeneconomizer/governor) what happens, and does what it answers.
//
// The host does the compacting. Its window is lowered just before it looks at the context's size.
// Putting it back never waits for Python, so at any other time the window is the host's own.
// It is lowered only inside a `classic` event: a policy that hides those also hides a compaction.

import { expiry } from "./cache.js";
import { Fault } from "./child.js";
import { ask, forgetOwn, isActive, noteFault, setOwn } from "./pipe.js";
import { catchUp, deferredTools, isPlanned, planned } from "./plan.js";

const WINDOW = ["CLAUDE_CODE_AUTO_COMPACT_WINDOW", "TE_WINDOW"];
const TOKENS = ["input", "cache_read_input", "cache_creation_input", "output"].map(
  (n) => `${n}_tokens`,
);
const LATE_MS = 2000; // an agent that saw the lowered window has begun its compaction by then

let origin; // of the prompt that is about to start a turn, until its UserPromptSubmit is heard
let isUnheard = false; // a turn has started without it, as under a policy
let latest; // of this turn's responses: its model and size, and the ceiling that Python named
let isOverCeiling = false;
let method; // while the window is lowered: "fold" or "summary"
let wasLowered = false; // since the last response
let restoredAt = 0;
let spent; // the host's estimate of the session's cost, as of the last prompt or compaction

/** Runs one of the functions below. After a fault the host goes on as if there were no mod. */
export async function guarded(host, work) {
  if (!isActive()) return undefined;
  try {
    return await work();
  } catch (error) {
    await restoreWindow(host).catch(() => {});
    await noteFault(host, "mod", error instanceof Fault ? error.message : "mod_failed");
    return undefined;
  }
}

export async function atSubmit(host, e) {
  if (e.turnId !== undefined) return;
  await catchUp(host);
  await restoreWindow(host);
  [origin, latest] = [e.origin.kind, undefined];
}

/** Nothing is asked for a prompt that joins a turn that is under way. */
export async function atPrompt(host) {
  if (origin === undefined) return;
  const fields = { origin };
  origin = undefined;
  const [{ context, promptCache, cost }, now] = await Promise.all([host.usage(), host.now()]);
  spent = { usd: cost?.usd, at: Date.now() / 1000 };
  Object.assign(fields, { context: context.tokens, cache_expires_at: expiry(promptCache), now });
  await tell(host, "mod.prompt", fields);
}

/** What the host's estimate of the cost has risen by, since the last prompt or call of this. */
export async function takeSpent(host) {
  const earlier = spent;
  spent = { usd: (await host.usage()).cost?.usd, at: Date.now() / 1000 };
  return { usd: spent.usd - earlier?.usd, since: earlier?.at, until: spent.at };
}

/** For a prompt that starts no turn. */
export async function forgetPrompt(host) {
  await restoreWindow(host);
  [origin, wasLowered] = [undefined, false];
}

export async function beforeRequest(host) {
  isUnheard ||= origin !== undefined;
  origin = undefined;
  await restoreWindow(host);
}

export async function afterResponse(host, e, { usage, toolUses }) {
  if (!usage) return;
  if (!isPlanned()) await planned(host);
  const size = TOKENS.reduce((sum, name) => sum + (usage[name] ?? 0), 0);
  const isUsual = e.model === latest?.model && latest.size <= size && size < latest.ceiling;
  latest = { ...latest, model: e.model, size };
  isOverCeiling = false;
  // Asking takes time, and a turn that only grows on below the ceiling changes no decision.
  if (isUsual && toolUses.length && !wasLowered) return;
  const fields = { model: e.model, usage, deferred: deferredTools() };
  Object.assign(fields, { was_lowered: wasLowered, is_unheard: isUnheard });
  [wasLowered, isUnheard] = [false, false];
  const reply = await ask(host, "mod.response", fields);
  latest = { model: e.model, size, ceiling: reply?.ceiling };
  isOverCeiling = reply?.isOverCeiling === true;
}

export async function afterTools(host, e) {
  if (isOverCeiling && !e.agent_id) await tell(host, "mod.tools_done", {});
}

/** Asks Python about an event after which it may want the window lowered. */
async function tell(host, event, fields) {
  const reply = await ask(host, event, fields);
  if (reply?.window) {
    [method, wasLowered] = [reply.method, true];
    await setOwn(host, ...WINDOW, `${reply.window}`);
  }
}

/** As the main loop's compaction begins: how Python wants it done, if it asked for it. */
export async function takeMethod(host) {
  const wanted = method;
  await restoreWindow(host).catch(() => {});
  return wanted;
}

export const wasJustLowered = () => method !== undefined || Date.now() - restoredAt < LATE_MS;

export async function restoreWindow(host) {
  if (method === undefined) return;
  await forgetWindow(host);
  restoredAt = Date.now();
}

/** Also at the start, for a value that an outer `claude` set. */
export async function forgetWindow(host) {
  await forgetOwn(host, ...WINDOW);
  method = undefined;
}
