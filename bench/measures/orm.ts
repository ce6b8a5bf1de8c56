import { about, start } from "../../test/support/podbreak.js";
import { lineOf } from "../../test/support/services/apps.js";
import { startContainer } from "../../test/support/services/container.js";
import { ms, ROUNDS, type Row, Samples } from "../report.js";
import { ALIKE, compare } from "../twins.js";
import { workload } from "../workloads.js";

const { app, file } = workload("orm.py");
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
