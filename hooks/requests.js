// The two changes to a request that the host offers no other way to make.

import { guarded } from "./governor.js";
import { noteFault } from "./pipe.js";

// governor/agents.py writes this line into a subagent's list of deferred tools. The request is
// changed by that line alone, so a fork, a ping and a resume of that agent all keep its cache.
const NAMED = /^In a subagent these load the same way: ([\w, ]+)\.$/m;

const pings = new Set(); // the prompts of those under way
const deferred = new Map(); // by agent, the bytes of each schema that its request deferred
let isRefused = false;

export async function asPing(prompt, send) {
  pings.add(prompt);
  try {
    return await send(prompt);
  } finally {
    pings.delete(prompt);
  }
}

export const canDefer = () => !isRefused;

export function takeDeferred(agentId) {
  const sizes = deferred.get(agentId);
  deferred.delete(agentId);
  return sizes;
}

export async function changeRequest(host, e, next) {
  // Another provider's request may be signed.
  const mayChange = !isRefused && /\/v1\/messages(\?|$)/.test(e.url);
  const { body, sizes } = (mayChange && (await guarded(host, () => changed(e.init.body)))) || {};
  if (!body) return next(e);
  const answer = await next({ ...e, init: { ...e.init, body } });
  if (answer.value?.status !== 400) {
    const agentId = e.init.headers["x-claude-code-agent-id"];
    if (sizes && agentId) deferred.set(agentId, sizes);
    return answer;
  }
  const unchanged = await next(e);
  isRefused = unchanged.value?.ok === true;
  if (isRefused) await noteFault(host, "mod", "changed_request_refused");
  return unchanged;
}

function changed(text) {
  const body = JSON.parse(text);
  const [sizes, isRepeated] = [deferTools(body), repeatLastRequest(body)];
  return sizes || isRepeated ? { body: JSON.stringify(body), sizes } : undefined;
}

const blocksOf = ({ content }) =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;

/** `tool.describe` would defer them for the main loop too. */
function deferTools(body) {
  const { tools = [], messages } = body;
  const firstReply = messages.findIndex(({ role }) => role === "assistant");
  const fromHost = messages
    .slice(0, firstReply < 0 ? undefined : firstReply)
    .flatMap((each) =>
      blocksOf(each).filter(
        ({ text }) => each.role === "system" || text?.startsWith("<system-reminder>"),
      ),
    );
  const names = fromHost.flatMap(({ text }) => text?.match(NAMED)?.[1].split(", ") ?? []);
  const sizes = {};
  for (const tool of tools.some(({ name }) => name === "ToolSearch") ? tools : []) {
    if (!names.includes(tool.name) || tool.defer_loading || tool.cache_control) continue;
    sizes[tool.name] = JSON.stringify(tool).length;
    tool.defer_loading = true;
  }
  if (!Object.keys(sizes).length) return undefined;
  // As the host does, send a deferred schema only once ToolSearch has referred to it.
  const results = messages.flatMap(blocksOf).flatMap(({ content }) => content ?? []);
  const loaded = results.map(({ tool_name }) => tool_name);
  body.tools = tools.filter(({ name }) => !(name in sizes) || loaded.includes(name));
  return sizes;
}

/**
 * While a reply that has only calls waits for their results, the host joins a ping's prompt to
 * the last message, which then misses the cache. This makes it the last request again.
 */
function repeatLastRequest({ system, messages }) {
  const blocks = messages.findLast(({ role }) => role === "user")?.content;
  if (!(Array.isArray(blocks) && blocks.length > 1 && pings.has(blocks.at(-1).text))) return false;
  const marked = [...system, ...messages.flatMap(blocksOf)].findLast((b) => b.cache_control);
  if (!marked) return false;
  const { cache_control } = marked;
  blocks.pop();
  if (blocks.at(-1).text) blocks.at(-1).text = blocks.at(-1).text.replace(/\n$/, "");
  for (const block of messages.flatMap(blocksOf)) delete block.cache_control;
  const last = messages.findLast(({ content }) => content.length);
  last.content = blocksOf(last);
  last.content.at(-1).cache_control = cache_control;
  return true;
}
