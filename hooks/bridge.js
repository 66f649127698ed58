// How the mod asks Python: through launch.sh and the error boundary, like any command hook.

const TIMEOUT_MS = 10_000; // as `timeout` in tokeneconomizer/hook/events.py

let active = false;

/** Whether this copy of the mod acts. If not, a hook passes its event on untouched. */
export function isActive() {
  return active;
}

/**
 * Takes this host for this copy, unless TE_DISABLE is set or another install has it.
 * TE_MOD tells the command hooks so (host/mod.py). A nested `claude` inherits the variable,
 * which therefore names the process and the session.
 */
export async function claim($) {
  // Other hooks run meanwhile, so the answer changes only once it is known.
  active = await take($).catch(() => false);
}

async function take($) {
  if (!["", "0", "false"].includes((await $.env.get("TE_DISABLE")) ?? "")) return false;
  const { CLAUDE_PID } = await $.process.hookEnv();
  const [pid, , ...root] = ((await $.env.get("TE_MOD")) ?? "").split(" ");
  if (pid === CLAUDE_PID && root.join(" ") !== $.plugin.root) return false;
  await $.env.set("TE_MOD", `${CLAUDE_PID} ${await $.session.id()} ${$.plugin.root}`);
  return true;
}

export async function release($) {
  if (active) await $.env.set("TE_MOD", undefined);
  active = false;
}

/**
 * Runs the handlers that hook/events.py lists for `event`, and returns their reply.
 * It never throws: after a fault, which is recorded by name, the reply is {}.
 */
export async function ask($, event, fields) {
  if (!active) return {};
  const began = Date.now();
  try {
    const stdin = JSON.stringify({
      session_id: await $.session.id(),
      transcript_path: (await $.session.info()).transcriptPath,
      cwd: await $.session.cwd(),
      hook_event_name: event,
      ...fields,
    });
    const { exitCode, stdout } = await run($, ["launch.sh", event], stdin);
    if (exitCode === 0) return JSON.parse(stdout || "{}");
  } catch {
    // Named below.
  }
  await recordFault($, event, Date.now() - began >= TIMEOUT_MS ? "deadline" : "mod_failed");
  return {};
}

export async function recordFault($, event, name) {
  await run($, ["fault.sh", event, name], "").catch(() => {});
}

async function run($, [script, ...args], stdin) {
  const env = await $.process.hookEnv();
  const argv = ["sh", `${$.plugin.root}/hooks/${script}`, ...args];
  return $.process.run(argv, { stdin, env, timeoutMs: TIMEOUT_MS });
}
