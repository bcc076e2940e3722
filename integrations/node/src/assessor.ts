import { type NativeAssessor, native } from "./native.js";
import { payload } from "./values.js";

/** Settings for the tools whose name fits a glob. */
export interface ToolConfig {
  name: string;
  /** How far their results are trusted. */
  result?: "external" | "local" | "trusted";
  /** What their calls can do. */
  call?: "read-only" | "file-writer" | "shell" | "patch" | "code" | "messenger" | "other";
  /** The ids of rules that are off for their results. */
  disabledRules?: readonly string[];
}

export interface AssessorConfig {
  /** Globs of further paths that raise `credential-path`. */
  credentialPaths?: readonly string[];
  /** Globs of further paths at which a write raises `self-modify`. */
  protectedPaths?: readonly string[];
  tools?: readonly ToolConfig[];
}

/** What is dangerous about one call. It is no verdict. */
export interface Assessment {
  /** Such as `network-exfil`; empty for a harmless call. */
  signals: string[];
  /** What raised the signals, redacted. */
  evidence: string;
  /** The limit that the call passed, if any. It is then not known to be harmless. */
  limit: string | null;
}

/** Judges tool calls. */
export class Assessor {
  readonly #native: NativeAssessor;

  /** Throws if a key is unknown or faulty. */
  constructor(config: AssessorConfig = {}) {
    this.#native = new native.Assessor(JSON.stringify(config));
  }

  /** `args` is an object, the JSON text of one, or the tool's only argument. */
  assess(tool: string, args: unknown): Assessment {
    if (typeof tool !== "string") throw new TypeError("the tool's name must be a string");
    return JSON.parse(this.#native.assess(tool, ...payload(args)));
  }
}
