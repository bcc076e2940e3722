/** Sees prompt injection in what an AI agent's tools bring back. It observes and never blocks. */

import { native } from "./native.js";

export { type Assessment, Assessor, type AssessorConfig, type ToolConfig } from "./assessor.js";
export {
  type Config,
  Guard,
  type GuardOptions,
  type Outcome,
  type Status,
  type TaintedSession,
  type TraceRecord,
} from "./guard.js";
export type { Input } from "./native.js";
export type { Hit, Report } from "./report.js";
export { Scanner, type ScannerOptions, type Stream } from "./scanner.js";

/** The version of the library. */
export const version: string = native.VERSION;
