// Passes the host's readings of a subscription's limits to Python, when they change.

import { ask, isActive } from "./bridge.js";

let passedOn;

export async function noteLimits(host, e, next) {
  const reading = JSON.stringify(e.rateLimits);
  if (isActive() && e.rateLimits.length && reading !== passedOn) {
    passedOn = reading;
    const { warnings = [] } = await ask(host, "ModLimits", { windows: e.rateLimits });
    for (const warning of warnings) host.tellUser(warning);
  }
  return next(e);
}
