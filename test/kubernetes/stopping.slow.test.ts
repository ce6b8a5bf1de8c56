import { afterAll, beforeAll, expect, it } from "vitest";
import { watch } from "../docker/watching.js";
import { clusterLack, createNamespace, eventually, type Namespace, shippedRole } from "../support/kubernetes.js";
import { describeUnless } from "../support/requirements.js";
import { instanceOf, loadImages, pod, withoutPython } from "./objects.js";

describeUnless(clusterLack, "watching for a pod's stop", () => {
  let namespace: Namespace;
  let kubeconfig: string;

  beforeAll(async () => {
    await loadImages();
    namespace = await createNamespace("privileged");
    kubeconfig = await namespace.account(await shippedRole("debug"));
  });
  afterAll(() => namespace?.remove());

  /** As PID 1, the shell ignores SIGTERM. */
  async function running(name: string, options = { kubeconfig }) {
    const main = withoutPython("main", "until [ -e /tmp/end ]; do sleep 0.2; done");
    await namespace.apply(pod(name, [main], { terminationGracePeriodSeconds: 120 }));
    await namespace.until(`pod/${name}`, ".status.phase", "Running");
    return eventually(() => instanceOf(namespace, `pod/${name}`, options));
  }
  const remove = (name: string) => namespace.kubectl("delete", "pod", name, "--grace-period=1");

  it("tells of a deletion while the pod still runs, with only the debugging Role", async () => {
    const instance = await running("going");
    const watching = watch(instance);
    await namespace.kubectl("label", "pod/going", "changed=yes");
    await namespace.kubectl("exec", "going", "--", "true");
    expect(watching.isSettled).toBe(false);

    await namespace.kubectl("delete", "pod/going", "--wait=false");
    await watching.done;
    expect(await namespace.kubectl("exec", "going", "--", "echo", "alive")).toBe("alive\n");
    await namespace.kubectl("exec", "going", "--", "touch", "/tmp/end").catch(() => {}); // it can die with the container
  });

  it("tells of a pod that is gone, also when another has taken its name", async () => {
    const first = await running("same");
    await remove("same");
    await expect(watch(first).done).resolves.toBeUndefined();
    await running("same");
    await expect(watch(first).done).resolves.toBeUndefined();
    await remove("same");
  });

  it("rejects when it is aborted, and when the permission is taken away", async () => {
    const instance = await running("kept");
    const aborted = watch(instance);
    aborted.controller.abort(new Error("enough"));
    await expect(aborted.done).rejects.toThrow("enough");

    const { done } = watch(instance);
    await namespace.kubectl("delete", "rolebindings", "--all");
    await expect(done).rejects.toMatchObject({ code: "FORBIDDEN" });
    await remove("kept");
  });
});
