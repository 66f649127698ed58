// Tells Python of a subscription's limits. That a request passed as paid extra usage shows only in
// its reply's headers, so those are kept until the host next measures the session.

import { ask } from "./pipe.js";

const PREFIX = "anthropic-ratelimit-unified-";
const NAMES = [
  "status",
  "representative-claim",
  "reset",
  "overage-status",
  "overage-disabled-reason",
];

const replies = new Map(); // by model, the latest that Python has not heard

/** It waits for nothing, so that no reply is held up. */
export function noteReply(e, answer) {
  const { status: code, headers } = answer?.value ?? {};
  if (!headers?.[`${PREFIX}status`]) return answer;
  const model = /^\{"model":"([^"]{1,200})"/.exec(e.init.body)?.[1] ?? "";
  const said = Object.fromEntries(NAMES.map((name) => [name, headers[PREFIX + name]]));
  replies.delete(model);
  replies.set(model, { model, code, headers: said, at: Date.now() });
  return answer;
}

export async function tellLimits(host, { rateLimits }) {
  const heard = [...replies.values()];
  replies.clear();
  if (!(rateLimits.length || heard.length)) return;
  await ask(host, "mod.limits", { windows: rateLimits, replies: heard });
}
