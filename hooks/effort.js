// The effort of the main loop's requests. governor/effort.py decides, once for each turn.

import { ask } from "./pipe.js";
import { chosen } from "./plan.js";

let turn; // while it is lowered: the model, its usual effort, and the lower one
let isChosen = false; // by a skill in this turn
let hasFailed = false; // a call, since the last request
let sawFailure = false; // the last request carried one

export function noteChosenEffort() {
  isChosen = true;
}

export function noteResults(e) {
  if (!e.agentId) hasFailed ||= e.message.content.some((block) => block.is_error);
}

export async function withEffort(host, e) {
  [sawFailure, hasFailed] = [hasFailed, false];
  if (e.index === 0 && chosen().lowersEffort && !isChosen) {
    const usual = { model: e.model, effort: e.effort };
    turn = { ...usual, lower: (await ask(host, "mod.turn", usual))?.effort };
  }
  const applies = turn?.lower && !isChosen && e.effort === turn.effort && e.model === turn.model;
  return applies ? { ...e, effort: turn.lower } : e;
}

export async function afterTurn(host, e) {
  const fields = { reason: e.reason, has_failed: sawFailure || hasFailed };
  [turn, isChosen, sawFailure, hasFailed] = [undefined, false, false, false];
  if (chosen().lowersEffort) await ask(host, "mod.turn_end", fields);
}
