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

async function current($) {
  const id = await $.session.id();
  if (session?.id !== id) {
    session = {
      id,
      plan: plan($),
      deferred: new Set(),
      watch: {}, // the sizes from which to ask: at a `prompt`, and at a `step`
      isNews: true, // Python has yet to hear what the last request measured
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

async function plan($) {
  const { startedAt, context } = await $.session.usage();
  return ask($, "ModPlan", {
    started: startedAt,
    context: context.tokens,
    model: await $.session.model(),
    tools: (await $.tool.list()).map((tool) => tool.name),
  });
}

/**
 * Runs one of the functions below. After a fault the host goes on as if there were no mod.
 * Each call on `$` is a round trip, so a usual step makes none, and trusts the last session seen.
 */
export async function govern($, work, { inTurn = false } = {}) {
  if (!isActive()) return undefined;
  try {
    return await work(inTurn && session ? session : await current($));
  } catch {
    await restoreWindow($);
    await recordFault($, "ModGovern", "mod_failed");
    return undefined;
  }
}

export async function defers(state, e) {
  const { defer = [] } = await state.plan;
  if (e.isDeferred || !defer.includes(e.tool)) return false;
  state.deferred.add(e.tool);
  return true;
}

export async function atPrompt($, state, e) {
  if (e.turnId !== undefined) return; // typed in mid-turn
  await restoreWindow($);
  const { context, promptCache } = await $.session.usage();
  if (context.tokens === undefined) {
    state.isNews = true; // the host knows no size at first, and after /compact
    return;
  }
  if (state.isNews && !state.model) state.watch = (await state.plan).watch ?? {}; // a resume
  if (context.tokens !== state.sent) state.size = context.tokens;
  const expiry = promptCache?.expiresAt;
  const cold = expiry === undefined ? undefined : expiry < (await $.clock.now());
  await consider($, state, TYPED_BY.includes(e.origin.kind) ? "prompt" : "step", cold);
}

export async function beforeRequest($, state) {
  state.results = 0;
  state.calls = undefined;
  state.wasLowered ||= lowered;
  state.isNews ||= lowered;
  await restoreWindow($);
}

export async function afterResponse($, state, e, { usage, toolUses }) {
  if (!usage) return;
  let tokens =
    usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
  const isNews = state.isNews || tokens < state.sent || e.model !== state.model;
  if (isNews || tokens + usage.output_tokens >= state.watch.step) {
    // With an advisor the sum counts the context more than once, and the host's figure does not.
    tokens = (await $.session.usage()).context.tokens ?? 0;
  }
  Object.assign(state, { sent: tokens, size: tokens + usage.output_tokens, model: e.model });
  if (isNews && tokens) {
    await state.plan;
    const { watch = {}, systemMessage } = await ask($, "ModMeasured", {
      context: tokens,
      model: e.model,
      deferred: [...state.deferred],
      was_lowered: state.wasLowered,
    });
    Object.assign(state, { watch, isNews: false, wasLowered: false });
    if (systemMessage) $.ui.log(systemMessage);
  }
  state.calls = toolUses.length;
  await afterTools($, state);
}

export async function afterResult($, state) {
  state.results += 1;
  await afterTools($, state);
}

// Not before the last result, since a command or an agent would inherit the lowered window.
async function afterTools($, state) {
  if (!state.calls || state.results < state.calls) return;
  state.calls = undefined;
  await consider($, state, "step", false);
}

async function consider($, state, moment, cold) {
  if (!(state.size >= state.watch[moment])) return;
  // The window belongs to the process, so a subagent would be compacted too.
  if ((await $.agent.list()).some((agent) => AT_WORK.includes(agent.status))) return;
  const { breakdown } = (await $.session.usage({ breakdown: "summary" })).context;
  const { watch, window } = await ask($, "ModWindow", {
    context: state.size,
    at_prompt: moment === "prompt",
    cold,
    model: await $.session.model(),
    settings: await $.settings.read(),
    window_source: breakdown.autocompactSource,
    compacts: breakdown.isAutoCompactEnabled,
  });
  // After a fault, Python is left in peace until the next prompt.
  state.watch = watch ?? { prompt: state.watch.prompt };
  if (!window) return;
  lowered = true;
  await $.env.set("TE_WINDOW", `${window}`);
  await $.env.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", `${window}`);
}

export async function restoreWindow($) {
  if (lowered) await forgetWindow($);
}

/** Also at the start: TE_WINDOW tells a value that an outer `claude` set from the user's own. */
export async function forgetWindow($) {
  const ours = await $.env.get("TE_WINDOW");
  if (ours && ours === (await $.env.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW"))) {
    await $.env.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", undefined);
  }
  if (ours) await $.env.set("TE_WINDOW", undefined);
  lowered = false;
}
