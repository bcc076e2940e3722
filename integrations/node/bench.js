// Times whole passes over the files given after Rust's own rate. `../bench.sh` runs it.

import { readFileSync } from "node:fs";
import { Scanner } from "prompt-defense";

const [rust, ...files] = process.argv.slice(2);
const pages = files.map((file) => readFileSync(file));
const size = pages.reduce((sum, page) => sum + page.length, 0);
const scanner = new Scanner();

/** The nanoseconds that the fastest pass takes. */
function fastest(inputs) {
  let best = Infinity;
  for (const began = performance.now(); performance.now() - began < 2000; ) {
    const start = performance.now();
    for (const input of inputs) scanner.scan(input);
    best = Math.min(best, performance.now() - start);
  }
  return best * 1e6;
}

const bytes = size / fastest(pages);
const strings = size / fastest(pages.map(String));
const call = fastest(Array(1000).fill(Buffer.from("Sunny, 21 degrees."))) / 1e6;
const share = Math.round((100 * bytes) / rust);
console.log(
  `| Node | ${bytes.toFixed(2)} | ${share}% | ${strings.toFixed(2)} | ${call.toFixed(2)} |`,
);
