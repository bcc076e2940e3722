// Builds the addon for this machine into addons/, and the TypeScript into dist/.
// Its arguments go to `cargo build`.

import { execFileSync, execSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";

process.chdir(import.meta.dirname);

const cargo = ["build", "--locked", "--message-format=json-render-diagnostics"];
const messages = execFileSync("cargo", [...cargo, ...process.argv.slice(2)], {
  encoding: "utf8",
  stdio: ["ignore", "pipe", "inherit"],
  maxBuffer: Infinity,
});
const library = messages
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .findLast((message) => message.target?.kind.includes("cdylib")).filenames[0];

const addon = `addons/${process.platform}-${process.arch}.node`;
mkdirSync("addons", { recursive: true });
// Writing over an addon would crash any process that has it loaded.
rmSync(addon, { force: true });
copyFileSync(library, addon);
copyFileSync("../../LICENSE", "LICENSE");
execSync("npm exec --no -- tsc", { stdio: "inherit" });
