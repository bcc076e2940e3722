import { type Input, type NativeScanner, type NativeStream, native } from "./native.js";
import { type Report, toReport } from "./report.js";
import { checkInput, isInput } from "./values.js";

export interface ScannerOptions {
  /** The score at which text is suspicious; 6 by default. */
  threshold?: number;
  /** Files of further rules. */
  ruleFiles?: readonly string[];
  /** The ids of rules to switch off. */
  disabledRules?: readonly string[];
  /** Whether each hit gets a `needle`. */
  needles?: boolean;
}

/** How much `scanAsync` copies for the other thread at a time, which is all that the loop waits for. */
const SLICE_LENGTH = 512 * 1024;

/** Scores text. Make one and keep it. */
export class Scanner {
  readonly #native: NativeScanner;

  /** Throws if an option is unknown or faulty, or a rule file is. */
  constructor(options: ScannerOptions = {}) {
    this.#native = new native.Scanner(JSON.stringify(options));
  }

  /** Scans a string, or bytes where they lie. */
  scan(input: Input): Report {
    return toReport(this.#native.scan(checkInput(input)));
  }

  /**
   * Scans off the event loop: a string, bytes, or the pieces of one text, such as a file stream or
   * the body of a response. Any number of scans may run at once.
   */
  async scanAsync(input: Input | AsyncIterable<Input>): Promise<Report> {
    const [stream, pairs] = [this.#native.stream(), new SurrogatePairs()];
    for await (const piece of isAsyncIterable(input) ? input : [input]) {
      const { length } = checkInput(piece);
      for (let from = 0; from < length; from += SLICE_LENGTH) {
        await stream.pushAsync(pairs.join(slice(piece, from, length)));
      }
    }
    stream.push(pairs.flush());
    return toReport(stream.finish());
  }

  /** Starts a stream with this scanner's options. */
  stream(): Stream {
    return new Stream(this.#native.stream());
  }
}

/** Scans a text that arrives in pieces, which are all strings or all bytes, without holding it. */
export class Stream {
  readonly #native: NativeStream;
  readonly #pairs = new SurrogatePairs();

  /** Use {@link Scanner.stream}. */
  constructor(stream: NativeStream) {
    this.#native = stream;
  }

  /** Scans the next piece. If it throws, so will `finish`: part of the text was not scanned. */
  push(piece: Input): void {
    if (!isInput(piece)) this.#native.fail("a piece was neither a string nor bytes");
    this.#native.push(this.#pairs.join(checkInput(piece)));
  }

  /** Ends the text and gives its report. The stream is then ready for another text. */
  finish(): Report {
    try {
      this.#native.push(this.#pairs.flush());
    } catch {
      // The stream remembers, and `finish` both throws and resets it.
    }
    return toReport(this.#native.finish());
  }
}

/** Holds back the first half of a character that a cut between two strings has split. */
class SurrogatePairs {
  #held = "";

  join(piece: Input): Input {
    if (typeof piece !== "string") return piece;
    const text = this.flush() + piece;
    const last = text.charCodeAt(text.length - 1);
    if (!(last >= 0xd800 && last <= 0xdbff)) return text;
    this.#held = text.slice(-1);
    return text.slice(0, -1);
  }

  flush(): string {
    const held = this.#held;
    this.#held = "";
    return held;
  }
}

function slice(piece: Input, from: number, length: number): Input {
  if (piece.length !== length) throw new Error("the buffer was moved or resized during the scan");
  const to = from + SLICE_LENGTH;
  return typeof piece === "string" ? piece.slice(from, to) : piece.subarray(from, to);
}

function isAsyncIterable(value: unknown): value is AsyncIterable<Input> {
  return Symbol.asyncIterator in Object(value);
}
