// A session with no Python: starts the set-up, and tells the user once how things stand.

import { hooksFolder, readLine } from "./locate.js";
import { BEGUN, IMPOSSIBLE, lateFailure, setUpOnWindows } from "./setup_windows.js";

const WAITING =
  "setting itself up in the background. It starts in this session when that has ended.";

let lack; // while there is no Python: whether one is being built, and what stands in the way
let told;

/** Whether Python is missing, as against there but failing. */
export const lacksPython = () => lack !== undefined;

export const isSettingUp = () => lack?.isBuilding === true;

export function notePythonStarted() {
  lack = undefined;
}

export function notice() {
  if (!lack.cause) return WAITING;
  return `nothing is folded or shortened. ${lack.cause}${lack.isBuilding ? " Each session tries again." : ""}`;
}

/** Python has not started. This finds out whether there is one, and if not, begins the set-up. */
export async function setUp(host, python, data) {
  if (!lack) lack = await begin(host, python);
  else if (lack.isBuilding) {
    lack.cause =
      lateFailure ?? ((await readLine(host, `${data}/environment/failure`)) || lack.cause);
  }
  if (!lack || notice() === told) return;
  told = notice();
  host.tellUser(told);
}

async function begin(host, python) {
  const env = { ...(await host.hookEnv()), ...(python.isChosen && { TE_PYTHON: python.path }) };
  const hooks = hooksFolder(host);
  const { exitCode, stdout } = (await isWindows(host))
    ? await setUpOnWindows(host, python, hooks, env)
    : await host.run(["/bin/sh", `${hooks}/setup.sh`, "--detach"], { env });
  if (![BEGUN, IMPOSSIBLE].includes(exitCode)) return undefined;
  return { isBuilding: exitCode === BEGUN, cause: stdout.trim() };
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

const isWindows = async (host) => (await host.platform()) === "windows";
