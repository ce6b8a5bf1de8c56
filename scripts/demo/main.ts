/** `npm start`: finds the sample shop's two bugs with the real executable, and cleans up. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import colours from "picocolors";
import { PACKAGE_ROOT } from "../../src/package-files.js";
import { startLocally, startWithCompose } from "./shop.js";

const FAILING = "/orders/7";
const REORDER = JSON.stringify({ like: 3, country: "fr" });
const START_LIMIT_MS = 90_000;

const say = (text: string) => console.log(`\n${colours.bold(text)}`);

function podbreak(args: string[], { quiet = false } = {}) {
  if (!quiet) say(`$ podbreak ${args.map((word) => (word.includes(" ") ? `'${word}'` : word)).join(" ")}`);
  const env = { ...process.env, ...(process.stdout.isTTY && { FORCE_COLOR: "1" }) };
  const child = spawn(process.execPath, [join(PACKAGE_ROOT, "dist/podbreak.js"), ...args], { cwd: PACKAGE_ROOT, env });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  if (!quiet) child.stdout.pipe(process.stdout, { end: false });
  if (!quiet) child.stderr.pipe(process.stderr, { end: false });
  const exited = once(child, "close");
  let isClosed = false;
  child.once("close", () => (isClosed = true));
  return {
    child,
    async printed(pattern: RegExp): Promise<string> {
      while (!pattern.test(output)) {
        if (isClosed) throw new Error(`podbreak ${args[0]} ended early.`);
        await Promise.race([once(child.stdout, "data"), once(child.stderr, "data"), exited]);
      }
      return pattern.exec(output)?.[0] ?? "";
    },
    async succeeded(): Promise<void> {
      if ((await exited)[0] !== 0) throw new Error(`podbreak ${args[0]} failed.`);
    },
  };
}

async function until(isSo: () => Promise<boolean>): Promise<void> {
  for (const deadline = Date.now() + START_LIMIT_MS; !(await isSo().catch(() => false)); await delay(200)) {
    if (Date.now() > deadline) throw new Error("The shop did not come up.");
  }
}

const shop = startWithCompose() ?? (await startLocally());
process.once("exit", shop.stop).once("SIGINT", () => process.exit(130));
const forward = podbreak(["port-forward", shop.target, `:${shop.port}`], { quiet: true });
process.once("exit", () => forward.child.kill());

const address = await forward.printed(/127\.0\.0\.1:\d+(?= )/);
const statusOf = async (path: string) =>
  (await fetch(`http://${address}${path}`, { headers: { connection: "close" } })).status;
await until(async () => (await statusOf("/health")) === 200);
say(`GET ${FAILING} returns ${await statusOf(FAILING)}.`);
await until(async () => Boolean(await podbreak(["logs", shop.target], { quiet: true }).printed(/^ZeroDivisionError/m)));

await podbreak(["plan", shop.target]).succeeded();
await podbreak(["snapshot", shop.target, "--replay"]).succeeded();

const prompt = podbreak(["attach", shop.target, "--plan"]);
await prompt.printed(/Breakpoint 1[\s\S]*commands/);
const answer = statusOf(FAILING);
await prompt.printed(/Locals/);
say("(podbreak) p coupon.category in categories");
prompt.child.stdin.end("p coupon.category in categories\ncontinue\n");
await Promise.all([prompt.succeeded(), answer]);

say("The coupon is for books, and the order has none.");

const headers = { connection: "close", "content-type": "application/json" };
const reorder = async () =>
  (await fetch(`http://${address}/orders`, { method: "POST", headers, body: REORDER })).text();
say(`POST /orders with ${REORDER} returns ${await reorder()}. Shipping is not free, and nothing is logged.`);
const folder = mkdtempSync(join(tmpdir(), "podbreak-demo-"));
process.once("exit", () => rmSync(folder, { recursive: true }));
const saved = join(folder, "order.json");
const recorder = podbreak(["record", shop.target, "--only", "POST /orders", "--save", saved]);
await recorder.printed(/Armed/);
await Promise.all([reorder(), recorder.succeeded()]);
await podbreak(["view", saved, "--history", "rate"]).succeeded();

say("The country is in lower case, and an `except` hides that. The shop was never restarted. Cleaning up.");
process.exit();
