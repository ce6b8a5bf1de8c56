// Lets `npm start` and `npm test` be the first command in a fresh clone. Plain JavaScript, as nothing is installed yet.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

if (!existsSync("node_modules/.package-lock.json")) execSync("npm ci --no-audit --no-fund", { stdio: "inherit" });
