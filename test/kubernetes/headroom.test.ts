import { afterAll, beforeAll, expect, it } from "vitest";
import { clusterLack, createNamespace, eventually, type Namespace, TEST_KUBECONFIG } from "../support/kubernetes.js";
import { growingTo } from "../support/memory.js";
import { podbreakJson } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { loadImages, pod, withPython } from "./objects.js";

const LIMIT_MIB = 100;
const leaving = (mib: number) => growingTo(LIMIT_MIB - mib);

describeUnless(clusterLack, "a pod's memory limit", () => {
  let namespace: Namespace;

  beforeAll(async () => {
    await loadImages();
    namespace = await createNamespace("privileged");
  });
  afterAll(() => namespace?.remove());

  async function describePod(name: string, code: string, container = {}, spec = {}) {
    const resources = { limits: { memory: `${LIMIT_MIB}Mi`, cpu: "1" }, requests: { cpu: "10m" } };
    await namespace.apply(pod(name, [{ ...withPython("main", code), resources, ...container }], spec));
    await eventually(async () => expect(await namespace.kubectl("logs", name)).toContain("ready"));
    await namespace.until(`pod/${name}`, ".status.phase", "Running");
    return podbreakJson(["describe", `pod/${name}`, "--kubeconfig", TEST_KUBECONFIG, "-n", namespace.name]);
  }

  it("that leaves too little for the relay is refused before the relay is loaded", async () => {
    const { error } = await describePod("full", leaving(8));
    expect(error).toMatchObject({
      code: "LIMIT_EXCEEDED",
      message: expect.stringContaining("Only a bare interpreter ran"),
      details: { blocker: "memory" },
    });
    expect(await namespace.kubectl("exec", "full", "--", "echo", "alive")).toBe("alive\n");
  });

  it("that cannot be read from inside is refused", async () => {
    const { error } = await describePod(
      "masked",
      "import signal; print('ready'); signal.pause()",
      { volumeMounts: [{ name: "mask", mountPath: "/sys/fs/cgroup" }] },
      { volumes: [{ name: "mask", emptyDir: {} }] },
    );
    expect(error).toMatchObject({ code: "LIMIT_EXCEEDED", message: expect.stringContaining("cannot tell how much") });
  });

  it("must have room for a helper too, where one is needed", async () => {
    const undumpable = "import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)";
    const [open, closed] = await Promise.all([
      describePod("open", leaving(45)),
      describePod("closed", `${undumpable}\n${leaving(45)}`),
    ]);
    expect(open.instances).toMatchObject([{ way_in: "injector" }]);
    expect(closed.instances).toMatchObject([
      { way_in: null, refusal: expect.stringContaining("through a helper container safely takes") },
    ]);
  });
});
