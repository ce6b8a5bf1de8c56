/**
 * `npm run bench [NAME...]`, on a quiet machine with the lab running. `BENCH_ROUNDS` sets the number of rounds. The two
 * sides of a ratio run in turn. docs/performance.md has the figures.
 */
import { cpus } from "node:os";
import build from "../test/support/build.js";
import { attaching } from "./measures/attaching.js";
import { children } from "./measures/children.js";
import { deadlines } from "./measures/deadlines.js";
import { distance } from "./measures/distance.js";
import { incidents } from "./measures/incidents.js";
import { memory } from "./measures/memory.js";
import { orm } from "./measures/orm.js";
import { overhead } from "./measures/overhead.js";
import { patching } from "./measures/patching.js";
import { probes } from "./measures/probes.js";
import { recording } from "./measures/recording.js";
import { replicas } from "./measures/replicas.js";
import { startup } from "./measures/startup.js";
import { values } from "./measures/values.js";
import { print, ROUNDS } from "./report.js";

const MEASURES = {
  startup,
  attaching,
  replicas,
  distance,
  children,
  memory,
  overhead,
  orm,
  recording,
  patching,
  probes,
  incidents,
  values,
  deadlines,
};

const wanted = process.argv.slice(2);
const chosen = Object.entries(MEASURES).filter(([name]) => wanted.length === 0 || wanted.includes(name));
if (chosen.length < wanted.length) throw new Error(`The measures are ${Object.keys(MEASURES).join(", ")}.`);

process.once("exit", await build());
console.log(`${cpus().length} x ${cpus()[0]?.model}, Node ${process.version}, medians of ${ROUNDS} rounds or more\n`);
for (const [name, measure] of chosen) {
  console.log(name);
  print(await measure());
}
