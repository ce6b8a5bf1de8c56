/** How the planner scales with the log and with the checkout. Run with `npx tsx bench/plan.ts`. */
import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  createReadStream,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { SourceMap } from "../src/inspect/source/source-map.js";
import { readLog } from "../src/plan/log/log-reader.js";
import { makePlan } from "../src/plan/planner.js";

const CORPUS = fileURLToPath(new URL("../test/plan/samples/corpus", import.meta.url));
const MB = 1e6;
const BUNDLE = "measure.mjs";

/** Each measurement has a process of its own, so that its peak memory is its own. */
async function measureHere(log: string, root: string): Promise<void> {
  const [started, cpu] = [performance.now(), process.cpuUsage()];
  const source = await SourceMap.derive({
    root,
    hints: { importPath: [], workingDirs: [], runningFiles: [], mounts: [] },
  });
  const { targets } = await makePlan({ log: await readLog(createReadStream(log)), source });
  const { user, system } = process.cpuUsage(cpu);
  const figures = [(performance.now() - started) / 1000, (user + system) / 1e6, process.resourceUsage().maxRSS / 1000];
  console.log(...figures, `${targets[0]?.file_hint}:${targets[0]?.line}`);
}

function measure(label: string, log: string, root: string): number {
  const output = execFileSync(process.execPath, [join(dirname(log), BUNDLE), log, root], { encoding: "utf8" });
  const [seconds, cpu, peak, target] = output.trim().split(" ");
  console.log(
    `${label.padEnd(32)} ${Number(seconds).toFixed(2)} s  ${Number(cpu).toFixed(2)} s CPU  ${Number(peak).toFixed(0)} MB  ${target}`,
  );
  return Number(cpu);
}

function writeLog(file: string, sample: string, bytes: number): string {
  const block = sample.repeat(Math.ceil(MB / sample.length));
  writeFileSync(file, "");
  for (let written = 0; written < bytes; written += Buffer.byteLength(block)) appendFileSync(file, block);
  return file;
}

/** One FastAPI app of `packages` packages, each with a router and nine modules of about 4 KB. */
function writeCheckout(root: string, packages: number): string {
  const filler = Array.from(
    { length: 40 },
    (_, n) => `def step_${n}(order, rate):\n    total = order.total * rate + ${n}\n    return round(total, 2)\n\n\n`,
  ).join("");
  let main = "from fastapi import FastAPI\n\napp = FastAPI()\n";
  for (let n = 0; n < packages; n++) {
    mkdirSync(join(root, `part${n}`), { recursive: true });
    for (let module = 0; module < 9; module++) writeFileSync(join(root, `part${n}`, `logic${module}.py`), filler);
    const router = `router = APIRouter(prefix="/things${n}")\n\n\n@router.get("/{id}")\ndef read(id):\n    return id\n\n\n`;
    writeFileSync(join(root, `part${n}`, "api.py"), router + filler);
    main += `from part${n} import api as api${n}\napp.include_router(api${n}.router, prefix="/v1")\n`;
  }
  writeFileSync(join(root, "main.py"), main);
  return root;
}

function compare(folder: string): void {
  const sample = (name: string) => readFileSync(join(CORPUS, "logs", name), "utf8");
  const [log, shop] = [join(folder, "log"), join(CORPUS, "apps/shopapi")];
  const everything = readdirSync(join(CORPUS, "logs")).map(sample).join("") + sample("uvicorn_plain.log");
  const quarter = measure("25 MB, every format", writeLog(log, everything, 25 * MB), shop);
  const whole = measure("100 MB, every format", writeLog(log, everything, 100 * MB), shop);
  console.log(`  4 times the log takes ${(whole / quarter).toFixed(1)} times the CPU`);
  measure("100 MB, access lines", writeLog(log, sample("fastapi_access_only.log"), 100 * MB), shop);
  measure("100 MB, JSON records", writeLog(log, sample("loguru_serialize.log"), 100 * MB), join(CORPUS, "apps/meterd"));
  measure(
    "100 MB, mixed tracebacks",
    writeLog(log, sample("two_workers_interleaved.log"), 100 * MB),
    join(CORPUS, "apps/helpdesk"),
  );

  const entries = sample("uvicorn_plain.log")
    .split("\n")
    .map((MESSAGE) => JSON.stringify({ __REALTIME_TIMESTAMP: "1798213971000000", MESSAGE }));
  measure("25 MB, the journal's JSON", writeLog(log, `${entries.join("\n")}\n`, 25 * MB), shop);

  writeFileSync(log, '"GET /v1/things0/7 HTTP/1.1" 500\n');
  const small = measure("11 files", log, writeCheckout(join(folder, "small"), 1));
  const large = measure("5,001 files", log, writeCheckout(join(folder, "large"), 500));
  console.log(`  5,000 files add ${(large - small).toFixed(2)} s of CPU`);
  const largest = writeCheckout(join(folder, "largest"), 5000);
  measure("50,001 files", log, largest);
  const frame = '  File "/app/part7/logic3.py", line 2, in step_0\n    total = order.total * rate + 0\n';
  writeFileSync(
    log,
    `Traceback (most recent call last):\n${frame}TypeError: no rate\n"GET /v1/things7/7 HTTP/1.1" 500\n`,
  );
  measure("50,001 files, a traceback", log, largest);
  writeFileSync(log, '"GET /v1/unknown/7 HTTP/1.1" 500\n');
  measure("50,001 files, no such route", log, largest);
}

const [log, root] = process.argv.slice(2);
if (log !== undefined && root !== undefined) {
  await measureHere(log, root);
} else {
  const folder = mkdtempSync(join(tmpdir(), "podbreak-bench-"));
  try {
    // What ships is bundled. Under tsx, every closure pays for having its name kept.
    const { build } = await import("esbuild");
    const entryPoints = [fileURLToPath(import.meta.url)];
    await build({
      entryPoints,
      outfile: join(folder, BUNDLE),
      bundle: true,
      platform: "node",
      format: "esm",
      mainFields: ["module", "main"],
      external: ["esbuild"],
    });
    compare(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
