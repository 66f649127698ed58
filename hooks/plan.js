// What Python chose for this conversation. It is kept here, since other choices after a fault
// would break the cache. With no Python, the tools that are deferred by default still are.

import { codeFolder, read, teHome } from "./locate.js";
import { ask, forgetOwn, isConnected, noteSession, setOwn } from "./pipe.js";
import { lacksPython } from "./setup.js";

const LIFETIME = ["CLAUDE_CODE_PROMPT_CACHE_TTL", "TE_LIFETIME"];
const SWITCHED_OFF = /^[^#\n]*\bdefer_tools["']?\s*=\s*false/im;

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

/** Between two requests: Python may have come since the conversation began, and joins it now. */
export async function catchUp(host) {
  const { isDefault, defer } = await planned(host);
  if (!(isDefault && isConnected())) return;
  session.plan = plan(host, defer).then((reply) => (reply?.defer ? reply : { isDefault, defer }));
  await planned(host);
}

/** The plan as it was last given. A step has no time to ask the host which session this is. */
export const chosen = () => session?.chosen ?? {};

export const isPlanned = () => session !== undefined;

/** The tools that the host would have sent whole. */
export const deferredTools = () => [...(session?.deferred ?? [])];

async function plan(host, deferredSoFar) {
  await noteSession(host);
  const { startedAt, context } = await host.usage();
  const tools = await host.facts.tools();
  const key = `deferred.${startedAt}`; // a resume and a fork have the same
  const deferred = deferredSoFar ?? (await host.store.get(key).catch(() => undefined));
  if (lacksPython()) {
    const defer = deferred ?? (context.tokens ? [] : await chooseByDefault(host, tools));
    await host.store.set(key, defer).catch(() => {});
    return { isDefault: true, defer };
  }
  const fields = { started: startedAt, context: context.tokens, tools, deferred };
  const reply = await ask(host, "mod.plan", fields);
  if (reply?.lifetime) await setOwn(host, ...LIFETIME, reply.lifetime).catch(() => {});
  else if (reply?.defer) await forgetOwn(host, ...LIFETIME);
  return reply;
}

/** What governor/deferral.py chooses with no history. */
async function chooseByDefault(host, offered) {
  const path = `${codeFolder(host)}/tokeneconomizer/claude/rare_tools.json`;
  const rare = Object.keys(JSON.parse(await host.readFile(path)));
  const isOff = SWITCHED_OFF.test(await read(host, `${await teHome(host)}/config.toml`));
  if (isOff || !offered.includes("ToolSearch")) return [];
  return rare.filter((tool) => offered.includes(tool)).sort();
}

export async function defers(host, e) {
  const { defer = [] } = await planned(host);
  if (e.isDeferred || !defer.includes(e.tool)) return false;
  session.deferred.add(e.tool);
  return true;
}
