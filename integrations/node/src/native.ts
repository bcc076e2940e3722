/** Loads the addon, and declares what `native/lib.rs` exports. */

import { createRequire } from "node:module";

/** Text to scan. A `Buffer` is a `Uint8Array`. */
export type Input = string | Uint8Array;

/** Any value, in one of the forms in which the addon takes it. */
export type Payload = [form: "text" | "json" | "unread", data: Input];

/** A report or an outcome as JSON, or null for an empty one. */
export type Answer = string | null;

export interface NativeStream {
  push(piece: Input): void;
  pushAsync(piece: Input): Promise<void>;
  fail(reason: string): void;
  finish(): Answer;
}

export interface NativeScanner {
  scan(input: Input): Answer;
  stream(): NativeStream;
}

export interface NativeAssessor {
  assess(tool: string, ...args: Payload): string;
}

export interface NativeGuard {
  isEnabled(): boolean;
  toolCall(session: string, tool: string, ...args: Payload): Answer;
  toolResult(session: string, tool: string, ...argsAndResult: [...Payload, ...Payload]): Answer;
  humanMessage(session: string): Answer;
  subagentStart(session: string, parent: string): Answer;
  sessionEnd(session: string): Answer;
  recordError(session: string, note: string): Answer;
  status(session?: string): string;
}

interface Addon {
  VERSION: string;
  Scanner: new (options: string) => NativeScanner;
  Assessor: new (config: string) => NativeAssessor;
  Guard: new (
    home: string | undefined,
    config: string | undefined,
    lenient: boolean,
    shared: boolean,
  ) => NativeGuard;
}

function load(): Addon {
  const platform = `${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url)(`../addons/${platform}.node`);
  } catch (cause) {
    const advice = "run `npm pack` in integrations/node on this machine";
    throw new Error(`prompt-defense has no working addon for ${platform}: ${advice}`, { cause });
  }
}

export const native: Addon = load();
