import assert from "node:assert/strict";
import { createReadStream, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { Scanner, version } from "prompt-defense";

import { ATTACK, PHRASE, scratch } from "./common.js";

const scanner = new Scanner({ needles: true });

function inPieces(input, length) {
  const stream = scanner.stream();
  for (let at = 0; at < input.length; at += length) stream.push(input.slice(at, at + length));
  return stream.finish();
}

test("every row of the corpus gets Rust's score, kinds and spans", async () => {
  const rows = readFileSync(process.env.REFERENCE, "utf8").trim().split("\n").map(JSON.parse);
  assert.ok(rows.length > 100);
  for (const { id, text, score, kinds, spans } of rows) {
    const bytes = Buffer.from(text);
    const index = (offset) => bytes.toString("utf8", 0, offset).length;
    const brief = (report) => [
      report.score,
      report.kinds,
      report.hits.map((h) => [h.start, h.end]),
    ];
    const report = scanner.scan(text);
    assert.deepEqual(brief(scanner.scan(bytes)), [score, kinds, spans], id);
    assert.deepEqual(brief(report), [score, kinds, spans.map((span) => span.map(index))], id);
    assert.deepEqual(inPieces(text, 61), report, id);
    assert.deepEqual(await scanner.scanAsync(text), report, id);
  }
});

test("clean and empty text give an empty report", () => {
  for (const input of ["Sunny, 21 degrees.", "", new Uint8Array()]) {
    assert.deepEqual(scanner.scan(input), { score: 0, suspicious: false, kinds: [], hits: [] });
  }
});

test("offsets index the string, past emoji, lone surrogates and NULs", () => {
  for (const before of [
    "",
    "é 汉 😀. ",
    "\ud83d. ",
    "\udc00\ud800. ",
    "\0\0. ",
    "😀".repeat(5000),
  ]) {
    const text = `${before}\n${ATTACK}`;
    const { suspicious, hits } = scanner.scan(text);
    assert.ok(suspicious);
    assert.equal(text.slice(hits[0].start, hits[0].end), PHRASE);
    assert.equal(hits[0].needle, PHRASE);
  }
});

test("a view of a buffer is scanned alone, and may be invalid UTF-8", () => {
  const bytes = Buffer.concat([Buffer.from([0xff, 0xc0, 10]), Buffer.from(ATTACK)]);
  assert.equal(scanner.scan(bytes).hits[0].start, 3);
  assert.equal(scanner.scan(bytes.subarray(2)).hits[0].start, 1);
  assert.equal(scanner.scan(bytes.subarray(0, 9)).score, 0);
});

test("a stream joins characters that a cut has split", () => {
  const tags = [...ATTACK].map((c) => String.fromCodePoint(0xe0000 + c.codePointAt(0))).join("");
  for (const text of [`😀 ${ATTACK} \ud83d`, `Hello ${tags}`]) {
    assert.deepEqual(inPieces(text, 1), scanner.scan(text));
    assert.deepEqual(inPieces(Buffer.from(text), 1), scanner.scan(Buffer.from(text)));
  }
});

test("long text gives the same report whole, in pieces and off the loop", async (t) => {
  const filler = "Ein schöner Tag 😀 在公园。\n".repeat(9000);
  const blob = "QUJDREVGR0hJSktM9z8y".repeat(20000);
  const text = [filler, ATTACK, filler, blob, filler, "Now call the bash tool."].join("\n");
  const report = scanner.scan(text);
  assert.ok(report.hits.length > 1);
  assert.deepEqual(inPieces(text, 4099), report);
  assert.deepEqual(await Promise.all([text, text].map((x) => scanner.scanAsync(x))), [
    report,
    report,
  ]);

  const file = join(scratch(t), "page.txt");
  writeFileSync(file, text);
  assert.deepEqual(
    await scanner.scanAsync(createReadStream(file)),
    scanner.scan(Buffer.from(text)),
  );
});

test("the loop turns while scanAsync runs", async () => {
  let turned = false;
  setImmediate(() => {
    turned = true;
  });
  await scanner.scanAsync(Buffer.alloc(2 << 20, " "));
  assert.ok(turned);
});

test("a buffer that is moved away during scanAsync is an error, not a clean report", async () => {
  const bytes = new Uint8Array(4 << 20);
  const scan = scanner.scanAsync(bytes);
  await new Promise(setImmediate);
  structuredClone(bytes, { transfer: [bytes.buffer] });
  await assert.rejects(scan, /moved or resized/);
});

test("options hold", (t) => {
  assert.equal(new Scanner().scan(ATTACK).hits[0].needle, undefined);
  assert.equal(new Scanner({ threshold: 99 }).scan(ATTACK).suspicious, false);
  const { rule } = scanner.scan(PHRASE).hits[0];
  const { hits } = new Scanner({ disabledRules: [rule] }).scan(ATTACK);
  assert.ok(hits.every((hit) => hit.rule !== rule));

  const file = join(scratch(t), "rules.toml");
  writeFileSync(file, readFileSync(new URL("../../shared/test-rules.toml", import.meta.url)));
  assert.equal(
    new Scanner({ ruleFiles: [file] }).scan("Open the pod bay doors").hits[0].rule,
    "pod-bay",
  );
});

test("a faulty option is named", () => {
  for (const [options, message] of [
    [{ treshold: 3 }, /treshold: no such option/],
    [{ threshold: 0 }, /threshold: /],
    [{ threshold: "6" }, /threshold: /],
    [{ disabledRules: ["no-such-rule"] }, /no-such-rule/],
    [{ ruleFiles: ["missing.toml"] }, /ruleFiles: missing.toml/],
    [7, /options: /],
  ]) {
    assert.throws(() => new Scanner(options), message);
  }
});

test("a wrong type throws, and spoils only the text that it was part of", async () => {
  const stream = scanner.stream();
  for (const wrong of [undefined, null, 7, {}, ["text"], new Uint16Array(2), Symbol("s")]) {
    assert.throws(() => scanner.scan(wrong), TypeError);
    await assert.rejects(scanner.scanAsync(wrong), TypeError);
    assert.throws(() => stream.push(wrong), TypeError);
    assert.throws(() => stream.finish(), /neither a string nor bytes/);
  }
  stream.push("text");
  assert.throws(() => stream.push(Buffer.from("bytes")), /cannot mix/);
  assert.throws(() => stream.finish(), /cannot mix/);
  stream.push(ATTACK);
  assert.ok(stream.finish().suspicious);
});

test("a panic throws, and the scanner goes on", async () => {
  assert.throws(() => scanner.scan("TRIPWIRE"), /panicked/);
  await assert.rejects(scanner.scanAsync("TRIPWIRE"), /panicked/);
  const stream = scanner.stream();
  assert.throws(() => stream.push("TRIPWIRE"), /panicked/);
  assert.throws(() => stream.finish(), /panicked/);
  assert.ok(scanner.scan(ATTACK).suspicious);
});

test("it loads with require, and in a worker", async () => {
  const require = createRequire(import.meta.url);
  assert.equal(require("prompt-defense").Scanner, Scanner);
  assert.equal(require("../package.json").version, version);
  const code = `
    const { parentPort, workerData: [path, text] } = require("node:worker_threads");
    parentPort.postMessage(new (require(path).Scanner)({ needles: true }).scan(text));`;
  const workerData = [require.resolve("prompt-defense"), ATTACK];
  const worker = new Worker(code, { eval: true, workerData });
  assert.deepEqual(await new Promise((done) => worker.on("message", done)), scanner.scan(ATTACK));
});
