// Builds the Node package and copies it to binding/, then the plugin's TypeScript into dist/.
// Its arguments go to `cargo build`.
//
// The plugin carries its own copy, so that installing it asks no registry for anything.

import { execFileSync, execSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";

process.chdir(import.meta.dirname);

execFileSync(process.execPath, ["../node/build.js", ...process.argv.slice(2)], {
  stdio: "inherit",
});
rmSync("binding", { recursive: true, force: true });
for (const part of ["dist", "addons"]) {
  cpSync(`../node/${part}`, `binding/${part}`, { recursive: true });
}
cpSync("../../LICENSE", "LICENSE");
execSync("npm exec --no -- tsc", { stdio: "inherit" });
