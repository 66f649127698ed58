// A subagent's start: its tools, its model, and its wait for a sibling. governor/agents.py decides.

import { guarded } from "./governor.js";
import { ask } from "./pipe.js";
import { chosen, deferredTools } from "./plan.js";
import { canDefer, takeDeferred } from "./requests.js";

const starting = new Map(); // by id, until its first response. A fork is offered no tools
const leaders = new Map(); // by type and model, the latest agent that did not wait

export function noteOffer({ agentId, subagentType, tool }) {
  if (!starting.has(agentId)) starting.set(agentId, { type: subagentType, tools: [] });
  starting.get(agentId).tools.push(tool);
}

export const forgetAgent = (agentId) => starting.delete(agentId);

/** Its tools, once: for its first list of deferred ones. */
export function takeTools(agentId) {
  const agent = starting.get(agentId);
  if (!agent || agent.isListed || !canDefer()) return undefined;
  agent.isListed = true;
  return agent.tools;
}

export async function withModel(host, e) {
  if (e.model || e.fork || e.resume || e.provider.plugin !== "engine") return e;
  const reply = await ask(host, "mod.explore", { model: e.parentModel });
  return reply?.model ? { ...e, model: reply.model } : e;
}

export async function* step(host, e, next) {
  const agent = starting.get(e.agentId);
  if (!agent) return yield* next(e);
  starting.delete(e.agentId);
  const { ahead, own } = await takeTurn(host, `${agent.type} ${e.model}`);
  let response;
  try {
    response = yield* own ? releasing(next(e), own.reply.resolve) : next(e);
  } finally {
    own?.read.resolve(response?.usage?.cache_read_input_tokens);
  }
  if (!response.usage) return response;
  const began = guarded(host, async () =>
    ask(host, "mod.agent_began", {
      agent_id: e.agentId,
      model: e.model,
      inherited: deferredTools().filter((tool) => agent.tools.includes(tool)),
      deferred: takeDeferred(e.agentId),
      read: response.usage.cache_read_input_tokens,
      leader_read: await ahead?.read.promise,
    }),
  );
  if (!ahead) await began; // the reply to the one ahead may be far longer
  return response;
}

/** A request can read a cache only once the reply to the one that wrote it has begun. */
async function takeTurn(host, kind) {
  const [{ holdMs, warmMs }, ahead] = [chosen(), leaders.get(kind)];
  if (ahead && !ahead.reply.isSettled) {
    await Promise.race([ahead.reply.promise, new Promise((done) => host.after(holdMs, done))]);
    return { ahead };
  }
  if (!holdMs || Date.now() - ahead?.startedAt < warmMs) return {};
  const own = { startedAt: Date.now(), reply: toCome(), read: toCome() };
  leaders.set(kind, own);
  return { own };
}

function toCome() {
  const coming = { isSettled: false };
  coming.promise = new Promise((resolve) => {
    coming.resolve = (value) => {
      coming.isSettled = true;
      resolve(value);
    };
  });
  return coming;
}

async function* releasing(stream, release) {
  try {
    const first = await stream.next().finally(release);
    if (first.done) return first.value;
    yield first.value;
    return yield* stream;
  } finally {
    await stream.return?.();
  }
}
