// The mod: a pipe between the host's events and Python, with no policy of its own.
// Every hook and every call on `$` is in this file. Hosts such as 2.1.290 refuse a mod that passes
// `$` to an import, and tell the user so at each start.

import { step as agentStep, forgetAgent, noteOffer, withModel } from "./agents.js";
import {
  forgetCache,
  forgetCaches,
  keepTimeWith,
  noteRequest,
  noteResponse,
  noteTurnEnd,
} from "./cache.js";
import { runCommand, standIn, standInAtPrompt } from "./classic.js";
import {
  afterFault,
  afterRequestFault,
  answerRequest,
  compact,
  lostWithPrompt,
  noteRestored,
  offerRecall,
  offerRecallAgain,
  offerRecallLate,
  recall,
  repeatsSkills,
  withDigest,
} from "./compaction.js";
import { liveConversation } from "./conversation.js";
import { afterTurn, noteChosenEffort, noteResults, withEffort } from "./effort.js";
import {
  afterResponse,
  afterTools,
  atPrompt,
  atSubmit,
  beforeRequest,
  forgetPrompt,
  forgetWindow,
  guarded,
  restoreWindow,
} from "./governor.js";
import { noteReply, tellLimits } from "./limits.js";
import { withListing, withPointer } from "./listings.js";
import { connect, disconnect, isActive } from "./pipe.js";
import { catchUp, defers } from "./plan.js";
import { changeRequest } from "./requests.js";
import { callTool, forgetLimit, noteMod, shorten, takeAnswers } from "./results.js";
import { isSettingUp } from "./setup.js";

export function register(on) {
  on("plugin.register", { tier: ["user", "append"] }, (_, e, next) => {
    noteMod(e);
    return next(e);
  });

  on("session.start", async ($, e, next) => {
    const host = hostOf($, next);
    keepTimeWith(hostOf($, {}));
    await connect(host);
    await guarded(host, () => forgetWindow(host));
    await guarded(host, () => offerRecallAgain(host));
    return next(e);
  });

  on("session.end", async ($, e, next) => {
    const host = hostOf($, next);
    forgetCaches();
    await forgetLimit(host);
    await restoreWindow(host);
    if (e.reason === "unload") await disconnect(host);
    return next(e);
  });

  on("tool.describe", async ($, e, next) => {
    const [host, described] = [hostOf($, next), await next(e)];
    const isDeferred = await guarded(host, () => defers(host, e));
    return isDeferred ? { isDeferred, ...described } : described;
  });

  on("prompt.submit", async ($, e, next) => {
    const host = hostOf($, next);
    await connect(host);
    await guarded(host, () => atSubmit(host, e));
    if (e.turnId !== undefined) return next(e);
    const lost = (await guarded(host, () => lostWithPrompt(host))) ?? [];
    const result = await next(lost.length ? { ...e, context: [...(e.context ?? []), ...lost] } : e);
    if (result.drop !== undefined) await forgetPrompt(host);
    return result;
  });

  on("turn.step", async function* ($, e, next) {
    const host = hostOf($, next);
    if (!isActive()) return yield* next(e);
    const sent = (!e.agentId && (await guarded(host, () => beforeMainRequest(host, e)))) || e;
    const loop = noteRequest(sent);
    const response = yield* e.agentId ? agentStep(host, e, next) : next(sent);
    if (!e.agentId) await guarded(host, () => afterResponse(host, e, response));
    await guarded(host, () => noteResponse(loop, response));
    return response;
  });

  on("turn.complete", async ($, e, next) => {
    const host = hostOf($, next);
    await forgetLimit(host);
    noteTurnEnd(e);
    if (e.agentId) {
      forgetAgent(e.agentId);
    } else {
      await restoreWindow(host);
      await guarded(host, () => afterTurn(host, e));
    }
    return next(e);
  });

  on("skill.prompt", { frontmatter: { effort: /./ } }, (_, e, next) => {
    noteChosenEffort();
    return next(e);
  });

  on("tool.offer", { for: "list", agentId: /./ }, (_, e, next) => {
    noteOffer(e);
    return next(e);
  });

  on("agent.spawn", { subagentType: "Explore" }, ($, e, next) =>
    passOn(hostOf($, next), e, next, withModel),
  );

  on(
    "prompt.attachment",
    { type: ["deferred_tools_delta", "skill_listing", "mcp_instructions_delta"] },
    ($, e, next) => passOn(hostOf($, next), e, next, withListing),
  );

  on("session.append", { door: "tool-message", origin: { tool: "Skill" } }, ($, e, next) =>
    passOn(hostOf($, next), e, next, withPointer),
  );

  on(
    "http.fetch",
    { init: { body: /In a subagent these load|te-ping-[0-9a-f]{20}/ } },
    ($, e, next) => changeRequest(hostOf($, next), e, next),
  );

  on("session.compact", ($, e, next) => compact(hostOf($, next), e, next)).catch((_, e, next) =>
    afterFault(e, next),
  );

  on("http.fetch", { init: { body: /te-fold-[0-9a-f]{20}/ } }, (_, e, next) =>
    answerRequest(e, next),
  ).catch((_, e, next) => afterRequestFault(e, next));

  on("session.append", { door: "compaction" }, async ($, e, next) => {
    forgetCache(e.agentId);
    return next(await withDigest(hostOf($, next), e));
  });

  // The host sends these once after a compaction.
  on(
    "session.append",
    { message: { name: ["plan_file_reference", "task_status"] } },
    (_, e, next) => next(noteRestored(e)),
  );
  on("session.append", { origin: { event: "SessionStart" } }, (_, e, next) =>
    next(noteRestored(e)),
  );

  on("prompt.attachment", { type: "invoked_skills" }, (_, e, next) =>
    repeatsSkills(e) ? { text: null } : next(e),
  );

  on("tool.call", { tool: /^mcp__tokeneconomizer(-mod)?__recall$/ }, ($, e, next) =>
    recall(hostOf($, next), e, next),
  );

  on("tool.call", ($, e, next) => callTool(hostOf($, next), e, next));

  on("session.append", { door: "tool-result" }, ($, e, next) => {
    noteResults(e);
    return passOn(hostOf($, next), e, next, shorten);
  });

  // Only a subscription's requests have this beta.
  on("http.fetch", { init: { headers: { "anthropic-beta": /oauth/ } } }, async (_, e, next) =>
    noteReply(e, await next(e)),
  );

  on("session.measure", async ($, e, next) => {
    await tellLimits(hostOf($, next), e);
    return next(e);
  });

  on("command.run", { command: /^tokeneconomizer(:tokeneconomizer)?$/ }, ($, e, next) =>
    runCommand(hostOf($, next), e, next),
  );

  // The events of hooks.json. A tool's result comes by `session.append` instead. SessionStart needs
  // CLAUDE_ENV_FILE, PreCompact replies in plain text, and the child is gone by SessionEnd.
  on("classic.UserPromptSubmit", async ($, e, next) => {
    const host = hostOf($, next);
    await guarded(host, () => offerRecall(host));
    await guarded(host, () => atPrompt(host));
    return standInAtPrompt(host, e, next);
  });
  on("classic.PostToolBatch", async ($, e, next) => {
    const host = hostOf($, next);
    const result = await standIn(host, e, next, { answers: takeAnswers(e.tool_calls) });
    await guarded(host, () => afterTools(host, e));
    return result;
  });
  on("classic.Stop", ($, e, next) => standIn(hostOf($, next), e, next));
  on("classic.SubagentStop", ($, e, next) => standIn(hostOf($, next), e, next));
}

async function beforeMainRequest(host, e) {
  await beforeRequest(host);
  if (e.index > 0 && isSettingUp()) {
    await connect(host);
    await catchUp(host);
    await offerRecallLate(host);
  }
  return withEffort(host, e);
}

/** Passes the event on as `change` returns it, and after a fault as it came. */
async function passOn(host, e, next, change) {
  return next((await guarded(host, () => change(host, e))) ?? e);
}

/** All that the other files may ask of the host, which wants each variable named in the source. */
function hostOf($, next) {
  const transcript = async () => (await $.session.info()).transcriptPath;
  const messages = (which) => (which ? $.session.messages(which) : $.session.messages());
  return {
    esc: next.signal,
    after: (ms, work) => $.clock.after(ms, work),
    agents: () => $.agent.list(),
    complete: (request) => $.model.complete(request),
    exists: (path) => $.fs.exists(path),
    hookEnv: () => $.process.hookEnv(),
    messages,
    now: () => $.clock.now(),
    platform: async () => (await $.session.info()).platform,
    pluginName: () => $.plugin.name,
    pluginRoot: () => $.plugin.root,
    readFile: (path) => $.fs.read(path),
    registerTool: (tool) => $.tool.register(tool),
    sessionId: () => $.session.id(),
    setting: (key) => $.settings.read({ key }),
    status: async () => (await $.session.info()).state?.status,
    store: { get: (key) => $.store.get(key), set: (key, value) => $.store.set(key, value) },
    tellUser: (text) => $.ui.log(text), // the model is not sent this
    usage: () => $.session.usage(),
    session: async () => {
      const found = await Promise.all([$.session.id(), transcript(), $.session.cwd()]);
      return { session_id: found[0], transcript_path: found[1], cwd: found[2] };
    },

    run: (argv, options) => $.process.run(argv, options),
    open: (request) => $.process.open(request),
    send: (token, text) => $.process.send({ token, text }),
    read: (token) => $.process.read({ token }),
    signal: (token, signal) => $.process.signal({ token, signal }),
    close: (token) => $.process.close({ token }),

    // What a handler may ask for, through HookCall.fetch.
    facts: {
      breakdown: async () => (await $.session.usage({ breakdown: "summary" })).context.breakdown,
      commands: async () => (await $.command.list()).map(({ name, source }) => ({ name, source })),
      context: async () => (await $.session.usage()).context.tokens,
      conversation: () => liveConversation({ messages }),
      limits: async () => (await $.session.usage()).rateLimits,
      model: () => $.session.model(),
      policy_keys: async () => Object.keys(await $.settings.read({ source: "policy" })),
      read_permission: async () => {
        const file_path = (await transcript()).replace(/\.jsonl$/, "/tool-results/te-000000.txt");
        return (await $.tool.check({ tool: "Read", input: { file_path } }).catch(() => ({})))
          .decision;
      },
      settings: () => $.settings.read(),
      tools: async () => (await $.tool.list()).map((tool) => tool.name),
    },

    env: {
      CLAUDE_CONFIG_DIR: { get: () => $.env.get("CLAUDE_CONFIG_DIR") },
      HOME: { get: () => $.env.get("HOME") },
      LOCALAPPDATA: { get: () => $.env.get("LOCALAPPDATA") },
      USERPROFILE: { get: () => $.env.get("USERPROFILE") },
      XDG_DATA_HOME: { get: () => $.env.get("XDG_DATA_HOME") },
      TE_DISABLE: { get: () => $.env.get("TE_DISABLE") },
      TE_HOME: { get: () => $.env.get("TE_HOME") },
      TE_PYTHON: { get: () => $.env.get("TE_PYTHON") },
      TE_PROMPT: { set: (value) => $.env.set("TE_PROMPT", value) },
      TE_STEPS: { set: (value) => $.env.set("TE_STEPS", value) },
      TE_TOLD: { set: (value) => $.env.set("TE_TOLD", value) },
      TE_MOD_FAULTS: { set: (value) => $.env.set("TE_MOD_FAULTS", value) },
      TE_RESIDENT: { set: (value) => $.env.set("TE_RESIDENT", value) },
      BASH_MAX_OUTPUT_LENGTH: {
        get: () => $.env.get("BASH_MAX_OUTPUT_LENGTH"),
        set: (value) => $.env.set("BASH_MAX_OUTPUT_LENGTH", value),
      },
      TE_MOD: { get: () => $.env.get("TE_MOD"), set: (value) => $.env.set("TE_MOD", value) },
      TE_LIFETIME: {
        get: () => $.env.get("TE_LIFETIME"),
        set: (value) => $.env.set("TE_LIFETIME", value),
      },
      CLAUDE_CODE_PROMPT_CACHE_TTL: {
        get: () => $.env.get("CLAUDE_CODE_PROMPT_CACHE_TTL"),
        set: (value) => $.env.set("CLAUDE_CODE_PROMPT_CACHE_TTL", value),
      },
      TE_WINDOW: {
        get: () => $.env.get("TE_WINDOW"),
        set: (value) => $.env.set("TE_WINDOW", value),
      },
      CLAUDE_CODE_AUTO_COMPACT_WINDOW: {
        get: () => $.env.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW"),
        set: (value) => $.env.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", value),
      },
    },
  };
}
