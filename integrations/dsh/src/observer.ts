/** Tells the guard what happens in DSH. */

import type { Session, SessionEvent } from "@deepseek-ai/dsh-session";
import type { PostToolDecision, ToolExecution, ToolExecutionResult } from "@deepseek-ai/dsh-tools";

import type { Guard, Outcome } from "#prompt-defense";

import { delivered, textOf, withHeaders } from "./results.js";

/** Messages that carry another agent's words, which no tool result shows. */
const AGENT_MESSAGES = ["agent-message", "subagent-settled"];

/** The outcome with the highest score for each tool that a script has called. */
type Nested = Map<string, Outcome>;

/** No method throws: a failure is recorded, and leaves the host's call as it was. */
export class Observer {
  readonly #guard: Guard;
  /** By session, then by the id of the outer call. */
  readonly #scripts = new Map<string, Map<string, Nested>>();

  constructor(guard: Guard) {
    this.#guard = guard;
  }

  onCall(exec: ToolExecution): void {
    this.#safely("pre-execute", exec, (id) => {
      // The plugin may have been loaded after this session was created.
      if (exec.agent) this.#join(exec.agent.session);
      this.#guard.toolCall(id, exec.name, exec.arguments);
    });
  }

  /** `decision`, which is that of the later listeners, with any header added. */
  onResult(
    exec: ToolExecution,
    result: ToolExecutionResult,
    decision: PostToolDecision,
  ): PostToolDecision {
    const marked = this.#safely("post-execute", exec, (id) => {
      const isNested = exec.parent !== undefined;
      const content = delivered(result, decision, isNested);
      const outcome = this.#guard.toolResult(id, exec.name, exec.arguments, content);
      if (isNested) {
        // A script sees only the value, so the header waits for the script's own result.
        if (outcome.header) this.#hold(id, exec, outcome);
        return decision;
      }
      const nested = this.#scripts.get(id)?.get(exec.callId)?.values() ?? [];
      const headers = [...nested, outcome].flatMap(({ header }) => header ?? []);
      return withHeaders(headers, result, decision);
    });
    return marked ?? decision;
  }

  onSettled(exec: ToolExecution): void {
    this.#safely("result", exec, (id) => this.#scripts.get(id)?.delete(exec.callId));
  }

  onStart(session: Session): void {
    this.#safely("session", { agent: { session } }, () => this.#join(session));
  }

  onEvent(session: Session, event: SessionEvent): void {
    this.#safely("session", { agent: { session } }, (id) => {
      if (event.type !== "user/message") return;
      const kind: string = event.data.source.kind;
      // A sub-agent's prompt has the kind `user` too, but a model wrote it.
      if (kind === "user" && session.header.origin !== "subagent") {
        this.#guard.humanMessage(id);
      } else if (AGENT_MESSAGES.includes(kind)) {
        this.#guard.toolResult(id, kind, {}, textOf(event.data.content));
      }
    });
  }

  onEnd(session: Session): void {
    this.#safely("session", { agent: { session } }, (id) => {
      this.#scripts.delete(id);
      this.#guard.sessionEnd(id);
    });
  }

  #join({ id, header }: Session): void {
    if (header?.origin === "subagent" && header.parentSession) {
      this.#guard.subagentStart(id, header.parentSession);
    }
  }

  #hold(id: string, { rootCallId, name }: ToolExecution, outcome: Outcome): void {
    const scripts = this.#scripts.get(id) ?? new Map<string, Nested>();
    const nested: Nested = scripts.get(rootCallId) ?? new Map();
    if (score(outcome) >= score(nested.get(name))) nested.set(name, outcome);
    this.#scripts.set(id, scripts.set(rootCallId, nested));
  }

  #safely<T>(
    stage: string,
    origin: { agent?: { session: Session } },
    work: (sessionId: string) => T,
  ): T | undefined {
    let id = "default";
    try {
      id = origin.agent?.session.id ?? id;
      return work(id);
    } catch (error) {
      this.#guard.recordError(id, `${stage}: ${error instanceof Error ? error.message : "failed"}`);
      return undefined;
    }
  }
}

function score(outcome: Outcome | undefined): number {
  return Math.max(0, ...(outcome?.records ?? []).map((record) => record.score ?? 0));
}
