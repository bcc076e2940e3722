/** The prompt-defense plugin for DeepSeek Harness. It observes and never blocks. */

import { homedir } from "node:os";
import { join } from "node:path";

import type { Context } from "@deepseek-ai/cordis";
import { defineTool, type ToolDefinition } from "@deepseek-ai/dsh-tools";
import z from "@deepseek-ai/schemastery";

import { Guard, type Config as GuardConfig } from "#prompt-defense";

import { Observer } from "./observer.js";

export const name = "dsh-prompt-defense";

export const inject = ["tools"];

/** The guard's further keys, such as `ruleFiles`, pass through this schema to the guard. */
export const Config: z = z.object({
  enabled: z.boolean().default(true).description("Whether the plugin does anything."),
  tagExternal: z.boolean().default(true).description("Put a header before external content."),
  observeDanger: z.boolean().default(true).description("Record dangerous calls under taint."),
  taintThreshold: z.number().default(6).description("The score that taints a session."),
  tracePath: z
    .string()
    .default("prompt-defense-trace.jsonl")
    .description("The trace file, relative to DSH's home unless absolute."),
});

export function apply(ctx: Context, config: GuardConfig): void {
  if (config.enabled === false) return;
  const home = process.env.DSH_HOME?.trim() || join(homedir(), ".dsh");
  const guard = new Guard({ home, config, lenient: true });
  const observer = new Observer(guard);

  // A listener that throws fails the tool call. `next` runs once, and its errors are not ours.
  ctx.on("tools/pre-execute", (exec, next) => {
    observer.onCall(exec);
    return next();
  });
  ctx.on("tools/post-execute", async (exec, result, next) =>
    observer.onResult(exec, result, await next()),
  );
  ctx.on("tools/result", (exec) => void observer.onSettled(exec));
  ctx.on("session/created", (session) => observer.onStart(session));
  ctx.on("session/event", (session, event) => observer.onEvent(session, event));
  ctx.on("session/disposed", (session) => observer.onEnd(session));
  ctx.tools.register(statusTool(guard));
}

function statusTool(guard: Guard): ToolDefinition {
  return defineTool({
    name: "prompt_defense_status",
    description:
      "Shows whether the prompt-injection monitor is on, its counters, and whether this session " +
      "has read suspicious content since the user's last message.",
    parameters: {},
    output: {
      schema: { type: "object", additionalProperties: true },
      render: (_args, status) => [{ type: "text", text: JSON.stringify(status, null, 2) }],
    },
    execute: async (_args, exec) => guard.status(exec.agent?.session.id ?? "default"),
  });
}
