// A session with no Python: starts the set-up, and tells the user once how things stand.

import { hooksFolder, isWindows, readLine } from "./locate.js";
import { BEGUN, IMPOSSIBLE, lateFailure, setUpOnWindows } from "./setup_windows.js";

const LOOK_AGAIN_MS = 60_000; // a set-up that was killed leaves no word. Its lock makes another safe

// While there is no Python: since when one is being built, why the try before that failed, and
// what stands in the way now.
let lack;
let told; // the last cause that the user was given

/** Whether Python is missing, as against there but failing. */
export const lacksPython = () => lack !== undefined;

export const isSettingUp = () => lack?.since !== undefined;

export function notePythonStarted() {
  [lack, told] = [];
}

export function notice() {
  const { cause, earlier } = lack;
  if (cause)
    return `nothing is folded or shortened. ${cause}${isSettingUp() ? " Each session tries again." : ""}`;
  const doing = earlier ? "trying its set-up again" : "setting itself up";
  const news = `${doing} in the background. It starts in this session when that has ended.`;
  return earlier ? `${news} Last time: ${earlier}` : news;
}

/** Python has not started. This finds out whether there is one, and if not, begins the set-up. */
export async function setUp(host, python, data) {
  if (isSettingUp()) {
    lack.cause = lateFailure ?? (await readLine(host, `${data}/environment/failure`));
  }
  const isOverdue = isSettingUp() && !lack.cause && (await host.now()) > lack.since + LOOK_AGAIN_MS;
  if (!lack || isOverdue) lack = await begin(host, python);
  if (!lack) return;
  const cause = lack.cause || lack.earlier || told || "";
  if (cause === told) return;
  told = cause;
  host.tellUser(notice());
}

async function begin(host, python) {
  const env = { ...(await host.hookEnv()), ...(python.isChosen && { TE_PYTHON: python.path }) };
  const hooks = hooksFolder(host);
  const { exitCode, stdout } = (await isWindows(host))
    ? await setUpOnWindows(host, python, hooks, env)
    : await host.run(["/bin/sh", `${hooks}/setup.sh`, "--detach"], { env });
  if (exitCode === BEGUN) return { since: await host.now(), earlier: stdout.trim() };
  return exitCode === IMPOSSIBLE ? { cause: stdout.trim() } : undefined;
}

/** The mod's answer to `/tokeneconomizer` runs no command hook, which would log its outcome. */
export async function logCommand(host) {
  if (await isWindows(host)) return;
  const [env, stdin] = [await host.hookEnv(), '{"prompt":"/tokeneconomizer"}'];
  await host.run(["/bin/sh", `${hooksFolder(host)}/no_python.sh`, "UserPromptSubmit"], {
    env,
    stdin,
  });
}
