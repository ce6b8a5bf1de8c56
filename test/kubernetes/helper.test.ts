import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, it } from "vitest";
import { clusterLack, createNamespace, eventually, type Namespace } from "../support/kubernetes.js";
import { describeUnless } from "../support/requirements.js";
import { instanceOf, loadImages, pod, signal, withPython } from "./objects.js";

const PYTHON = "/usr/local/bin/python3";
/** Opening another user's memory takes the same permission as tracing it. */
const LOOK_AT_PID_1 = [PYTHON, "-c", "import os; open('/proc/1/mem'); print(os.getuid(), os.stat('/proc/1').st_uid)"];
const APP = "import signal, sys; signal.signal(signal.SIGTERM, lambda *_: sys.exit()); signal.pause()";

describeUnless(clusterLack, "the ephemeral helper", () => {
  let open: Namespace;
  let guarded: Namespace;
  const helpersIn = (namespace, name) =>
    namespace.kubectl("get", "pod", name, "-o=jsonpath={.spec.ephemeralContainers[*].name}");
  const useHelper = async (instance) => text((await instance.startHelper(LOOK_AT_PID_1, signal)).stdout);

  beforeAll(async () => {
    await loadImages();
    [open, guarded] = await Promise.all([createNamespace("privileged"), createNamespace("baseline")]);
    const app = (name, security = {}) =>
      pod(name, [withPython("app", APP)], { securityContext: { runAsUser: 1000, ...security } });
    await open.apply(app("app"), app("broken"), app("non-root", { runAsNonRoot: true }));
    await guarded.apply(app("app", { runAsNonRoot: true }));
    for (const { kubectl } of [open, guarded])
      await kubectl("wait", "pods", "--all", "--for=condition=Ready", "--timeout=120s");
  });
  afterAll(() => Promise.all([open?.remove(), guarded?.remove()]));

  it("is added once, as root in the target's PID namespace, and again only after a restart", async () => {
    const instance = await instanceOf(open, "app");
    expect(await instance.helperRefusal(signal)).toBeUndefined();
    expect(await helpersIn(open, "app")).toBe("");

    expect(await Promise.all([useHelper(instance), useHelper(instance)])).toEqual(["0 1000\n", "0 1000\n"]);
    expect(await useHelper(instance)).toBe("0 1000\n");
    expect(await helpersIn(open, "app")).toBe("podbreak-helper-1");

    await text((await instance.exec(["sh", "-c", "kill 1"], signal)).stdout);
    const restarted = await eventually(async () => {
      const found = await instanceOf(open, "app");
      expect(found.state).toBe("running");
      expect(found.id).not.toBe(instance.id);
      return found;
    });
    expect(await useHelper(restarted)).toBe("0 1000\n");
    expect((await helpersIn(open, "app")).split(" ").sort()).toEqual(["podbreak-helper-1", "podbreak-helper-2"]);
  });

  it("starts in a pod with runAsNonRoot, where admission allows it", async () => {
    const instance = await instanceOf(open, "non-root");
    expect(await instance.helperRefusal(signal)).toBeUndefined();
    expect(await useHelper(instance)).toBe("0 1000\n");
  });

  it("is refused under Pod Security, with the pod left as it was", async () => {
    const instance = await instanceOf(guarded, "app");
    const reason = /violates PodSecurity "baseline.*SYS_PTRACE/;
    expect(await instance.helperRefusal(signal)).toMatch(reason);
    await expect(useHelper(instance)).rejects.toMatchObject({
      code: "FORBIDDEN",
      message: expect.stringMatching(reason),
    });
    expect(await helpersIn(guarded, "app")).toBe("");
  });

  it("says why it did not start, and is then replaced", async () => {
    const instance = await instanceOf(open, "broken");
    await expect(instance.startHelper(["/no/python"], signal)).rejects.toThrow(/did not start: .*\/no\/python/);
    expect(await useHelper(instance)).toBe("0 1000\n");
  });
});
