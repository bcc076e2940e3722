/** Turns JavaScript values into what the addon takes. */

import { types } from "node:util";

import type { Input, Payload } from "./native.js";

export function isInput(value: unknown): value is Input {
  return typeof value === "string" || types.isUint8Array(value);
}

export function checkInput(value: unknown): Input {
  if (isInput(value)) return value;
  throw new TypeError(`expected a string or a Uint8Array, not ${typeName(value)}`);
}

/** Any value at all. One that JSON cannot hold, such as a cycle, is handed over as unread. */
export function payload(value: unknown): Payload {
  if (isInput(value)) return ["text", value];
  try {
    return ["json", JSON.stringify(value, withHiddenText) ?? "null"];
  } catch {
    return ["unread", `this ${typeName(value)} cannot be written as JSON`];
  }
}

/** JSON would drop the text in these values, and they would look clean. */
function withHiddenText(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return value;
  // `value` has been through `toJSON`, which turns a Buffer into numbers.
  const original = this[key];
  if (types.isUint8Array(original) || types.isArrayBuffer(original)) {
    return new TextDecoder().decode(original);
  }
  if (types.isMap(value) || types.isSet(value)) return [...value];
  if (types.isNativeError(value)) return { ...value, message: value.message, cause: value.cause };
  if (isUnfinished(value)) throw new TypeError("its text is yet to come");
  return value;
}

/** A promise, a generator, a stream, or the likes of a `Response` and a `Blob`. */
function isUnfinished(value: object): boolean {
  return (
    types.isPromise(value) ||
    types.isGeneratorObject(value) ||
    Symbol.asyncIterator in value ||
    ("arrayBuffer" in value && typeof value.arrayBuffer === "function")
  );
}

function typeName(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}
