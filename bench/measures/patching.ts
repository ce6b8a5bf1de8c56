import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { answersOf, Copy, gunicorn } from "../../test/patching/checkout.js";
import { Mcp } from "../../test/support/mcp.js";
import { start } from "../../test/support/podbreak.js";
import { startContainer, startReplicas } from "../../test/support/service.js";
import { ms, ROUNDS, type Row, Samples } from "../report.js";
import { ALIKE, compare } from "../twins.js";
import { imageOf, workload } from "../workloads.js";

const { app } = workload("routes.py");

const VERSIONS = ["3.11", "3.12", "3.13", "3.14"] as const;

export async function patching(): Promise<Row[]> {
  const rows = [await saving()];
  for (const version of VERSIONS) rows.push(...(await speed(version)));
  return rows;
}

/** From the write until the command says that the patch is live. Each worker's answer is then checked. */
async function saving(): Promise<Row> {
  await using service = await startReplicas({ app: gunicorn("on_flask", "--threads", "4") }, 2);
  using copy = new Copy();
  await using running = await start(["patch", service.target, "--watch"], { cwd: copy.root });
  await running.until(/Armed/, "stderr");
  const samples = new Samples();
  for (let round = 0, word = "plain"; round < 4 * ROUNDS; round++) {
    const old = word;
    word = `word ${round}`;
    await samples.time("save", () => {
      // Each also moves the lines below it, so that every function of the file gets new code.
      copy.edit(["pricing.py", `return "${old}"\n`, `return "${word}"\n\n`]);
      return running.until(/Live in 4 workers/);
    });
    if ((await answersOf(service, 4)).plain !== word) throw new Error("The save is not live.");
  }
  return {
    measure: "ms from a save until it is live in four workers",
    detail: `at worst ${ms(samples.worst("save"))}`,
    value: samples.median("save"),
    goal: { under: 300 },
  };
}

/**
 * The edit leaves the instructions as many as they were, and the twin is never touched. Where a code object lands in
 * memory changes its speed a little, so each round patches anew. The function does little but call itself, and its
 * speed varies by about 0.02 from run to run.
 */
async function speed(version: (typeof VERSIONS)[number]): Promise<Row[]> {
  const image = imageOf(version);
  await using service = await startContainer({ app, image, ...ALIKE });
  await using twin = await startContainer({ app, image, ...ALIKE });
  const [, usual, untouched] = await compare(service, twin, "/calls");
  const source = mkdtempSync(join(tmpdir(), "podbreak-bench-"));
  cpSync(app.folder, source, { recursive: true });
  const file = join(source, "routes.py");
  writeFileSync(file, readFileSync(file, "utf8").replace("n < 2", "n <= 1"));
  await using mcp = await Mcp.start(["--source", source]);
  const samples = new Samples();
  const sample = async (name: string) => samples.add(name, (await compare(service, twin, "/calls", 40))[2] / untouched);
  for (let round = 0; round < ROUNDS; round++) {
    const { patched } = await mcp.call("patch", { container: service.target });
    if (patched.length !== 1) throw new Error("The function was not patched.");
    await sample("patched");
    await mcp.call("patch", { container: service.target, revert: true });
    await sample("reverted");
  }
  rmSync(source, { recursive: true });
  return ["patched", "reverted"].map((name) => ({
    measure: `${version}: speed of ${name} code`,
    detail: `of ${ms(usual)}`,
    value: samples.median(name),
    goal: { atLeast: 0.98 },
  }));
}
