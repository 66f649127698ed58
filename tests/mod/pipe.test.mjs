import assert from "node:assert/strict";
import { test } from "node:test";
import { inTurn, load, settle, started } from "./host.mjs";

/** What a prompt's command hook is told: of this prompt, and of the turn's other events. */
async function claimsAtPrompt(host) {
  const look = () => ({ seen: [host.env.TE_PROMPT, host.env.TE_STEPS] });
  return (await host.classic("UserPromptSubmit", {}, look)).seen;
}

test("one Python serves the session, and no shell starts it", async () => {
  const host = await started();
  await host.prompt();
  await host.classic("Stop");
  await host.prompt();
  assert.equal(host.children.length, 1);
  const { argv } = host.children[0];
  assert.deepEqual([argv[0], argv.at(-1)], ["/python", "/plugin"]);
  await host.wait(60);
  assert.deepEqual([host.env.TE_RESIDENT, host.timers], ["7: 9 ", []]);
});

for (const [place, env, platform = "linux"] of [
  ["/data/environment/python", {}],
  ["/home/ada/te/state/python", { TE_HOME: "~/te" }],
  ["/xdg/tokeneconomizer/state/python", { XDG_DATA_HOME: "/xdg" }],
  ["/home/ada/.local/share/tokeneconomizer/state/python", {}],
  ["/home/ada/Library/Application Support/tokeneconomizer/state/python", {}, "macos"],
  ["C:\\Local/tokeneconomizer/state/python", { LOCALAPPDATA: "C:\\Local" }, "windows"],
  ["C:\\Ada\\te/state/python", { TE_HOME: "~\\te", USERPROFILE: "C:\\Ada" }, "windows"],
]) {
  test(`Python is found by the note in ${place}`, async () => {
    const host = await load({ env: { TE_PYTHON: "", HOME: "/home/ada", ...env } });
    host.platform = platform;
    host.files = { "/data/environment/python": "/gone/python\n", [place]: "/venv/python\n" };
    await host.raise("session.start");
    assert.equal(host.children[0].argv[0], "/venv/python");
  });
}

test("the copy of te install runs the Python and the code that it names", async () => {
  const host = await started({ installed: { python: "/uv/python", code: "/uv/lib" } });
  const { argv } = host.children[0];
  assert.deepEqual([argv[0], argv.at(-1)], ["/uv/python", "/uv/lib"]);
});

for (const [why, env] of [
  ["TE_DISABLE is set", { TE_DISABLE: "1" }],
  ["another install came first", { TE_MOD: "7 tokeneconomizer-mod" }],
]) {
  test(`the mod rests where ${why}`, async () => {
    const host = await started({ env });
    await host.prompt();
    assert.deepEqual(await claimsAtPrompt(host), [undefined, undefined]);
    assert.deepEqual([host.children, host.faults()], [[], []]);
  });
}

test("a mod that may set no variable rests, and has that recorded once", async () => {
  const host = Object.assign(await load(), { refused: ["TE_MOD"] });
  await host.raise("session.start");
  await host.prompt();
  assert.deepEqual(await claimsAtPrompt(host), [undefined, undefined]);
  assert.equal(host.asked.length, 1);
  assert.match(host.asked[0].variables.TE_MOD_FAULTS, /^7: \w+,mod.hello,variable_refused $/);
  assert.equal(host.children[0].isRunning, false);
});

test("an outer host's mark, or that of this plugin before an update, does not keep it out", async () => {
  for (const TE_MOD of ["77 tokeneconomizer-mod", "7 tokeneconomizer"]) {
    assert.equal((await started({ env: { TE_MOD } })).children.length, 1);
  }
});

test("events are claimed once Python has answered, and a prompt only while its hooks run", async () => {
  const host = await started();
  await host.classic("Stop");
  assert.deepEqual([host.sent("Stop"), host.env.TE_STEPS], [[], undefined]);
  host.answers.UserPromptSubmit = () => ({ systemMessage: `${host.env.TE_PROMPT}` });
  assert.deepEqual(await claimsAtPrompt(host), ["7: answered ", "7: 9 "]);
  assert.deepEqual([host.told, host.env.TE_PROMPT], [["undefined"], undefined]);
  await host.classic("Stop");
  assert.equal(host.sent("Stop").length, 1);
});

test("a mod that is loaded anew takes away the claims of the one before", async () => {
  const env = { TE_MOD: "7 tokeneconomizer", TE_STEPS: "7: 8 ", TE_RESIDENT: "7: 9 " };
  const host = await started({ env: { ...env, TE_PYTHON: "" } });
  assert.deepEqual([host.env.TE_STEPS, host.env.TE_RESIDENT], [undefined, undefined]);
  assert.equal((await started({ env })).env.TE_STEPS, undefined);
});

test("of two prompts at once, the first to end leaves the other's claim", async () => {
  const host = await started();
  let release;
  const slow = host.classic("UserPromptSubmit", {}, () => new Promise((r) => (release = r)));
  await host.classic("UserPromptSubmit");
  assert.equal(host.env.TE_PROMPT, "7: answered ");
  release({});
  await slow;
  assert.equal(host.env.TE_PROMPT, undefined);
});

test("the plugin's mod rests beside a te install whose launcher is there", async () => {
  for (const [launcher, children] of [
    ["#!/bin/sh", 0],
    [undefined, 1],
  ]) {
    const host = await load({ env: { CLAUDE_CONFIG_DIR: "/c" } });
    host.settings.hooks = ["sh '/uv/launch.sh' UserPromptSubmit installed || true"];
    host.files = { "/c/skills/tokeneconomizer/launcher": "/uv/l.sh\n", "/uv/l.sh": launcher };
    await host.raise("session.start");
    assert.equal(host.children.length, children);
  }
});

test("a read that Esc cuts short is no fault, and its late reply is passed over", async () => {
  const [host, esc] = [await inTurn(), new AbortController()];
  const { read } = host.$.process;
  host.$.process.read = async () => {
    esc.abort();
    throw new Error("cut short");
  };
  await host.classic("Stop", {}, undefined, esc.signal);
  host.$.process.read = read;
  host.answers.Stop = { systemMessage: "the second" };
  await host.classic("Stop");
  assert.deepEqual([host.told, host.faults(), host.children.length], [["the second"], [], 1]);
});

test("where Python does not start, nothing is claimed, and that is named once", async () => {
  const host = await load();
  host.answers["mod.hello"] = (_, child) => child.exit();
  await host.raise("session.start");
  await host.prompt();
  assert.deepEqual(await claimsAtPrompt(host), [undefined, undefined]);
  assert.deepEqual(host.faults(), ["mod.hello process_not_started"]);
  assert.equal(host.env.TE_RESIDENT, undefined);
});

for (const [how, name, answer] of [
  ["dies", "process_died", (_, child) => child.exit()],
  ["writes no JSON", "process_garbled", (_, child) => child.write("nonsense\n")],
  ["answers another id", "process_garbled", (_, child) => child.write('{"id":1,"reply":{}}\n')],
  ["answers no object", "process_garbled", () => "text"],
  ["hangs", "deadline", () => undefined],
]) {
  test(`if the child ${how}, the command hooks go on and the next prompt starts another`, async () => {
    const host = await inTurn();
    host.answers.Stop = answer;
    const stopping = host.classic("Stop", {}, () => ({ block: "another hook's" }));
    await host.wait(10);
    assert.deepEqual(await stopping, { block: "another hook's" });
    assert.deepEqual(host.faults(), [`Stop ${name}`]);
    assert.deepEqual([host.env.TE_RESIDENT, host.env.TE_STEPS], [undefined, undefined]);
    await host.classic("SubagentStop");
    assert.deepEqual([host.children.length, host.children[0].isRunning], [1, false]);
    await host.prompt();
    assert.deepEqual([host.children.length, host.env.TE_RESIDENT], [2, "7: 9 "]);
  });
}

test("after a fault at a prompt, the command hook is told the id of the outcome", async () => {
  const host = await started();
  host.answers.UserPromptSubmit = (_, child) => child.exit();
  assert.deepEqual(await claimsAtPrompt(host), [`7: ${host.asked.at(-1).id} `, undefined]);
});

test("an event has the time that Python gave it, from when its turn comes", async () => {
  const host = await inTurn();
  host.answers.UserPromptSubmit = () => undefined;
  const prompt = host.classic("UserPromptSubmit");
  await settle();
  const both = Promise.all([prompt, host.classic("Stop")]);
  await host.wait(29);
  assert.deepEqual([host.faults(), host.sent("Stop")], [[], []]);
  host.children[0].reply({});
  await both;
  assert.equal(host.sent("Stop").length, 1);
});

test("Esc interrupts Python, which lives on", async () => {
  const [host, esc] = [await started(), new AbortController()];
  host.answers.UserPromptSubmit = () => undefined;
  const prompt = host.classic("UserPromptSubmit", {}, undefined, esc.signal);
  await settle();
  esc.abort();
  host.children[0].reply({});
  await prompt;
  assert.deepEqual([host.children[0].signals, host.children[0].isRunning], [["SIGINT"], true]);
});

test("after an update the event goes to a new child, but not for ever", async () => {
  const host = await inTurn();
  host.answers.Stop = (_, child) => ({ isOutdated: child === host.children[0] });
  await host.classic("Stop");
  assert.deepEqual([host.children.length, host.faults(), host.env.TE_STEPS], [2, [], "7: 9 "]);
  host.answers.Stop = { isOutdated: true };
  await host.classic("Stop");
  assert.deepEqual([host.children.length, host.faults()], [3, ["Stop process_garbled"]]);
});

test("a change to the variables in the host's settings restarts it, and TE_DISABLE ends it", async () => {
  const host = await started();
  const running = () => host.children.map((child) => child.isRunning);
  host.settings.env = { TE_PROFILE: "lean" };
  await host.prompt();
  assert.deepEqual(running(), [false, true]);
  host.env.TE_DISABLE = "1";
  await host.prompt();
  assert.deepEqual([running(), host.env.TE_RESIDENT], [[false, false], undefined]);
});

test("Python is given the facts that it asks for, but for one that the host refuses", async () => {
  const host = await inTurn();
  let given;
  host.answers.Stop = (_, child) =>
    child.fetch(["settings", "context", "commands"], (facts) => {
      given = facts;
      return {};
    });
  await host.classic("Stop");
  assert.deepEqual(given, {
    session_id: "s1",
    transcript_path: "/t/s1.jsonl",
    cwd: "/work",
    settings: {},
    context: null,
  });
});

test("a long event is written in pieces that the host takes, with no character split", async () => {
  const [host, text] = [await inTurn(), "😀".repeat(1_500_000)];
  await host.classic("Stop", { text });
  const { writes } = host.children[0];
  assert.ok(writes.every((piece) => piece.isWellFormed() && Buffer.byteLength(piece) <= 2 ** 22));
  assert.ok(host.sent("Stop")[0].text === text);
});

test("a reply joins the other hooks', whose block wins", async () => {
  const host = await started();
  host.answers.UserPromptSubmit = {
    continue: false,
    stopReason: "an answer",
    systemMessage: "tokeneconomizer: a notice",
    hookSpecificOutput: { additionalContext: "ours" },
  };
  const beside = (theirs) => host.classic("UserPromptSubmit", {}, () => theirs);
  assert.deepEqual(await beside({ additionalContext: ["theirs"] }), {
    additionalContext: ["theirs", "ours"],
    preventContinuation: true,
    stopReason: "an answer",
  });
  assert.deepEqual(host.told, ["a notice"]);
  assert.deepEqual(await beside({ block: "no" }), { block: "no", additionalContext: ["ours"] });
});

test("the slash command is shown and never sent, also when it failed", async () => {
  const host = await started();
  const run = () => host.raise("command.run", { command: "tokeneconomizer", args: "usage" });
  assert.equal((await run()).isTextDisplayOnly, true);
  host.answers.UserPromptSubmit = ({ prompt }) => ({ decision: "block", reason: `<${prompt}>` });
  assert.deepEqual(await run(), { text: "</tokeneconomizer usage>", isTextDisplayOnly: true });
});
