// The mod: glue between the host's events and Python, with no policy of its own.
// The host allows one hook without a matcher for each event, so those are all here.

import { claim, isActive, release } from "./bridge.js";
import {
  afterResponse,
  afterResult,
  atPrompt,
  beforeRequest,
  defers,
  forgetWindow,
  govern,
  restoreWindow,
} from "./governor.js";
import { noteLimits } from "./limits.js";
import { registerResults } from "./results.js";

const IN_TURN = { inTurn: true };

export function register(on) {
  registerResults(on);
  on("session.measure", noteLimits);

  on("session.start", async ($, e, next) => {
    await claim($);
    if (isActive()) await forgetWindow($);
    return next(e);
  });

  on("tool.describe", async ($, e, next) => {
    const described = await next(e);
    const isDeferred = await govern($, (state) => defers(state, e));
    return isDeferred ? { isDeferred, ...described } : described;
  });

  on("prompt.submit", async ($, e, next) => {
    await claim($); // /clear and /resume change the session, and start none
    await govern($, (state) => atPrompt($, state, e));
    const result = await next(e);
    if (result.drop !== undefined && e.turnId === undefined) await restoreWindow($);
    return result;
  });

  on("turn.step", async function* ($, e, next) {
    if (e.agentId) return yield* next(e);
    await govern($, (state) => beforeRequest($, state), IN_TURN);
    const response = yield* next(e);
    await govern($, (state) => afterResponse($, state, e, response), IN_TURN);
    return response;
  });

  on("session.append", { door: "tool-result" }, async ($, e, next) => {
    if (!e.agentId) await govern($, (state) => afterResult($, state), IN_TURN);
    return next(e);
  });

  on("turn.complete", async ($, e, next) => {
    if (!e.agentId) await restoreWindow($);
    return next(e);
  });

  on("session.end", async ($, e, next) => {
    await restoreWindow($);
    if (e.reason === "unload") await release($);
    return next(e);
  });
}
