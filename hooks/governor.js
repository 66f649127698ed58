// The governor's glue. Python decides what to defer and when to compact; this passes on what the
// host knows, and compares the context with the sizes that Python asked to hear of.
//
// The host does the compacting. Its window is lowered just before it looks at the context's size,
// and put back before the next request, so at any other time it is the host's own.

import { ask, isActive, recordFault } from "./bridge.js";

const TYPED_BY = ["composer", "bridge", "sdk"];
const AT_WORK = ["pending", "running", "waiting"];

let session; // see `current`
let lowered = false;

async function current(host) {
  const id = await host.sessionId();
  if (session?.id !== id) {
    session = {
      id,
      plan: plan(host),
      deferred: new Set(),
      watch: {}, // the sizes from which to ask: at a `prompt`, and at a `step`
      isNews: true, // Python has yet to hear what the last request measured
      wasHeard: true, // false after a fault or Esc, and then it is told again after a prompt
      sent: 0,
      size: 0, // what was sent, and the response
      model: "",
      wasLowered: false, // before the request that is under way
      results: 0,
      calls: undefined, // of the last response, until all have their results
    };
  }
  return session;
}

async function plan(host) {
  const { startedAt, context } = await host.usage();
  return ask(host, "ModPlan", {
    started: startedAt,
    context: context.tokens,
    model: await host.model(),
    tools: (await host.tools()).map((tool) => tool.name),
  });
}

/**
 * Runs one of the functions below. After a fault the host goes on as if there were no mod.
 * Each call on the host is a round trip, so a usual step makes none, and trusts the last session seen.
 */
export async function govern(host, work, { inTurn = false } = {}) {
  if (!isActive()) return undefined;
  try {
    return await work(inTurn && session ? session : await current(host));
  } catch {
    await restoreWindow(host);
    await recordFault(host, "ModGovern", "mod_failed");
    return undefined;
  }
}

export async function defers(state, e) {
  const { defer = [] } = await state.plan;
  if (e.isDeferred || !defer.includes(e.tool)) return false;
  state.deferred.add(e.tool);
  return true;
}

export async function atPrompt(host, state, e) {
  if (e.turnId !== undefined) return; // typed in mid-turn
  await restoreWindow(host);
  state.isNews ||= !state.wasHeard;
  const { context, promptCache } = await host.usage();
  if (context.tokens === undefined) {
    state.isNews = true; // the host knows no size at first, and after /compact
    return;
  }
  if (state.isNews && !state.model) state.watch = (await state.plan).watch ?? {}; // a resume
  if (context.tokens !== state.sent) state.size = context.tokens;
  const expiry = promptCache?.expiresAt;
  const cold = expiry === undefined ? undefined : expiry < (await host.now());
  await consider(host, state, TYPED_BY.includes(e.origin.kind) ? "prompt" : "step", cold);
}

export async function beforeRequest(host, state) {
  state.results = 0;
  state.calls = undefined;
  state.wasLowered ||= lowered;
  state.isNews ||= lowered;
  await restoreWindow(host);
}

export async function afterResponse(host, state, e, { usage, toolUses }) {
  if (!usage) return;
  let tokens =
    usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
  const isNews = state.isNews || tokens < state.sent || e.model !== state.model;
  if (isNews || tokens + usage.output_tokens >= state.watch.step) {
    // With an advisor the sum counts the context more than once, and the host's figure does not.
    tokens = (await host.usage()).context.tokens ?? 0;
  }
  Object.assign(state, { sent: tokens, size: tokens + usage.output_tokens, model: e.model });
  if (isNews && tokens) {
    await state.plan;
    const { watch } = await ask(host, "ModMeasured", {
      context: tokens,
      model: e.model,
      deferred: [...state.deferred],
      was_lowered: state.wasLowered,
    });
    Object.assign(state, {
      watch: watch ?? {},
      wasHeard: !!watch,
      isNews: false,
      wasLowered: false,
    });
  }
  state.calls = toolUses.length;
  await afterTools(host, state);
}

export async function afterResult(host, state) {
  state.results += 1;
  await afterTools(host, state);
}

// Not before the last result, since a command or an agent would inherit the lowered window.
async function afterTools(host, state) {
  if (!state.calls || state.results < state.calls) return;
  state.calls = undefined;
  await consider(host, state, "step", false);
}

async function consider(host, state, moment, cold) {
  if (!(state.size >= state.watch[moment])) return;
  // The window belongs to the process, so a subagent would be compacted too.
  if ((await host.agents()).some((agent) => AT_WORK.includes(agent.status))) return;
  const { breakdown } = (await host.usage({ breakdown: "summary" })).context;
  const { watch, window } = await ask(host, "ModWindow", {
    context: state.size,
    at_prompt: moment === "prompt",
    cold,
    model: await host.model(),
    settings: await host.settings(),
    window_source: breakdown.autocompactSource,
    compacts: breakdown.isAutoCompactEnabled,
  });
  // After a fault, Python is left in peace until the next prompt.
  state.watch = watch ?? { prompt: state.watch.prompt };
  if (!window) return;
  lowered = true;
  await host.env.TE_WINDOW.set(`${window}`);
  await host.env.CLAUDE_CODE_AUTO_COMPACT_WINDOW.set(`${window}`);
}

export async function restoreWindow(host) {
  if (lowered) await forgetWindow(host);
}

/** Also at the start: TE_WINDOW tells a value that an outer `claude` set from the user's own. */
export async function forgetWindow(host) {
  const ours = await host.env.TE_WINDOW.get();
  if (ours && ours === (await host.env.CLAUDE_CODE_AUTO_COMPACT_WINDOW.get())) {
    await host.env.CLAUDE_CODE_AUTO_COMPACT_WINDOW.set(undefined);
  }
  if (ours) await host.env.TE_WINDOW.set(undefined);
  lowered = false;
}
