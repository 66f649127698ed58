// The mod: glue between the host's events and Python, with no policy of its own.
// The host allows one hook without a matcher for each event, so those are all here.

import { claim, release } from "./bridge.js";

export function register(on) {
  on("session.start", async ($, e, next) => {
    await claim($);
    return next(e);
  });

  on("prompt.submit", async ($, e, next) => {
    await claim($); // /clear and /resume change the session, and start none
    return next(e);
  });

  on("session.end", { reason: "unload" }, async ($, e, next) => {
    await release($);
    return next(e);
  });
}
