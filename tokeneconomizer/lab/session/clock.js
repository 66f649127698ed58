// A mod that gives other mods the time of clock.py: the real time, and so much ahead of it.
// clock.py writes its own address into a copy of this file.

const ADDRESS = "CLOCK_ADDRESS";
const REAL_BELOW_MS = 15_000; // a shorter timer watches work that takes real time
const QUIET_ROUNDS = 4;

const timers = new Set();
let pid;
let joined;
let state = { move: -1, ahead: 0 };
let begun = 0; // calls of other mods
let underWay = 0;

const now = () => Date.now() + state.ahead;

export function register(on) {
  on("session.start", async ($, e, next) => {
    await join($);
    return next(e);
  });

  on("clock.now", async ($) => {
    begun += 1;
    await join($);
    return { value: now() };
  });

  on("clock.after", async ($, e, next) => {
    if (e.ms < REAL_BELOW_MS) return next(e);
    begun += 1;
    await join($);
    const timer = { due: now() + e.ms };
    timers.add(timer);
    try {
      // The host's own timer still ends the wait, and stops the hook's time from running out.
      while (now() < timer.due) {
        const moved = new Promise((resolve) => Object.assign(timer, { wake: resolve }));
        await Promise.race([next({ ms: timer.due - now() }), moved]);
        if (next.signal.aborted) break;
      }
      return { value: undefined };
    } finally {
      timers.delete(timer);
    }
  });

  // All that a ping waits for. With `session.*`, the plugin would take this mod for a redactor.
  on("model.complete", (_, e, next) => counted(e, next));
  on("process.send", (_, e, next) => counted(e, next));
  on("process.read", (_, e, next) => counted(e, next));
  on("process.run", (_, e, next) => counted(e, next));
  on("session.usage", (_, e, next) => counted(e, next));
  on("session.model", (_, e, next) => counted(e, next));
  on("session.id", (_, e, next) => counted(e, next));
  on("session.info", (_, e, next) => counted(e, next));
  on("session.cwd", (_, e, next) => counted(e, next));
  on("agent.list", (_, e, next) => counted(e, next));
  on("settings.read", (_, e, next) => counted(e, next));

  // A tool starts while its response is still arriving, and so before the timer that follows that.
  on("turn.step", async function* (_, e, next) {
    [begun, underWay] = [begun + 1, underWay + 1];
    try {
      return yield* next(e);
    } finally {
      [begun, underWay] = [begun + 1, underWay - 1];
    }
  });

  on("tool.call", async ($, e, next) => {
    await post($, "tool", {});
    return next(e);
  });
}

async function counted(e, next) {
  [begun, underWay] = [begun + 1, underWay + 1];
  try {
    return await next(e);
  } finally {
    [begun, underWay] = [begun + 1, underWay - 1];
  }
}

function join($) {
  joined ??= $.process.hookEnv().then((env) => {
    pid = Number(env.CLAUDE_PID);
    return follow($);
  });
  return joined;
}

/** Says that all is done for the present move, and asks for the next. */
async function follow($) {
  const due = timers.size ? Math.min(...[...timers].map((timer) => timer.due)) : null;
  const before = state.move;
  state = await post($, "follow", { pid, move: before, due });
  if (state.move !== before) for (const timer of timers) timer.wake();
  // `claude -p` ends only when no call is under way, so each poll is short and has its own timer.
  $.clock.after(1, async () => {
    if (state.move !== before) await untilQuiet($);
    await follow($).catch(() => {}); // the clock has been closed
  });
}

/** No event tells that a timer's callback has ended, so this goes by the calls that it makes. */
async function untilQuiet($) {
  for (let rounds = 0; rounds < QUIET_ROUNDS; ) {
    const before = begun;
    await $.clock.sleep(10);
    rounds = underWay || begun !== before ? 0 : rounds + 1;
  }
}

async function post($, path, fields) {
  const init = { method: "POST", body: JSON.stringify(fields), timeoutMs: 600_000 };
  return JSON.parse((await $.http.fetch(`${ADDRESS}/${path}`, init)).text);
}
