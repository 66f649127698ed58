// Keeps the session's one Python process: starts it, takes turns at it, and replaces it.
//
// The command hooks learn what the mod is doing from the host's environment (claude/mod.py).
// A nested `claude` inherits those variables, so each begins with the host's process id.

import { Child, Fault } from "./child.js";
import { findPython, residentCommand, yieldsToInstall } from "./locate.js";
import { lacksPython, notePythonStarted, setUp } from "./setup.js";

const HELLO = "mod.hello";
const NOT_STARTED = "process_not_started";
const REFUSED = "variable_refused";
const FAULTS_KEPT = 5;

let hostId; // the host's process id, while this copy of the mod acts in it
let child;
let queue = Promise.resolve();
let faults = [];
let hasToldRefusal = false;
let session = {}; // the fields that every event has
const variables = {}; // the changes to the host's environment, which a running child cannot see

/** Whether this copy of the mod acts. If not, a hook passes its event on untouched. */
export const isActive = () => hostId !== undefined;

export const isConnected = () => child !== undefined;

/** What the child said of itself when it started. */
export const greeting = () => child?.greeting ?? {};

export const newId = () =>
  Array.from({ length: 20 }, () => Math.floor(Math.random() * 16).toString(16)).join("");

/** Sets or unsets a variable of the host's. It throws where a policy refuses that. */
export async function setVariable(host, name, value) {
  const answer = await host.env[name]
    .set(value)
    .catch((error) => ({ deny: !host.esc?.aborted, error }));
  if (answer?.deny) throw new Fault(REFUSED);
  if (answer?.error) throw answer.error;
  variables[name] = value ?? null;
}

/** Sets a variable that the user may set too. `copy` has the same value while it is the mod's. */
export async function setOwn(host, name, copy, value) {
  await setVariable(host, copy, value);
  await setVariable(host, name, value);
}

export async function forgetOwn(host, name, copy) {
  const ours = await host.env[copy].get();
  if (ours && ours === (await host.env[name].get())) await setVariable(host, name, undefined);
  if (ours) await setVariable(host, copy, undefined);
}

/** Sets one of the variables that speak to this host's command hooks, or unsets it. */
export function mark(host, name, words) {
  return setVariable(host, name, words.length ? `${hostId}: ${words.join(" ")} ` : undefined);
}

export const hasSteps = () => child?.hasSteps === true;

/** For as long as this child lives, the command hooks of steps and of a turn's end leave at once. */
export async function claimSteps(host) {
  const claiming = child;
  if (!claiming || claiming.hasSteps) return;
  claiming.hasSteps = await mark(host, "TE_STEPS", [greeting().pid]).then(
    () => true,
    () => false,
  );
}

/** Each call on the host takes time, so a usual step goes by what was true at its prompt. */
export async function noteSession(host) {
  session = await host.session();
}

/** At the start and at each prompt: makes sure of a child that answers, unless the mod must rest. */
export function connect(host) {
  return inOrder(async () => {
    const settings = await settingsVariables(host);
    if (host.esc?.aborted) return;
    const id = await takeHost(host).catch((error) => afterRefusal(host, error));
    if (id === undefined) await stop(host);
    hostId = id;
    // With no child, this takes away the marks of a mod that was loaded before an update.
    if (!child || child.settings !== settings) await stop(host);
    if (child) await exchange(host, { event: HELLO });
    if (isActive() && !child) await start(host, settings);
  });
}

export function disconnect(host) {
  return inOrder(async () => {
    await stop(host);
    if (isActive()) await setVariable(host, "TE_MOD", undefined);
    hostId = undefined;
  });
}

/**
 * Runs the handlers that hook/dispatch.py lists for `event`, and returns their reply.
 * It never throws. With no child, or after a fault, which is named, it returns undefined.
 */
export async function ask(host, event, fields, id = newId()) {
  if (!child) return undefined;
  const reply = await inOrder(() => exchange(host, { event, fields, id }));
  // The host puts the plugin's name before each line.
  for (const line of reply?.systemMessage?.split("\n") ?? []) {
    host.tellUser(line.replace(/^tokeneconomizer: /i, ""));
  }
  return reply;
}

/** The next Python that runs in this host records it, whether a child or a command hook. */
export async function noteFault(host, event, name) {
  faults = [...faults, `${newId()},${event},${name}`].slice(-FAULTS_KEPT);
  await mark(host, "TE_MOD_FAULTS", faults).catch(() => {});
}

/** Python takes one event at a time, so the time allowed starts when an event's turn comes. */
function inOrder(work) {
  queue = queue.then(work).catch(() => undefined);
  return queue;
}

/** The host applies changes to its settings' `env` at once, and a child needs a restart for them. */
async function settingsVariables(host) {
  return JSON.stringify(await host.setting("env").catch(() => undefined));
}

/** The host's process id, unless TE_DISABLE is set or another install of the plugin came first. */
async function takeHost(host) {
  if (!["", "0", "false"].includes((await host.env.TE_DISABLE.get()) ?? "")) return undefined;
  if (await yieldsToInstall(host)) return undefined;
  const own = await host.hookEnv();
  const [taken, ours] = [await host.env.TE_MOD.get(), `${own.CLAUDE_PID} ${host.pluginName()}`];
  if (taken?.startsWith(`${own.CLAUDE_PID} `) && taken !== ours) return undefined;
  await setVariable(host, "TE_MOD", ours);
  await noteSession(host);
  Object.assign(variables, own);
  return own.CLAUDE_PID;
}

/** A mod that may set no variable rests. It starts Python just to have that recorded. */
async function afterRefusal(host, error) {
  if (host.esc?.aborted) return hostId;
  if (!(error instanceof Fault) || hasToldRefusal) return undefined;
  hasToldRefusal = true;
  try {
    const { CLAUDE_PID, CLAUDE_PLUGIN_DATA } = await host.hookEnv();
    variables.TE_MOD_FAULTS = `${CLAUDE_PID}: ${newId()},${HELLO},${error.message} `;
    await noteSession(host);
    await open(host, await findPython(host, CLAUDE_PLUGIN_DATA));
  } catch {
    // With no Python, the command hooks say so.
  }
  return undefined;
}

async function open(host, python) {
  const argv = residentCommand(host, python.path);
  child = new Child((await host.open({ argv, env: await host.hookEnv() })).token);
  child.greeting = await converse(host, { event: HELLO, id: newId() });
}

async function start(host, settings) {
  const data = variables.CLAUDE_PLUGIN_DATA;
  let python;
  try {
    python = await findPython(host, data);
    if (!python.path) throw new Fault(NOT_STARTED);
    await open(host, python);
    Object.assign(child, { settings, hasSteps: false });
    notePythonStarted();
    await mark(host, "TE_RESIDENT", [greeting().pid]);
    faults = []; // the child has recorded them
    await mark(host, "TE_MOD_FAULTS", faults);
  } catch (error) {
    await stop(host);
    // A host that is too old has no `open` to call, and is left to the command hooks.
    if (error instanceof TypeError || host.esc?.aborted) return;
    await setUp(host, python, data).catch(() => {});
    const name = error.message === REFUSED ? REFUSED : NOT_STARTED;
    if (lacksPython()) await mark(host, "TE_TOLD", ["told"]).catch(() => {});
    else if (!faults.at(-1)?.endsWith(name)) await noteFault(host, HELLO, name);
  }
}

async function stop(host) {
  const ending = child;
  child = undefined;
  await ending?.end(host);
  if (!isActive()) return;
  for (const name of ["TE_RESIDENT", "TE_STEPS", "TE_PROMPT"]) {
    await mark(host, name, []).catch(() => {});
  }
}

async function exchange(host, { id = newId(), ...request }, mayRestart = true) {
  if (!child || host.esc?.aborted) return undefined; // the host may have tired of the queue
  const { settings, hasSteps } = child;
  try {
    const reply = await converse(host, { ...request, id });
    if (!reply.isOutdated) return reply;
    if (!mayRestart) throw new Fault("process_garbled");
  } catch (error) {
    if (host.esc?.aborted && !(error instanceof Fault)) {
      child.abandoned.add(id); // Python ends the event by itself, and its reply is passed over
      return {};
    }
    await stop(host);
    await noteFault(host, request.event, error instanceof Fault ? error.message : "process_died");
    return undefined;
  }
  // The plugin's files were updated, so the event goes to a child that runs the new ones.
  await stop(host);
  await start(host, settings);
  if (hasSteps) await claimSteps(host);
  return exchange(host, { ...request, id }, false);
}

function converse(host, { id, event, fields }) {
  const input = { ...session, hook_event_name: event, ...fields };
  return child.converse(host, { id, event, variables }, input, (names) => lookUp(host, names));
}

/** A fact that the host will not give is left out, which Python takes for a fault. */
async function lookUp(host, names) {
  await noteSession(host); // a worktree moves the transcript
  const found = await Promise.allSettled(names.map(async (name) => host.facts[name]()));
  const given = (each, at) =>
    each.status === "fulfilled" ? [[names[at], each.value ?? null]] : [];
  return { ...session, ...Object.fromEntries(found.flatMap(given)) };
}
