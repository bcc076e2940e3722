// Times whole passes over the files given after Rust's own rate. `../bench.sh` runs it.

import { readFileSync } from "node:fs";
import { Scanner } from "prompt-defense";

const [rust, ...files] = process.argv.slice(2);
const pages = files.map((file) => readFileSync(file));
const size = pages.reduce((sum, page) => sum + page.length, 0);
const scanner = new Scanner();

/** The nanoseconds of a whole pass, with each input at its best time. */
function fastest(inputs, repeats = 1) {
  const best = inputs.map(() => Infinity);
  for (const began = performance.now(); performance.now() - began < 5000; ) {
    inputs.forEach((input, at) => {
      const start = performance.now();
      for (let left = repeats; left > 0; left--) scanner.scan(input);
      best[at] = Math.min(best[at], performance.now() - start);
    });
  }
  return (best.reduce((sum, time) => sum + time) * 1e6) / repeats;
}

const bytes = size / fastest(pages);
const strings = size / fastest(pages.map(String));
const call = fastest([Buffer.from("Sunny, 21 degrees.")], 1000) / 1000;
const share = Math.round((100 * bytes) / rust);
console.log(
  `| Node | ${bytes.toFixed(2)} | ${share}% | ${strings.toFixed(2)} | ${call.toFixed(2)} |`,
);
