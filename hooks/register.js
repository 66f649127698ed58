// The mod: glue between the host's events and Python, with no policy of its own.
// Every hook and every call on `$` is in this file. Hosts such as 2.1.290 refuse a mod that passes
// `$` to an import, and tell the user so at each start.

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
import { callMcpTool, callShell, noteMod, shorten } from "./results.js";
import { clearAnswered } from "./slash.js";

const IN_TURN = { inTurn: true };

export function register(on) {
  on("plugin.register", { tier: ["user", "append"] }, (_, e, next) => {
    noteMod(e);
    return next(e);
  });

  on("tool.call", { tool: ["Bash", "PowerShell"] }, ($, e, next) => callShell(hostOf($), e, next));

  on("tool.call", { tool: /^mcp__/ }, (_, e, next) => callMcpTool(e, next));

  on("session.append", { door: "tool-result", origin: { kind: "tool" } }, async ($, e, next) =>
    next(await shorten(hostOf($), e)),
  );

  on("session.measure", ($, e, next) => noteLimits(hostOf($), e, next));

  on("session.start", async ($, e, next) => {
    const host = hostOf($);
    await claim(host);
    if (isActive()) await forgetWindow(host);
    return next(e);
  });

  on("tool.describe", async ($, e, next) => {
    const described = await next(e);
    const isDeferred = await govern(hostOf($), (state) => defers(state, e));
    return isDeferred ? { isDeferred, ...described } : described;
  });

  on("prompt.submit", async ($, e, next) => {
    const host = hostOf($);
    await claim(host); // /clear and /resume change the session, and start none
    await govern(host, (state) => atPrompt(host, state, e));
    const result = await next(e);
    if (result.drop !== undefined && e.turnId === undefined) await restoreWindow(host);
    if (result.drop !== undefined) clearAnswered(host, e.text);
    return result;
  });

  on("turn.step", async function* ($, e, next) {
    const host = hostOf($);
    if (e.agentId) return yield* next(e);
    await govern(host, (state) => beforeRequest(host, state), IN_TURN);
    const response = yield* next(e);
    await govern(host, (state) => afterResponse(host, state, e, response), IN_TURN);
    return response;
  });

  on("session.append", { door: "tool-result" }, async ($, e, next) => {
    const host = hostOf($);
    if (!e.agentId) await govern(host, (state) => afterResult(host, state), IN_TURN);
    return next(e);
  });

  on("turn.complete", async ($, e, next) => {
    if (!e.agentId) await restoreWindow(hostOf($));
    return next(e);
  });

  on("session.end", async ($, e, next) => {
    const host = hostOf($);
    await restoreWindow(host);
    if (e.reason === "unload") await release(host);
    return next(e);
  });
}

/** All that the other files may ask of the host, which wants each variable named in the source. */
function hostOf($) {
  return {
    after: (ms, work) => $.clock.after(ms, work),
    agents: () => $.agent.list(),
    checkTool: (call) => $.tool.check(call),
    cwd: () => $.session.cwd(),
    fillBox: (text) => $.prompt.fill({ text }),
    hookEnv: () => $.process.hookEnv(),
    model: () => $.session.model(),
    now: () => $.clock.now(),
    pluginRoot: () => $.plugin.root,
    readBox: () => $.prompt.read(),
    run: (argv, options) => $.process.run(argv, options),
    sessionId: () => $.session.id(),
    sessionInfo: () => $.session.info(),
    settings: (options) => $.settings.read(options),
    tellUser: (text) => $.ui.log(text), // the model is not sent this
    tools: () => $.tool.list(),
    usage: (options) => $.session.usage(options),
    env: {
      TE_DISABLE: { get: () => $.env.get("TE_DISABLE") },
      TE_MOD: {
        get: () => $.env.get("TE_MOD"),
        set: (value) => $.env.set("TE_MOD", value),
      },
      TE_WINDOW: {
        get: () => $.env.get("TE_WINDOW"),
        set: (value) => $.env.set("TE_WINDOW", value),
      },
      CLAUDE_CODE_AUTO_COMPACT_WINDOW: {
        get: () => $.env.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW"),
        set: (value) => $.env.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", value),
      },
      BASH_MAX_OUTPUT_LENGTH: {
        get: () => $.env.get("BASH_MAX_OUTPUT_LENGTH"),
        set: (value) => $.env.set("BASH_MAX_OUTPUT_LENGTH", value),
      },
    },
  };
}
