// Finds the interpreter as locate.sh does, but with no shell.

import installed from "./installed.js";

const START = `import sys
sys.path.append(sys.argv[1])
from tokeneconomizer.hook.resident import main; main()`;

/** `data` is the plugin's data folder, in which setup.sh builds a marketplace install's Python. */
export async function pythonCommand(host, data) {
  const chosen = installed.python || (await host.env.TE_PYTHON.get());
  const python = chosen || (await otherInstall(host))?.python || (await built(host, data));
  if (!python) return undefined;
  return [python, "-I", "-S", "-X", "utf8", "-c", START, installed.code ?? host.pluginRoot()];
}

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
  const config = (await host.env.CLAUDE_CONFIG_DIR.get()) || `${await host.env.HOME.get()}/.claude`;
  const read = (path) => host.readFile(path).catch(() => "");
  const launcher = await read(`${config}/skills/tokeneconomizer/launcher`);
  if (!(launcher && (await read(launcher.split("\n")[0])))) return undefined;
  const files = [".claude-plugin/plugin.json", "hooks/installed.js"];
  const texts = await Promise.all(
    files.map((f) => read(`${config}/skills/tokeneconomizer-mod/${f}`)),
  );
  return Object.assign({}, ...texts.map((text) => JSON.parse(text.match(/\{.*\}/)?.[0] ?? "{}")));
}

/** Until this plugin's environment is built, the last one that was built will do. */
async function built(host, data) {
  const notes = (await homes(host)).map((home) => `${home}/state/python`);
  for (const note of [`${data}/environment/python`, ...notes]) {
    const python = (await host.readFile(note).catch(() => "")).split("\n")[0];
    if (python) return python;
  }
  return undefined;
}

/** The places that base/paths.py may choose, on any platform. */
async function homes({ env }) {
  const [chosen, user] = [await env.TE_HOME.get(), await env.HOME.get()];
  if (chosen) return [chosen.replace(/^~(?=\/|$)/, () => user)];
  const named = [await env.XDG_DATA_HOME.get(), await env.LOCALAPPDATA.get()].filter(Boolean);
  const usual = [`${user}/.local/share`, `${user}/Library/Application Support`];
  return [...named, ...usual].map((folder) => `${folder}/tokeneconomizer`);
}
