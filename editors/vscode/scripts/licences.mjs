// The bundle holds other people's code, so their licences go into the package beside ours.
import { execSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const bundled = JSON.parse(execSync("npm query .prod")).filter(({ location }) => location);
const texts = [{ name: "ctxmode", path: "../.." }, ...bundled].map(({ name, path }) => {
  const file = readdirSync(path).find((each) => /^licen[cs]e/i.test(each));
  return `${name}\n\n${readFileSync(join(path, file), "utf8")}`;
});
writeFileSync("dist/LICENSES.txt", texts.join(`\n${"-".repeat(80)}\n`));
