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
export async function claim(host) {
  // Other hooks run meanwhile, so the answer changes only once it is known.
  // An older host has no `hookEnv`, and is left to the command hooks.
  active = await take(host).catch(() => false);
}

async function take(host) {
  if (!["", "0", "false"].includes((await host.env.TE_DISABLE.get()) ?? "")) return false;
  const { CLAUDE_PID } = await host.hookEnv();
  const [pid, , ...root] = ((await host.env.TE_MOD.get()) ?? "").split(" ");
  if (pid === CLAUDE_PID && root.join(" ") !== host.pluginRoot()) return false;
  await host.env.TE_MOD.set(`${CLAUDE_PID} ${await host.sessionId()} ${host.pluginRoot()}`);
  return true;
}

export async function release(host) {
  if (active) await host.env.TE_MOD.set(undefined);
  active = false;
}

/**
 * Runs the handlers that hook/events.py lists for `event`, and returns their reply.
 * It never throws: after a fault, which is recorded by name, the reply is {}.
 */
export async function ask(host, event, fields) {
  if (!active) return {};
  const began = Date.now();
  try {
    const stdin = JSON.stringify({
      session_id: await host.sessionId(),
      transcript_path: (await host.sessionInfo()).transcriptPath,
      cwd: await host.cwd(),
      hook_event_name: event,
      ...fields,
    });
    const { exitCode, stdout } = await run(host, ["launch.sh", event], stdin);
    if (exitCode === 0) {
      const reply = JSON.parse(stdout || "{}");
      if (reply.systemMessage) host.tellUser(reply.systemMessage);
      return reply;
    }
  } catch {
    // Named below.
  }
  await recordFault(host, event, Date.now() - began >= TIMEOUT_MS ? "deadline" : "mod_failed");
  return {};
}

export async function recordFault(host, event, name) {
  await run(host, ["fault.sh", event, name], "").catch(() => {});
}

async function run(host, [script, ...args], stdin) {
  const env = await host.hookEnv();
  const argv = ["sh", `${host.pluginRoot()}/hooks/${script}`, ...args];
  return host.run(argv, { stdin, env, timeoutMs: TIMEOUT_MS });
}
