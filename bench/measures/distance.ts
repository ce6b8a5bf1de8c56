import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "../../test/support/command.js";
import { TEST_KUBECONFIG } from "../../test/support/kubernetes.js";
import { Mcp } from "../../test/support/mcp.js";
import { podbreakJson } from "../../test/support/podbreak.js";
import { SHOP_BUG } from "../../test/support/services/apps.js";
import { startDeployment } from "../../test/support/services/deployment.js";
import { DelayingProxy } from "../delaying-proxy.js";
import { ms, ROUNDS, type Row, Samples } from "../report.js";

const [NEAR_MS, FAR_MS] = [100, 500];

/**
 * The round trips that a command makes in series, from a new process, to a Deployment of two replicas. That is how
 * much longer it takes when the cluster is further away, over how much further that is.
 */
export async function distance(): Promise<Row[]> {
  await using service = await startDeployment();
  await using far = await distantCluster();
  const scope = ["--kubeconfig", far.kubeconfig, "-n", service.namespace.name];
  const flags = [...scope, "--source", service.source];
  const samples = new Samples();

  const command =
    (name: string, ...args: string[]) =>
    (sample: string) =>
      samples.time(sample, async () => {
        const { error } = await podbreakJson([name, service.target, ...flags, ...args]);
        if (error) throw new Error(error.message);
      });
  async function attach(sample: string) {
    await using mcp = await Mcp.start(flags);
    const breakpoints = [`${SHOP_BUG.file}:${SHOP_BUG.line}`];
    await samples.time(sample, () => mcp.call("attach", { container: service.target, breakpoints }));
    await mcp.call("session_stop");
  }
  const kubectl = (sample: string) =>
    samples.time(sample, () => run(["kubectl", ...scope, "exec", service.target, "--", "true"]));
  const measures: [string, (sample: string) => Promise<void>, number?][] = [
    ["kubectl exec", kubectl],
    ["snapshot --replay", command("snapshot", "--replay"), 14],
    ["an attach, until a breakpoint is armed", attach, 10],
    ["record --request", command("record", "--request", `GET ${SHOP_BUG.path}`), 14],
  ];

  await service.get(SHOP_BUG.path);
  for (const [, measure] of measures) await measure("warm-up");
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, measure] of measures) {
      for (far.proxy.roundTripMs of [NEAR_MS, FAR_MS]) await measure(`${name} ${far.proxy.roundTripMs}`);
    }
  }
  return measures.map(([name, , goal]) => {
    const [near, farther] = [samples.median(`${name} ${NEAR_MS}`), samples.median(`${name} ${FAR_MS}`)];
    return {
      measure: `round trips of ${name}`,
      detail: `${ms(near)} at ${NEAR_MS} ms, ${ms(farther)} at ${FAR_MS} ms`,
      value: (farther - near) / (FAR_MS - NEAR_MS),
      // The count is a whole number, and its measurement is not.
      goal: goal === undefined ? undefined : { under: goal + 0.5 },
    };
  });
}

/** A kubeconfig that leads to the lab's cluster through a proxy. */
async function distantCluster() {
  const view = ["config", "view", "--flatten", "--minify", "--output=json"];
  const config = JSON.parse(await run(["kubectl", "--kubeconfig", TEST_KUBECONFIG, ...view]));
  const [{ cluster }] = config.clusters;
  const proxy = new DelayingProxy(Number(new URL(cluster.server).port));
  cluster.server = `https://127.0.0.1:${await proxy.listen()}`;
  const folder = mkdtempSync(join(tmpdir(), "podbreak-bench-"));
  const kubeconfig = join(folder, "kubeconfig");
  writeFileSync(kubeconfig, JSON.stringify(config));
  return {
    proxy,
    kubeconfig,
    [Symbol.dispose]() {
      proxy[Symbol.dispose]();
      rmSync(folder, { recursive: true });
    },
  };
}
