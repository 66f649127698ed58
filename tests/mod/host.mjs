// A fake Claude Code for the mod, with a fake Python at the other end of its pipe.

import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/** A host that has loaded its own copy of the mod, whose modules hold state. */
export async function load({ env = {}, installed } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "te-mod-"));
  cpSync(new URL("../../hooks", import.meta.url), folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  if (installed) {
    writeFileSync(join(folder, "installed.js"), `export default ${JSON.stringify(installed)};`);
  }
  const { register } = await import(pathToFileURL(join(folder, "register.js")));
  rmSync(folder, { recursive: true });
  const host = new Host({ TE_PYTHON: "/python", ...env });
  register((event, ...rest) => {
    const made = { event, hook: rest.at(-1), matcher: rest.length > 1 ? rest[0] : {} };
    host.hooks.push(made);
    return { catch: (onFault) => Object.assign(made, { onFault }) };
  });
  return host;
}

export async function started(options) {
  const host = await load(options);
  await host.raise("session.start");
  return host;
}

/** A host in which Python has answered a prompt, and so has the events of its turn. */
export async function inTurn() {
  const host = await started();
  await host.classic("UserPromptSubmit");
  return host;
}

class Host {
  hooks = [];
  children = [];
  now = 0;
  timers = [];
  told = []; // to the user
  asked = []; // each event that Python was sent
  /** By event: a reply, or a function of the fields and the child. With undefined it is silent. */
  answers = { "mod.hello": { seconds: { UserPromptSubmit: 30 }, leastChars: 4, pid: 9 } };
  sessionId = "s1";
  context;
  model = "opus";
  tools = ["Bash", "Workflow"];
  agents = [];
  state = { status: "idle" };
  pings = [];
  onPing = () => ({ usage: { cache_read_input_tokens: 9 } });
  api = []; // the conversation
  settings = {};
  files = {};
  stored = {};
  platform = "linux";
  ran = []; // each program but the resident Python
  onRun = () => ({ exitCode: 0, stdout: "" }); // as setup.sh where Python is fine
  refused = []; // variables that a policy keeps the mod from setting

  constructor(env) {
    this.env = env;
    this.$ = {
      plugin: { name: "tokeneconomizer", root: "/plugin" },
      ui: { log: (text) => this.told.push(text) },
      tool: {
        list: async () => this.tools.map((name) => ({ name })),
        register: async ({ name }) => ({ tool: `mcp__tokeneconomizer__${name}` }),
      },
      settings: { read: async ({ key } = {}) => (key ? this.settings[key] : this.settings) },
      fs: {
        read: async (path) => this.files[path] ?? Promise.reject(new Error("missing")),
        exists: async (path) => !path.includes("gone"),
      },
      store: {
        get: async (key) => this.stored[key],
        set: async (key, value) => Object.assign(this.stored, { [key]: value }),
      },
      env: {
        get: async (name) => env[name],
        set: async (name, value) => {
          if (this.refused.includes(name)) throw new Error("$.env.set: by policy");
          if (value === undefined) delete env[name];
          else env[name] = value;
          return {};
        },
      },
      clock: {
        now: async () => this.now,
        after: (ms, work) => {
          const timer = { at: this.now + ms, work };
          this.timers.push(timer);
          return { cancel: () => Object.assign(timer, { work: () => {} }) };
        },
      },
      agent: { list: async () => this.agents },
      model: {
        complete: async (request) => {
          this.pings.push({ at: this.now / 1000, ...request });
          return this.onPing(request);
        },
      },
      session: {
        id: async () => this.sessionId,
        messages: async () => this.api,
        model: async () => this.model,
        cwd: async () => "/work",
        info: async () => ({
          transcriptPath: `/t/${this.sessionId}.jsonl`,
          state: this.state,
          platform: this.platform,
        }),
        usage: async () => ({
          startedAt: 5,
          context: { tokens: this.context },
          promptCache: { expiresAt: 9_000 },
          cost: { usd: this.usd ?? 0 },
        }),
      },
      process: {
        hookEnv: async () => ({ CLAUDE_PID: "7", CLAUDE_PLUGIN_DATA: "/data" }),
        run: async (argv, options) => {
          this.ran.push({ argv, ...options });
          return this.onRun(argv);
        },
        open: async ({ argv }) => ({ token: this.children.push(new Child(this, argv)) - 1 }),
        send: async ({ token, text }) => this.children[token].receive(text),
        read: ({ token }) => this.children[token].read(),
        signal: async ({ token, signal }) => this.children[token].signals.push(signal),
        close: async ({ token }) => this.children[token].exit(),
      },
    };
  }

  /** Runs the mod's hook for an event. `core` is all that lies beneath it. */
  raise(event, e = {}, core = () => ({}), signal = undefined) {
    const found = this.hooks.find((h) => h.event === event && fits(h.matcher, e));
    const next = Object.assign((given) => core(given), { trace: [{ index: 1 }], signal });
    if (!found?.onFault) return found ? found.hook(this.$, e, next) : core(e);
    return (async () => found.hook(this.$, e, next))().catch(() => found.onFault(this.$, e, next));
  }

  prompt(fields = {}, core = undefined) {
    return this.raise("prompt.submit", { origin: { kind: "composer" }, ...fields }, core);
  }

  /** A prompt with its hooks, which a policy would hide. */
  heardPrompt(fields = {}, result = () => ({})) {
    return this.prompt(fields, async (e) => (await this.classic("UserPromptSubmit")) && result(e));
  }

  classic(event, fields = {}, core = undefined, signal = undefined) {
    return this.raise(`classic.${event}`, { hook_event_name: event, ...fields }, core, signal);
  }

  /** One request. Returns the environment as it was while that was made. */
  async step(response = { usage: { output_tokens: 1 }, toolUses: [] }, e = { model: "opus" }) {
    let during;
    const env = this.env;
    async function* core() {
      during = { ...env };
      yield "a chunk";
      return response;
    }
    for await (const _ of this.raise("turn.step", e, core));
    return during;
  }

  /** A tool's result joins the conversation. Returns what is sent. */
  async append(id, content, fields = {}) {
    const message = { content: [{ type: "tool_result", tool_use_id: id, content }] };
    const e = { door: "tool-result", origin: { kind: "tool" }, message, ...fields };
    return (await this.raise("session.append", e, (given) => given)).message.content[0].content;
  }

  async wait(seconds) {
    for (let second = 0; second < seconds; second += 1) {
      await settle();
      this.now += 1000;
      const due = this.timers.filter(({ at }) => at <= this.now);
      this.timers = this.timers.filter((timer) => !due.includes(timer));
      for (const timer of due) timer.work();
    }
    await settle();
  }

  sent(event) {
    return this.asked.filter((each) => each.event === event).map((each) => each.fields);
  }

  faults() {
    const words = this.env.TE_MOD_FAULTS?.trim().split(" ").slice(1) ?? [];
    return words.map((word) => word.split(",").slice(1).join(" "));
  }
}

function fits(wanted, given) {
  if (wanted instanceof RegExp) return wanted.test(given);
  if (wanted?.constructor !== Object) return [wanted].flat().includes(given);
  return Object.entries(wanted).every(([key, each]) => fits(each, given?.[key]));
}

class Child {
  signals = [];
  writes = [];
  isRunning = true;
  #input = "";
  #pieces = [];
  #wake = () => {};

  constructor(host, argv) {
    Object.assign(this, { host, argv });
  }

  receive(text) {
    if (!this.isRunning) throw new Error("the pipe is closed");
    this.writes.push(text);
    this.#input += text;
    if (!this.#input.endsWith("\n")) return;
    const [header, fields] = this.#input.trimEnd().split("\n").map(JSON.parse);
    this.#input = "";
    this.id = header.id;
    if (!header.event) return this.reply(this.onFacts(fields));
    this.host.asked.push({ ...header, fields });
    const answer = this.host.answers[header.event] ?? {};
    this.reply(typeof answer === "function" ? answer(fields, this) : answer);
  }

  reply(reply) {
    if (reply) this.write(`${JSON.stringify({ id: this.id, reply })}\n`);
  }

  fetch(needs, onFacts) {
    this.onFacts = onFacts;
    this.write(`${JSON.stringify({ id: this.id, needs })}\n`);
  }

  /** In two pieces, with noise between them, as a real pipe may give it. */
  write(text) {
    this.#pieces.push(
      { stream: "stdout", text: text.slice(0, 3) },
      { stream: "stderr", text: "a warning\n" },
      { stream: "stdout", text: text.slice(3) },
    );
    this.#wake();
  }

  exit() {
    this.isRunning = false;
    this.#pieces.push({ exit: { code: 1 } });
    this.#wake();
  }

  async read() {
    while (!this.#pieces.length) {
      await new Promise((resolve) => {
        this.#wake = resolve;
      });
    }
    return this.#pieces.shift();
  }
}

/** Lets all that can happen without the test happen. */
export const settle = () => new Promise(setImmediate);
