// Stands in for the plugin's command hooks, so that they need not start a Python of their own.

import { ask, claimSteps, connect, hasSteps, isActive, isConnected, mark, newId } from "./pipe.js";
import { lacksPython, logCommand, notice } from "./setup.js";

const PROMPT = "UserPromptSubmit";
const claims = []; // prompts typed in mid-turn can have their hooks running at once

/** A prompt must have exactly one outcome, so each is claimed by itself, after its answer. */
export async function standInAtPrompt(host, e, next) {
  if (!isConnected()) return next(e);
  const id = newId();
  const reply = await ask(host, PROMPT, e, id);
  // Python answers, and no policy hides these events, so the turn's other ones are claimed too.
  if (reply) await claimSteps(host);
  return merged(reply, await claiming(host, reply ? "answered" : id, e, next));
}

/** Has Python answer a step's or a turn's end, beside the hooks that settings and plugins have. */
export async function standIn(host, e, next, more = {}) {
  if (!hasSteps()) return next(e);
  return merged(...(await Promise.all([ask(host, e.hook_event_name, { ...e, ...more }), next(e)])));
}

/** `/tokeneconomizer …`, answered for the user's eyes alone. */
export async function runCommand(host, e, next) {
  await connect(host);
  if (isActive() && lacksPython()) {
    await logCommand(host).catch(() => {});
    return { text: notice(), isTextDisplayOnly: true };
  }
  if (!isConnected()) return next(e);
  const [id, fields] = [newId(), { prompt: `/${e.command} ${e.args}`, is_displayed: true }];
  const reply = await ask(host, PROMPT, fields, id);
  if (!reply) return claiming(host, id, e, next);
  return { text: reply.reason ?? "That did not finish. Run `te doctor`.", isTextDisplayOnly: true };
}

/** After a fault the child may have logged the outcome, so launch.sh is given the record's id. */
async function claiming(host, word, e, next) {
  const update = () => mark(host, "TE_PROMPT", claims.slice(-1)).catch(() => {});
  claims.push(word);
  await update();
  try {
    return await next(e);
  } finally {
    claims.splice(claims.indexOf(word), 1);
    await update();
  }
}

/** Python's reply has the form of a command hook's. Another hook's block or stop comes first. */
function merged(reply, theirs) {
  if (!reply) return theirs;
  const { additionalContext, suppressOriginalPrompt } = reply.hookSpecificOutput ?? {};
  const result = { ...theirs };
  if (additionalContext) {
    result.additionalContext = [...(theirs.additionalContext ?? []), additionalContext];
  }
  if (theirs.block !== undefined || theirs.preventContinuation) return result;
  if (reply.decision === "block") return { ...result, block: reply.reason, suppressOriginalPrompt };
  if (reply.continue !== false) return result;
  return { ...result, preventContinuation: true, stopReason: reply.stopReason };
}
