// The host's listings, and a skill's text. The governor's handlers decide what is sent.

import { takeTools } from "./agents.js";
import { ask } from "./pipe.js";
import { planned } from "./plan.js";
import { textOf } from "./results.js";

const DEFERRED = /^The following deferred tools are now available[^\n]*:$/m;

const deferredLines = new Set(); // of every list of deferred tools so far

export async function withListing(host, e) {
  const { shortens, defer = [] } = await planned(host);
  const fields = { agent_id: e.agentId, text: e.text };
  let reply;
  if (e.type === "deferred_tools_delta") {
    for (const line of e.text.split("\n")) deferredLines.add(line);
    const tools = takeTools(e.agentId);
    if (tools) reply = await ask(host, "mod.agent_tools", { ...fields, offered: tools });
    if (!e.agentId) reply = await withDeferred(host, e.text, defer);
  } else if (shortens && e.type === "skill_listing") {
    reply = await ask(host, "mod.skills", fields);
  } else if (shortens) {
    reply = await ask(host, "mod.servers", { ...fields, deferred: [...deferredLines] });
  }
  return reply?.text ? { ...e, text: reply.text } : e;
}

/** The host lists its deferred tools for the first request before it asks the mod about them. */
async function withDeferred(host, listing, defer) {
  // After a resume the host asks again about its later lists, which must stay as they were.
  if (await host.facts.context()) return undefined;
  const missing = defer.filter((tool) => !listing.split("\n").includes(tool));
  return { text: listing.replace(DEFERRED, (heading) => [heading, ...missing].join("\n")) };
}

/** The text that a call of Skill adds to its loop. */
export async function withPointer(host, e) {
  const { content } = e.message;
  if (!content.every(({ type }) => type === "text")) return e;
  const text = textOf(content);
  const api = await host.messages({ as: "api", agentId: e.agentId });
  if (!Array.isArray(api)) return e; // the host does not show a workflow's agents
  const [own, others] = ["assistant", "user"].map((r) => api.filter(({ role }) => role === r));
  const opening = text.slice(0, 20);
  const earlier = blocksIn(others).flatMap((b) => (b.text?.startsWith(opening) ? [b.text] : []));
  if (!earlier.length) return e;
  const fields = { text, earlier, calls: skillCalls(own), latest: skillCalls(own.slice(-1)) };
  const reply = await ask(host, "mod.skill", { agent_id: e.agentId, ...fields });
  if (!reply?.text) return e;
  return { ...e, message: { ...e.message, content: [{ type: "text", text: reply.text }] } };
}

const blocksIn = (messages) => messages.flatMap(({ content }) => content);

const skillCalls = (messages) =>
  blocksIn(messages).flatMap(({ name, input }) => (name === "Skill" ? [input] : []));
