/** Reads and marks tool results, keeping whatever other plugins have made of them. */

import { randomUUID } from "node:crypto";

import type { ContentBlock, UserMessage } from "@deepseek-ai/dsh-llm";
import type { PostToolDecision, ToolExecutionResult } from "@deepseek-ai/dsh-tools";

declare module "@deepseek-ai/dsh-llm" {
  interface MessageSourceMap {
    "prompt-defense": { kind: "prompt-defense" };
  }
}

/** What the caller will get: the model reads the content, and a script the value. */
export function delivered(
  result: ToolExecutionResult,
  decision: PostToolDecision,
  toScript: boolean,
): unknown {
  if (decision.kind !== "accept") return textOf(decision.feedback ?? []);
  if (Object.hasOwn(decision, "value")) return decision.value;
  return toScript && !result.isError ? result.value : textOf(decision.content ?? result.content);
}

/** The blocks without their wrapping, which would set the parts of one sentence apart. */
export function textOf(blocks: readonly ContentBlock[]): unknown {
  const parts = blocks.map((block) => (block.type === "text" ? block.text : block));
  return parts.every((part) => typeof part === "string") ? parts.join("\n") : parts;
}

/** `decision` with `headers` before the result. Another plugin's refusal stays as it is. */
export function withHeaders(
  headers: readonly string[],
  result: ToolExecutionResult,
  decision: PostToolDecision,
): PostToolDecision {
  if (headers.length === 0 || decision.kind !== "accept") return decision;
  // DSH joins the blocks of a long result with nothing between them.
  const header: ContentBlock = { type: "text", text: `${headers.join("\n")}\n` };
  if (!Object.hasOwn(decision, "value")) {
    const content = [header, ...(decision.content ?? result.content)];
    return { ...decision, content } as PostToolDecision;
  }
  // A decision cannot have both a value and content, so the header becomes a message.
  const message: UserMessage = {
    id: randomUUID() as UserMessage["id"],
    role: "user",
    content: [header],
    source: { kind: "prompt-defense" },
  };
  return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), message] };
}
