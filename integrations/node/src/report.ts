import type { Answer } from "./native.js";

/** The score of a text, and the evidence for it. It is plain data. */
export interface Report {
  /** The score of the strongest passage. */
  score: number;
  /** Whether the score reaches the scanner's threshold. */
  suspicious: boolean;
  /** The distinct kinds of the hits, such as `instruction-override`. */
  kinds: string[];
  /** The evidence, in the order of the text. */
  hits: Hit[];
}

/** One place where a rule matched. */
export interface Hit {
  /** The rule's id. */
  rule: string;
  kind: string;
  /** What the hit adds to its passage's score. */
  weight: number;
  /** `input.slice(start, end)` is the match, whether the input is a string or bytes. */
  start: number;
  end: number;
  /** How the text was disguised, such as `base64` or `look-alike`. */
  disguises: string[];
  /** The match with secrets redacted, at most 80 characters. Only with the option `needles`. */
  needle?: string;
}

export function toReport(answer: Answer): Report {
  return answer === null
    ? { score: 0, suspicious: false, kinds: [], hits: [] }
    : JSON.parse(answer);
}
