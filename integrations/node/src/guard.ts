import { inspect } from "node:util";

import type { AssessorConfig } from "./assessor.js";
import { type Answer, type NativeGuard, native } from "./native.js";
import { payload } from "./values.js";

/** The keys of `prompt-defense.toml`. */
export interface Config extends AssessorConfig {
  /** False means no work and no files. */
  enabled?: boolean;
  /** Whether results get the header. */
  tagExternal?: boolean;
  /** Whether dangerous calls under taint are recorded. */
  observeDanger?: boolean;
  /** The score that taints. */
  taintThreshold?: number;
  /** The trace file, relative to the home unless absolute. */
  tracePath?: string;
  headerLanguage?: "en" | "zh";
  /** Files of further rules, found like `tracePath`. */
  ruleFiles?: readonly string[];
  /** The ids of rules that are off for every tool. */
  disabledRules?: readonly string[];
}

export interface GuardOptions {
  /** Where the trace goes. By default, the command line's home. */
  home?: string;
  /** Used in place of the home's `prompt-defense.toml`. */
  config?: Config;
  /** Record a faulty config key and go on with its default, rather than throw. */
  lenient?: boolean;
  /** Keep taint and counters in the home, for every process that uses it. */
  shared?: boolean;
}

/** What the guard made of an event. It holds no verdict: the host always goes ahead. */
export interface Outcome {
  /** A line to put before the result, without a line end. */
  header: string | null;
  /** What was appended to the trace. */
  records: TraceRecord[];
}

/** One line of the trace. */
export interface TraceRecord {
  atMs: number;
  /** Such as `injection-hit`, `taint-set`, `danger-observed`, `taint-clear` or `error`. */
  phase: string;
  sessionId: string;
  build: string;
  tool?: string;
  score?: number;
  kinds?: string[];
  needle?: string;
  rules?: string[];
  source?: string;
  signals?: string[];
  evidence?: string;
  note?: string;
}

/** Whether the guard is on duty, and what it has seen. */
export type Status = {
  enabled: boolean;
  taintThreshold: number;
  tracePath: string;
  build: string;
  externalCount: number;
  hitCount: number;
  dangerCount: number;
  clearedCount: number;
  errorCount: number;
  taintedSessions: TaintedSession[];
  /** Faulty config keys, and files that cannot be used. */
  problems: string[];
};

export type TaintedSession = { sessionId: string; tool: string; score: number; atMs: number };

/** A missing id means the session `default`. */
type SessionId = string | null | undefined;

/**
 * Marks external content, taints sessions, and records what they then do.
 *
 * No event throws, whatever its values: a fault becomes an `error` record.
 */
export class Guard {
  /** False when the config switches the guard off, and a host need not call it at all. */
  readonly enabled: boolean;
  readonly #native: NativeGuard;

  constructor({ home, config, lenient = false, shared = false, ...unknown }: GuardOptions = {}) {
    for (const key of Object.keys(unknown)) {
      throw new TypeError(`${key}: no such option; settings belong in \`config\``);
    }
    this.#native = new native.Guard(home, JSON.stringify(config), lenient, shared);
    this.enabled = this.#native.isEnabled();
  }

  /** A tool is about to run. Under taint, a dangerous call is recorded. */
  toolCall(sessionId: SessionId, tool: string, args: unknown): Outcome {
    return this.#observe(sessionId, (id) =>
      this.#native.toolCall(id, name(tool), ...payload(args)),
    );
  }

  /** A tool returned, or failed with a message. The result is a string, bytes or any other value. */
  toolResult(sessionId: SessionId, tool: string, args: unknown, result: unknown): Outcome {
    return this.#observe(sessionId, (id) =>
      this.#native.toolResult(id, name(tool), ...payload(args), ...payload(result)),
    );
  }

  /** A person wrote to the agent. Call it only on evidence: it clears the taint. */
  humanMessage(sessionId?: SessionId): Outcome {
    return this.#observe(sessionId, (id) => this.#native.humanMessage(id));
  }

  /** The session is a sub-agent of another, and from now on shares its taint. */
  subagentStart(sessionId: SessionId, parentId: SessionId): Outcome {
    return this.#observe(sessionId, (id) => this.#native.subagentStart(id, name(parentId)));
  }

  /** The session ended. Its agent's taint stays, since a session can be resumed. */
  sessionEnd(sessionId?: SessionId): Outcome {
    return this.#observe(sessionId, (id) => this.#native.sessionEnd(id));
  }

  /** Counts and records a failure in your own code that connects the guard. */
  recordError(sessionId: SessionId, note: string): Outcome {
    return this.#observe(sessionId, (id) => this.#native.recordError(id, name(note)));
  }

  /** The counters and the tainted sessions. Show an agent only its own, by giving its id. */
  status(sessionId?: string): Status {
    return JSON.parse(this.#native.status(sessionId));
  }

  #observe(sessionId: SessionId, event: (id: string) => Answer): Outcome {
    let answer: Answer = null;
    try {
      if (this.enabled) answer = event(name(sessionId));
    } catch (error) {
      answer = this.#native.recordError("", `the event was not read: ${name(error)}`);
    }
    return answer === null ? { header: null, records: [] } : JSON.parse(answer);
  }
}

function name(value: unknown): string {
  if (typeof value === "string") return value;
  return value === null || value === undefined ? "" : inspect(value);
}
