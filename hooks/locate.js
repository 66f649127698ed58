// Finds the interpreter as locate.sh does, but with no shell.

import installed from "./installed.js";

const START = `import sys
sys.path.append(sys.argv[1])
from tokeneconomizer.hook.resident import main; main()`;

export const codeFolder = (host) => installed.code ?? host.pluginRoot();

export const hooksFolder = (host) => `${installed.root ?? host.pluginRoot()}/hooks`;

export const residentCommand = (host, python) => [
  ...[python, "-I", "-S", "-X", "utf8"],
  ...["-c", START, codeFolder(host)],
];

/** Its `path`, if there is one, and whether the user chose it. If not, a set-up has built it. */
export async function findPython(host, data) {
  const named = installed.python || (await host.env.TE_PYTHON.get());
  const chosen = named || (await otherInstall(host))?.python;
  return chosen ? { path: chosen, isChosen: true } : { path: await built(host, data) };
}

/** The text of a file, or nothing. */
export const read = (host, path) => host.readFile(path).catch(() => "");

export const readLine = async (host, path) => (await read(host, path)).split("\n")[0];

/**
 * With both installs, the one that `te install` put in the user's settings runs, as in launch.sh.
 * But the host does not load its mod while that has this plugin's name.
 */
export async function yieldsToInstall(host) {
  const other = await otherInstall(host);
  return other !== undefined && other.name !== host.pluginName();
}

async function otherInstall(host) {
  const hooks = JSON.stringify((await host.setting("hooks")) ?? {});
  if (installed.code || !/launch\.sh'* UserPromptSubmit installed/.test(hooks)) return undefined;
  const config = (await host.env.CLAUDE_CONFIG_DIR.get()) || `${await userHome(host)}/.claude`;
  const launcher = await readLine(host, `${config}/skills/tokeneconomizer/launcher`);
  if (!(launcher && (await read(host, launcher)))) return undefined;
  const files = [".claude-plugin/plugin.json", "hooks/installed.js"];
  const texts = await Promise.all(
    files.map((f) => read(host, `${config}/skills/tokeneconomizer-mod/${f}`)),
  );
  return Object.assign({}, ...texts.map((text) => JSON.parse(text.match(/\{.*\}/)?.[0] ?? "{}")));
}

/** Any environment that is built will do: that in the plugin's `data` folder, or bin/te's. */
async function built(host, data) {
  for (const folder of [`${data}/environment`, `${await teHome(host)}/state`]) {
    const python = await readLine(host, `${folder}/python`);
    if (python && (await host.exists(python))) return python;
  }
  return undefined;
}

/** The same folder as base/paths.py. */
export async function teHome(host) {
  const chosen = await host.env.TE_HOME.get();
  if (!chosen) return `${await dataFolder(host)}/tokeneconomizer`;
  const user = await userHome(host);
  return chosen.replace(/^~(?=[/\\]|$)/, () => user);
}

async function dataFolder(host) {
  const platform = await host.platform();
  if (platform === "windows") return host.env.LOCALAPPDATA.get();
  const named = await host.env.XDG_DATA_HOME.get();
  if (named?.startsWith("/")) return named;
  const usual = platform === "macos" ? "Library/Application Support" : ".local/share";
  return `${await host.env.HOME.get()}/${usual}`;
}

export const isWindows = async (host) => (await host.platform()) === "windows";

const userHome = async (host) => host.env[(await isWindows(host)) ? "USERPROFILE" : "HOME"].get();
