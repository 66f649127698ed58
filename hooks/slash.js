// `/tokeneconomizer …` is answered by blocking the prompt. With a mod that hears of prompts, the
// host then puts it back in the input box, where the user's next words would be added to it.

import { isActive } from "./bridge.js";

const OURS = /^\/tokeneconomizer(:tokeneconomizer)?(\s|$)/;
const LOOKS = 50;
const PAUSE_MS = 10;

/** The host fills the box only after the hook has returned, so this looks a few times. */
export function clearAnswered(host, text, looks = LOOKS) {
  if (!(isActive() && looks && OURS.test(text))) return;
  host.after(PAUSE_MS, async () => {
    const box = await host.readBox();
    if (box.text.trim() === text.trim()) await host.fillBox("");
    else if (!box.text) clearAnswered(host, text, looks - 1);
  });
}
