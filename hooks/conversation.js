// The live conversation, in the form that tokeneconomizer/claude/live.py reads.

import { textOf } from "./results.js";

export const isSummary = (text) => text?.startsWith("This session is being continued");

/** Only what the model was sent. A result's own record can hold what a hook redacted. */
export function conversation(messages, apiMessages) {
  const rows = messages.map(({ role, text, toolUses, toolResults }) => ({
    role,
    text,
    toolUses: toolUses.map(({ tool_use_id, tool, input }) => ({ tool_use_id, tool, input })),
    toolResults: toolResults?.map(({ tool_use_id, text, isError }) => ({
      tool_use_id,
      text,
      isError,
    })),
  }));
  const api = apiMessages.map(({ role, content }) => ({
    role,
    content: content.map(({ text, id, tool_use_id, content }) => {
      const sent = tool_use_id && textOf(content);
      // The rows have the result itself, so it matters here only if the host has added to it.
      return { text, id, tool_use_id, content: sent?.includes("<system-reminder>") ? sent : "" };
    }),
  }));
  return { rows, api };
}

/** Outside a compaction, a terminal's rows begin with those from before the last one. */
export async function liveConversation(host) {
  const [rows, api] = await Promise.all([host.messages(), host.messages({ as: "api" })]);
  const summary = summaryIn(api);
  const start = rows.findLastIndex((row) => row.text.trim() === summary);
  return conversation(rows.slice(Math.max(start, 0)), api);
}

/** The text of the summary or the digest with which the conversation begins, if it does. */
export function summaryIn(api) {
  const firstReply = api.findIndex((message) => message.role === "assistant");
  const blocks = (firstReply < 0 ? api : api.slice(0, firstReply)).flatMap((m) => m.content);
  return blocks.find((b) => isSummary(b.text))?.text.trim();
}
