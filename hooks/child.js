// One running Python, and the messages to and from it. hook/resident.py describes them.

const FIRST_SECONDS = 10; // the greeting gives the time for every later event
const PIECES = /.{1,1000000}/gsu; // the host takes 4 MiB in one write

/** Its message is the name under which it is recorded. */
export class Fault extends Error {}

export class Child {
  greeting = {}; // what it said of itself when it started
  abandoned = new Set(); // the ids of events whose replies nobody waits for
  #token;
  #received = "";
  #waiting;
  #isWatching = false;

  constructor(token) {
    this.#token = token;
  }

  /** One event, from its request to its reply, within its time. `lookUp` finds facts for it. */
  async converse(host, header, input, lookUp) {
    // Esc cancels a command hook, and must not wait for a local model here either.
    const esc = header.event.startsWith("mod.") ? undefined : host.esc;
    const interrupt = () => host.signal(this.#token, "SIGINT").catch(() => {});
    const late = new Promise((_, reject) => {
      this.#waiting = { seconds: this.greeting.seconds?.[header.event] ?? FIRST_SECONDS, reject };
    });
    this.#watch(host);
    esc?.addEventListener("abort", interrupt);
    try {
      return await Promise.race([this.#untilReply(host, header, input, lookUp), late]);
    } finally {
      this.#waiting = undefined;
      esc?.removeEventListener("abort", interrupt);
    }
  }

  end(host) {
    return host.close(this.#token).catch(() => {});
  }

  /** Counts down the time of the event that is waiting. A timer for each would slow every step. */
  #watch(host) {
    if (this.#isWatching) return;
    this.#isWatching = true;
    host.after(1000, () => {
      this.#isWatching = false;
      if (!this.#waiting) return;
      this.#waiting.seconds -= 1;
      if (this.#waiting.seconds > 0) this.#watch(host);
      else this.#waiting.reject(new Fault("deadline"));
    });
  }

  async #untilReply(host, header, input, lookUp) {
    let sending = this.#send(host, header, input);
    for (;;) {
      const [message] = await Promise.all([this.#receive(host), sending]);
      if (this.abandoned.has(message?.id)) continue;
      if (message?.id !== header.id) throw new Fault("process_garbled");
      if (message.reply?.constructor === Object) return message.reply;
      if (!Array.isArray(message.needs)) throw new Fault("process_garbled");
      sending = this.#send(host, { id: header.id }, await lookUp(message.needs));
    }
  }

  async #send(host, header, body) {
    const text = `${JSON.stringify(header)}\n${JSON.stringify(body)}\n`;
    for (const piece of text.match(PIECES)) await host.send(this.#token, piece);
  }

  async #receive(host) {
    while (!this.#received.includes("\n")) {
      const piece = await host.read(this.#token);
      if (piece.exit) throw new Fault("process_died");
      if (piece.stream === "stdout") this.#received += piece.text;
    }
    const end = this.#received.indexOf("\n");
    const line = this.#received.slice(0, end);
    this.#received = this.#received.slice(end + 1);
    try {
      return JSON.parse(line);
    } catch {
      throw new Fault("process_garbled");
    }
  }
}
