import assert from "node:assert/strict";
import { test } from "node:test";
import { load, settle } from "./host.mjs";

const NOTE = "/data/environment/python";
const LISTING = "The following deferred tools are now available via ToolSearch:\nMonitor";

/** A started host with no Python. `answer` stands for each program that the mod runs. */
async function without(answer = () => ({ exitCode: 3, stdout: "" }), { env, ...more } = {}) {
  const host = await load({ env: { TE_PYTHON: "", TE_HOME: "/te", ...env } });
  Object.assign(host, { onRun: answer, tools: ["Bash", "ToolSearch", "Workflow"], ...more });
  host.files["/plugin/tokeneconomizer/claude/rare_tools.json"] = '{"Workflow": 9, "Absent": 9}';
  host.answers["mod.plan"] = ({ deferred }) => ({ defer: deferred ?? [] });
  await host.raise("session.start");
  return host;
}

const isDeferred = async (host, tool) => (await host.raise("tool.describe", { tool })).isDeferred;

const listed = async (host) => {
  const e = { type: "deferred_tools_delta", text: LISTING };
  return (await host.raise("prompt.attachment", e, (given) => given)).text.split("\n").slice(1);
};

test("waiting is said once and is no fault, and the first prompt after it starts Python", async () => {
  const host = await without();
  await host.prompt();
  assert.deepEqual([host.children, host.faults(), host.ran.length], [[], [], 1]);
  assert.deepEqual([host.told.length, host.env.TE_TOLD], [1, "7: told "]);
  host.files[NOTE] = "/venv/python\n";
  await host.prompt();
  assert.deepEqual([host.children.length, host.told.length], [1, 1]);
  assert.deepEqual(host.sent("mod.plan")[0].deferred, ["Workflow"]);
});

test("the rare tools are deferred, and named in the first list alone", async () => {
  const host = await without();
  assert.deepEqual(
    [await isDeferred(host, "Workflow"), await isDeferred(host, "Bash")],
    [true, undefined],
  );
  assert.deepEqual(await listed(host), ["Workflow", "Monitor"]);
  host.context = 30_000;
  assert.deepEqual(await listed(host), ["Monitor"]);
});

for (const [why, more] of [
  ["the conversation began without the plugin", { context: 30_000 }],
  ["tool search is off", { tools: ["Workflow"] }],
  ["the user has switched that off", { files: { "/te/config.toml": "context.defer_tools=false" } }],
]) {
  test(`nothing is deferred where ${why}`, async () => {
    assert.equal(await isDeferred(await without(undefined, more), "Workflow"), undefined);
  });
}

test("a turn is joined between two requests, but not between its listings and its first", async () => {
  const host = await without();
  await host.heardPrompt();
  host.files[NOTE] = "/venv/python\n";
  await host.step(undefined, { model: "opus", index: 0 });
  assert.equal(host.children.length, 0);
  await host.step(undefined, { model: "opus", index: 1 });
  assert.deepEqual([host.sent("mod.plan").length, host.sent("mod.offer").length], [1, 1]);
});

test("a set-up that fails is told in the same session, once", async () => {
  const host = await without();
  host.files["/data/environment/failure"] = "No network.\n";
  await host.prompt();
  await host.prompt();
  assert.equal(host.told.length, 2);
  assert.match(host.told[1], /No network\. Each session tries again\.$/);
});

test("a second try is told as one, and only another cause is told again", async () => {
  const host = await without(() => ({ exitCode: 3, stdout: "No network.\n" }));
  host.files["/data/environment/failure"] = "No network.\n";
  await host.prompt();
  assert.match(host.told.join("|"), /^trying its set-up again[^|]* Last time: No network\.$/);
});

test("a set-up that leaves no word is begun again after a minute", async () => {
  const host = await without();
  for (const [seconds, begun] of [
    [59, 1],
    [2, 2],
  ]) {
    await host.wait(seconds);
    await host.prompt();
    assert.deepEqual([host.ran.length, host.told.length], [begun, 1]);
  }
});

test("a Python that is fine but does not start is a fault, and nothing is deferred", async () => {
  const host = await load();
  host.answers["mod.hello"] = (_, child) => child.exit();
  host.tools = ["ToolSearch", "Workflow"];
  await host.raise("session.start");
  assert.deepEqual([host.told, await isDeferred(host, "Workflow")], [[], undefined]);
});

/** Windows with these programs, of which set_up.py --check accepts those marked true. */
function onWindows(programs, env) {
  const answer = ([name, ...words]) => {
    if (!(name in programs)) throw new Error("no such program");
    if (words.includes("--detach")) return { exitCode: programs[name] ? 3 : 1, stdout: "" };
    return { exitCode: programs[name] || name === "uv" ? 0 : 9009 };
  };
  return without(answer, { platform: "windows", env });
}

for (const [programs, first] of [
  [{ py: true, python: true }, "py -3 -I"],
  [{ py: false, python: false, python3: true, uv: true }, "python3 -I"],
  [{ python: false, uv: true }, "uv run"],
]) {
  test(`on Windows the set-up runs by ${first}, with no shell, away from the project`, async () => {
    const host = await onWindows(programs);
    assert.ok(host.ran.at(-1).argv.join(" ").startsWith(first));
    assert.equal(host.ran.at(-1).argv.at(-1), "--detach");
    assert.deepEqual([...new Set(host.ran.map(({ cwd }) => cwd))], ["/plugin/hooks"]);
    assert.match(host.told.join(), /^setting itself up/);
  });
}

test("on Windows with no Python, winget is named, also by the slash command", async () => {
  const host = await onWindows({ python: false });
  const reply = await host.raise("command.run", { command: "tokeneconomizer", args: "usage" });
  assert.match(host.told[0], /no Python 3\.11 or newer\. Run `winget install/);
  assert.deepEqual(reply, { text: host.told[0], isTextDisplayOnly: true });
});

test("on Windows, a chosen Python that is gone is told, and no other is set up", async () => {
  const host = await load({ env: { TE_PYTHON: "C:/gone.exe" } });
  host.$.process.open = () => Promise.reject(new Error("no such program"));
  Object.assign(host, { platform: "windows", onRun: () => ({ exitCode: 1 }) });
  await host.raise("session.start");
  assert.deepEqual([host.ran.length, /TE_PYTHON/.test(host.told[0])], [1, true]);
});

test("on Windows, a Python that uv cannot fetch is told", async () => {
  const host = await onWindows({ uv: false });
  await settle();
  await host.prompt();
  assert.match(host.told.at(-1), /uv could not fetch/);
});
