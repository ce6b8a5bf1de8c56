import { join } from "node:path";
import { REPOSITORY } from "../../test/support/lab.js";
import { about, start } from "../../test/support/podbreak.js";
import { type App, lineOf } from "../../test/support/services/apps.js";
import { startContainer } from "../../test/support/services/container.js";
import { ms, ROUNDS, type Row, Samples } from "../report.js";
import { ALIKE, compare } from "../twins.js";

const app: App = {
  folder: join(REPOSITORY, "bench/workload"),
  command: ["python", "orm.py", "{host}", "{port}"],
  workers: 1,
};
const file = join(app.folder, "orm.py");
/** The most for which each capture still gets its whole room. */
const HITS = 10;

/** What a capture of five frames of Django's objects adds to its request. */
export async function orm(): Promise<Row[]> {
  await using service = await startContainer({ app, image: "servers", ...ALIKE });
  await using twin = await startContainer({ app, image: "servers", ...ALIKE });
  const [untouched, untouchedTwin] = await compare(service, twin, "/rights");
  const samples = new Samples();
  for (let round = 0; round < ROUNDS; round++) {
    const flags = ["--at", `${file}:${lineOf(file, "# mark: innermost")}`, "--hits", `${HITS}`, "-o", "json"];
    await using snapshot = await start(["snapshot", ...about(service), ...flags]);
    await snapshot.until(/Armed/, "stderr");
    for (let hit = 0; hit < HITS; hit++) {
      const [ours, theirs] = await compare(service, twin, "/rights", 1);
      samples.add(round + hit === 0 ? "first" : "added", ours - theirs - (untouched - untouchedTwin));
    }
    await snapshot.exited;
    const { frames } = JSON.parse(snapshot.stdout).snapshots[HITS - 1];
    if (frames.filter(({ locals }: { locals?: unknown[] }) => locals?.length).length < 5)
      throw new Error(`The capture lacks frames: ${snapshot.stdout}`);
  }
  return [
    {
      measure: "ms added by a capture of five frames",
      detail: `to a request of ${ms(untouched)}`,
      value: samples.median("added"),
      goal: { under: 2 },
    },
    { measure: "ms added by a worker's first capture", detail: "", value: samples.median("first") },
  ];
}
