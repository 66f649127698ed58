// Tells the governor (tokeneconomizer/governor) what happens, and does what it answers.
//
// The host does the compacting. Its window is lowered just before it looks at the context's size.
// Putting it back never waits for Python, so at any other time the window is the host's own.

import { Fault } from "./child.js";
import { ask, isActive, noteFault, noteSession, setVariable } from "./pipe.js";

const WINDOW = "CLAUDE_CODE_AUTO_COMPACT_WINDOW";

let session; // kept here, since other tools after a fault would break the cache
let request = 0; // counts the main loop's requests
let hasRoom = false; // Python has said that this step will not be compacted
let isLowered = false;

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

/** /clear and /resume change the session, and raise no event of their own. */
async function planned(host) {
  const id = await host.sessionId();
  if (session?.id !== id) session = { id, plan: plan(host), deferred: new Set() };
  const reply = await session.plan;
  if (host.esc?.aborted && !reply?.defer) session = undefined; // Python has kept its choice
  return reply ?? {};
}

async function plan(host) {
  await noteSession(host);
  const { startedAt, context } = await host.usage();
  const tools = (await host.tools()).map((tool) => tool.name);
  return ask(host, "mod.plan", { started: startedAt, context: context.tokens, tools });
}

export async function defers(host, e) {
  const { defer = [] } = await planned(host);
  if (e.isDeferred || !defer.includes(e.tool)) return false;
  session.deferred.add(e.tool);
  return true;
}

export async function atPrompt(host, e) {
  const isMidTurn = e.turnId !== undefined;
  await planned(host);
  if (!isMidTurn) await restoreWindow(host);
  const { context, promptCache } = await host.usage();
  await tell(host, "mod.prompt", {
    origin: e.origin.kind,
    is_mid_turn: isMidTurn,
    context: context.tokens,
    cache_expires_at: promptCache?.expiresAt,
  });
}

export async function beforeRequest(host) {
  request += 1;
  hasRoom = false;
  if (await restoreWindow(host)) await ask(host, "mod.restored", {});
}

export async function afterResponse(host, e, { usage, toolUses }) {
  if (!usage) return;
  if (!session) await planned(host);
  const deferred = [...session.deferred];
  const fields = { model: e.model, usage, calls: toolUses.length, deferred };
  hasRoom = (await tell(host, "mod.response", fields))?.hasRoom === true;
}

/** Whether the governor counts this result, to lower the window after the step's last. */
export const awaitsResult = (e) => !e.agentId && !hasRoom;

/** Asks Python about an event after which it may want the window lowered. */
export async function tell(host, event, fields) {
  const reply = await ask(host, event, { ...fields, request });
  if (reply?.window) {
    isLowered = true;
    await setVariable(host, "TE_WINDOW", `${reply.window}`);
    await setVariable(host, WINDOW, `${reply.window}`);
  }
  return reply;
}

/** Returns whether it was lowered. */
export async function restoreWindow(host) {
  if (!isLowered) return false;
  await forgetWindow(host);
  return true;
}

/** Also at the start: TE_WINDOW tells a value that an outer `claude` set from the user's own. */
export async function forgetWindow(host) {
  const ours = await host.env.TE_WINDOW.get();
  if (ours && ours === (await host.env[WINDOW].get())) await setVariable(host, WINDOW, undefined);
  if (ours) await setVariable(host, "TE_WINDOW", undefined);
  isLowered = false;
}
