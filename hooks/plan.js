// What Python chose for this conversation. It is kept here, since other choices after a fault
// would break the cache.

import { ask, forgetOwn, noteSession, setOwn } from "./pipe.js";

const LIFETIME = ["CLAUDE_CODE_PROMPT_CACHE_TTL", "TE_LIFETIME"];

let session;

/** /clear and /resume change the session, and raise no event of their own. */
export async function planned(host) {
  const id = await host.sessionId();
  if (session?.id !== id) session = { id, plan: plan(host), deferred: new Set() };
  const own = session;
  const reply = await own.plan;
  own.chosen = reply;
  if (host.esc?.aborted && !reply?.defer) session = undefined; // Python has kept its choice
  return reply ?? {};
}

/** The plan as it was last given. A step has no time to ask the host which session this is. */
export const chosen = () => session?.chosen ?? {};

export const isPlanned = () => session !== undefined;

/** The tools that the host would have sent whole. */
export const deferredTools = () => [...(session?.deferred ?? [])];

async function plan(host) {
  await noteSession(host);
  const { startedAt, context } = await host.usage();
  const tools = await host.facts.tools();
  const reply = await ask(host, "mod.plan", { started: startedAt, context: context.tokens, tools });
  if (reply?.lifetime) await setOwn(host, ...LIFETIME, reply.lifetime).catch(() => {});
  else if (reply?.defer) await forgetOwn(host, ...LIFETIME);
  return reply;
}

export async function defers(host, e) {
  const { defer = [] } = await planned(host);
  if (e.isDeferred || !defer.includes(e.tool)) return false;
  session.deferred.add(e.tool);
  return true;
}
