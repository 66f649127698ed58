// Keeps the time of each loop's cache, and pings it when governor/warming.py says so.

import { guarded } from "./governor.js";
import { ask, connect, newId } from "./pipe.js";
import { chosen } from "./plan.js";
import { asPing } from "./requests.js";

const MAIN = "";
const SECONDS = { "5m": 300, "1h": 3600 };

let idleHost; // Esc has no hold on it, unlike on that of a turn's events
const loops = new Map(); // by agent id, the latest request and what has happened since

export function keepTimeWith(host) {
  idleHost = host;
}

/** The lifetime runs from here. The step does not wait for the host's answers. */
export function noteRequest(e) {
  const id = e.agentId ?? MAIN;
  const before = loops.get(id);
  const loop = { id, model: e.model, effort: e.effort, isInTurn: true, pings: 0 };
  loop.readAt = idleHost?.now().catch(() => undefined);
  if (id === MAIN) {
    const isSame = e.index > 0 && before?.model === e.model;
    loop.chosenModel = isSame ? before.chosenModel : idleHost?.facts.model().catch(() => undefined);
  }
  forgetCache(id);
  loops.set(id, loop);
  return loop;
}

export async function noteResponse(loop, { usage, answer, toolUses, serverToolUses }) {
  loop.readAt = await loop.readAt;
  if (!usage || loop.readAt === undefined) return;
  loop.cached = usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
  loop.plain = usage.input_tokens;
  loop.isSummed = serverToolUses !== undefined; // its usage counts the context more than once
  loop.wroteForAnHour = usage.ephemeral_1h_input_tokens > 0;
  // See repeatLastRequest in requests.js.
  loop.tail = toolUses.length && !answer ? usage.cache_creation_input_tokens : 0;
  if (loop.cached) setTimer(loop);
}

export function noteTurnEnd(e) {
  const loop = loops.get(e.agentId ?? MAIN);
  if (!loop) return;
  loop.isInTurn = false;
  // For a ping the host would now repeat the last turn that was finished, which may have lapsed.
  loop.isInterrupted = e.isAborted;
}

export const modelOf = (agentId) => loops.get(agentId ?? MAIN)?.model;

/** After a compaction no request will read what is cached. */
export function forgetCache(id = MAIN) {
  loops.get(id)?.timer?.cancel();
  loops.delete(id);
}

export function forgetCaches() {
  for (const id of [...loops.keys()]) forgetCache(id);
}

/** The main loop's, with the pings, which the host's own `promptCache` does not know of. */
export function expiry(promptCache) {
  const loop = loops.get(MAIN);
  if (!(loop?.cached && promptCache)) return promptCache?.expiresAt;
  return loop.readAt + SECONDS[lifetime(loop, promptCache)] * 1000;
}

function lifetime(loop, promptCache) {
  return loop.wroteForAnHour || (loop.id === MAIN && promptCache?.ttl === "1h") ? "1h" : "5m";
}

const isLatest = (loop) => loops.get(loop.id) === loop;

/** Nothing waits for this. */
function setTimer(loop) {
  const host = idleHost;
  const onTime = async () => {
    if (await ping(host, loop)) setTimer(loop);
    else if (loop.id !== MAIN && !loop.isInTurn && isLatest(loop)) loops.delete(loop.id);
  };
  guarded(host, async () => {
    const wait = loop.readAt + chosen().pingSeconds * 1000 - (await host.now());
    if (Number.isNaN(wait) || !isLatest(loop)) return;
    loop.timer = host.after(Math.max(wait, 0), () => guarded(host, onTime));
  });
}

/** Whether a ping has renewed the cache. */
async function ping(host, loop) {
  if (loop.isInterrupted) return false;
  await connect(host); // the child may have died since the last prompt
  const [{ context, promptCache, rateLimits }, now] = await Promise.all([host.usage(), host.now()]);
  const about = {
    agent_id: loop.id || undefined,
    model: loop.model,
    context: (loop.id === MAIN && context.tokens) || loop.cached,
    now,
  };
  const due = await ask(host, "mod.ping_due", {
    ...about,
    read_at: loop.readAt,
    lifetime: lifetime(loop, promptCache),
    pings: loop.pings,
    is_busy: await isBusy(host, loop),
    tail: loop.isInTurn ? loop.tail : 0,
    has_moved_on: loop.id === MAIN && (await hasMovedOn(host, loop, context.tokens)),
    windows: rateLimits,
  });
  if (!due?.timeoutMs || !isLatest(loop)) return false;
  const request = { from: loop.id ? { agentId: loop.id } : {}, timeoutMs: due.timeoutMs };
  if (typeof loop.effort === "string") request.effort = loop.effort; // which is part of the cache
  const { usage, reason, error } = await asPing(`te-ping-${newId()}`, (prompt) =>
    host.complete({ ...request, prompt, maxTokens: 1 }).catch(() => ({ reason: "refused" })),
  );
  const booked = await ask(host, "mod.pinged", {
    ...about,
    plain: loop.plain,
    usage,
    reason,
    error,
  });
  if (!booked?.isWarm) return false;
  Object.assign(loop, { readAt: now, pings: loop.pings + 1 });
  return true;
}

/** After /model or /rewind, a ping would write what the last request did not have. */
async function hasMovedOn(host, loop, context = 0) {
  const isRewound = !loop.isSummed && context < loop.cached;
  return isRewound || (await loop.chosenModel) !== (await host.facts.model());
}

/** Whether something other than the user will bring the next request. */
async function isBusy(host, loop) {
  if (loop.isInTurn) return true;
  // An agent in the background makes it busy. A command there, such as a server, does not.
  if (loop.id === MAIN) return (await host.status()) === "busy";
  return (await host.agents()).some(({ id, status }) => id === loop.id && status === "waiting");
}
