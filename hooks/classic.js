// Stands in for the plugin's command hooks, so that they need not start a Python of their own.

import { ask, connect, isConnected, mark, newId } from "./pipe.js";

const PROMPT = "UserPromptSubmit";
const claims = []; // one for each event whose command hooks are running

/** Has Python answer a command hook's event, and then runs the hooks that settings and plugins have. */
export async function standIn(host, e, next) {
  if (!isConnected()) return next(e);
  const [id, event] = [newId(), e.hook_event_name];
  const reply = await ask(host, event, e, { id, signal: next.signal });
  if (!reply) return event === PROMPT ? claiming(host, `unsure=${id}`, e, next) : next(e);
  return merged(reply, await claiming(host, event, e, next));
}

/** `/tokeneconomizer …`, answered for the user's eyes alone. */
export async function runCommand(host, e, next) {
  await connect(host);
  if (!isConnected()) return next(e);
  const [id, fields] = [newId(), { prompt: `/${e.command} ${e.args}`, is_displayed: true }];
  const reply = await ask(host, PROMPT, fields, { id, signal: next.signal });
  if (!reply) return claiming(host, `unsure=${id}`, e, next);
  return { text: reply.reason ?? "That did not finish. Run `te doctor`.", isTextDisplayOnly: true };
}

/**
 * launch.sh leaves at once for an event that is claimed. After a fault, the child may or may not
 * have logged a prompt's outcome, so launch.sh is told to look for the record's id.
 */
async function claiming(host, claim, e, next) {
  const update = () => mark(host, "TE_ANSWERED", claims).catch(() => {});
  claims.push(claim);
  await update();
  try {
    return await next(e);
  } finally {
    claims.splice(claims.indexOf(claim), 1);
    await update();
  }
}

/** Python's reply has the form of a command hook's. Another hook's block or stop comes first. */
function merged(reply, theirs) {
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
