import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { ENGINE_SOCKET, socketLack } from "../docker/forwarder.js";
import { runContainer, write } from "../docker/plain-containers.js";
import { docker } from "../support/docker.js";
import { gateway, lab } from "../support/gateway.js";
import { clusterLack, createNamespace, eventually } from "../support/kubernetes.js";
import { podbreakJson, start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { loadImages, pod, withPython } from "./objects.js";
import { workstation } from "./workstation.js";

const { kubeconfig, certificate } = workstation();

/** Its last words have no line end. */
const SERVICE = `
import signal, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit(print("last words", end="")))
print("old")
signal.pause()`;

async function onDocker(before) {
  const container = await runContainer(["python", "-u", "-c", SERVICE]);
  onTestFinished(() => container[Symbol.asyncDispose]());
  await eventually(async () => expect(await docker("logs", container.name)).toContain("old"));
  const network = await gateway({ socketPath: ENGINE_SOCKET, before });
  return {
    network,
    target: [container.name],
    env: { DOCKER_HOST: `tcp://127.0.0.1:${network.port}` },
    write: (text) => write(container.name, text),
    restart: () => docker("restart", container.name),
    remove: () => docker("rm", "--force", container.name),
  };
}

async function onKubernetes(before) {
  await loadImages();
  const namespace = await createNamespace("baseline");
  onTestFinished(namespace.remove);
  await namespace.apply(pod("app", [withPython("main", SERVICE)]));
  const logsAgain = () => eventually(async () => expect(await namespace.kubectl("logs", "app")).toBe("old\n"));
  await logsAgain();
  const front = await certificate("/CN=front");
  const network = await gateway({ tls: front.pem, before });
  const path = kubeconfig({ server: network.url, "certificate-authority": front.cert }, { token: lab().token });
  const shell = (...script) => namespace.kubectl("exec", "app", "--", "sh", "-c", ...script);
  return {
    network,
    target: ["pod/app", "-n", namespace.name],
    env: { KUBECONFIG: path },
    write: (text) => shell('printf %s "$0" >/proc/1/fd/1', text),
    async restart() {
      await shell("kill 1").catch(() => {}); // the shell ends with the container
      await namespace.until("pod/app", ".status.containerStatuses[0].restartCount", "1");
      await logsAgain();
    },
    remove: () => namespace.kubectl("delete", "pod", "app"),
  };
}

const numbered = (from: number, count: number) =>
  Array.from({ length: count }, (_, at) => `${from + at}\n\nsame\nsame\n`).join("");

for (const [runtime, lack, begin] of [
  ["Docker", socketLack, onDocker],
  ["Kubernetes", clusterLack, onKubernetes],
] as const) {
  describeUnless(lack, `${runtime} behind a bad network`, () => {
    async function follow(...flags: string[]) {
      const outage = { isOn: false };
      const service = await begin(() => outage.isOn && { status: 502 });
      const logs = await start(["logs", "-f", ...service.target, ...flags], { env: service.env });
      onTestFinished(() => logs[Symbol.asyncDispose]());
      /** The stream that is being followed, which passes on nothing more. */
      async function stall() {
        await eventually(() => expect(service.network.followed.size).toBe(1));
        const [stream] = service.network.followed;
        stream.answer.unpipe();
        return stream;
      }
      return { ...service, logs, outage, stall };
    }

    it("has its log followed through a reset, a stall and an end in the middle of a line, with no line lost or repeated", async () => {
      const { logs, stall, write } = await follow();
      await logs.until(/old\n/);
      const faults = [
        ({ response }) => response.destroy(),
        () => {},
        async ({ answer, response }) => response.end((await once(answer.resume(), "data"))[0].subarray(0, 41)),
      ];
      for (const [round, fault] of faults.entries()) {
        const stream = await stall();
        await write(numbered(round * 1000, 1000));
        await fault(stream);
        await logs.until(new RegExp(`^${round * 1000 + 999}\n\nsame\nsame\n`, "m"));
      }
      expect([logs.stdout, logs.stderr]).toEqual([`old\n${numbered(0, 3000)}`, ""]);
    });

    it("has a log with a tail of no lines followed from that place, although the stream stalls before any comes", async () => {
      const { logs, stall, write } = await follow("--tail", "0");
      await stall();
      await write("one\ntwo\n");
      await logs.until(/two\n/);
      expect(logs.stdout).toBe("one\ntwo\n");
    });

    it("tells of an outage, and afterwards gives the rest of a run that ended during it", async () => {
      const { logs, outage, network, write, restart } = await follow();
      await logs.until(/old\n/);
      outage.isOn = true;
      network.drop();
      await logs.until(/Trying again to read the log of .*502/, "stderr");
      await write("meanwhile\n");
      await restart();
      outage.isOn = false;
      expect([await logs.exited, logs.stdout]).toEqual([0, "old\nmeanwhile\nlast words\n"]);
      expect(logs.stderr).toMatch(/can be read again/);
    });

    it("ends a followed log without an error when the container is removed", async () => {
      const { logs, remove } = await follow();
      await logs.until(/old\n/);
      await remove();
      expect([await logs.exited, logs.stderr]).toEqual([0, ""]);
    });

    it("waits for a first answer as long as --timeout says, and runs a program although told to wait", async () => {
      const told = new Set();
      const { target, env } = await begin(async ({ url }) => {
        // Longer than either runtime is given by default.
        if (told.size === 0) await delay(runtime === "Docker" ? 5000 : 31_000);
        const kind = url.replace(/\?.*|[0-9a-f]{64}/g, "");
        return !told.has(kind) && told.add(kind) && { status: 429, headers: { "retry-after": "1" } };
      });
      const { error } = await podbreakJson(["describe", ...target], { env });
      expect(error).toMatchObject({
        message: expect.stringMatching(/no answer in/),
        hint: expect.stringMatching(/--timeout/),
      });
      await eventually(() => expect(told.size).toBe(1));
      told.clear();
      expect(await podbreakJson(["describe", ...target, "--timeout", "5m"], { env })).toMatchObject({ ok: true });
      expect([...told].join(" ")).toContain("/exec");
    });
  });
}
