import { afterAll, beforeAll, expect, it } from "vitest";
import { GRAMMAR } from "../../src/cli/grammar/derive.js";
import { terminalWords } from "../../src/cli/vocabulary.js";
import { worded } from "../../src/hints.js";
import { clusterLack, createNamespace, eventually, type Namespace, shippedRole } from "../support/kubernetes.js";
import { describeUnless } from "../support/requirements.js";
import {
  instanceOf,
  loadImages,
  logsOf,
  PLAIN_IMAGE,
  pod,
  resolve,
  runtimeIn,
  signal,
  withoutPython,
  withPython,
  workload,
} from "./objects.js";

const service = (name, selector) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { clusterIP: "None", selector },
});

describeUnless(clusterLack, "finding pods", () => {
  let namespace: Namespace;
  const names = async (target) => (await resolve(namespace, target)).map(({ name }) => name);
  const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

  beforeAll(async () => {
    await loadImages();
    namespace = await createNamespace("baseline");
    const expressions = [
      { key: "tier", operator: "In", values: ["a", "b"] },
      { key: "track", operator: "NotIn", values: ["canary"] },
      { key: "tier", operator: "Exists" },
      { key: "old", operator: "DoesNotExist" },
    ];
    await namespace.apply(
      workload("Deployment", "web", { app: "web" }, { replicas: 2 }),
      workload("Deployment", "web-canary", { app: "web", track: "canary" }),
      workload("Deployment", "idle", { app: "idle" }, { replicas: 0 }),
      workload("StatefulSet", "db", { app: "db" }, { replicas: 11, podManagementPolicy: "Parallel" }),
      workload("DaemonSet", "agent", { app: "agent" }),
      workload("ReplicaSet", "plain", { tier: "a" }, { selector: { matchExpressions: expressions } }),
      workload("Job", "report", { app: "report" }),
      service("web", { app: "web" }),
      service("external", undefined),
      service("empty", { app: "none" }),
    );
  });
  afterAll(() => namespace?.remove());

  const web = /^web-\w+-\w{5}$/;
  const canary = /^web-canary-/;
  const db = Array.from({ length: 11 }, (_, index) => `db-${index}`);

  it.each([
    ["deploy/web", like(web, web)],
    ["deploy/web-canary", like(canary)],
    ["sts/db", db],
    ["ds/agent", like(/^agent-/)],
    ["rs/plain", like(/^plain-/)],
    ["job/report", like(/^report-/)],
    ["pod/db-3", ["db-3"]],
    ["db-3", ["db-3"]],
    ["-l app in (web),track", like(canary)],
  ])("resolves %s to its own pods, in order", async (target, expected) => {
    await eventually(async () => expect(await names(target)).toEqual(expected));
  });

  it("resolves a Service to every pod that it selects", async () => {
    await eventually(async () => expect(await names("svc/web")).toHaveLength(3));
  });

  it("lists pods with their workloads, in one namespace or in all", async () => {
    const row = { name: "db-0", target: "pod/db-0", service: "statefulset/db", status: "Unschedulable" };
    const mine = expect.objectContaining({ ...row, namespace: namespace.name, image: PLAIN_IMAGE });
    await eventually(async () => expect(await runtimeIn(namespace).list(signal)).toContainEqual(mine));
    expect(await runtimeIn({ name: "default" }).list(signal)).not.toContainEqual(mine);
    expect(await runtimeIn({ name: "default" }, { allNamespaces: true }).list(signal)).toContainEqual(mine);
  });

  it("leaves out a pod that is terminating", async () => {
    const unplaced = { nodeSelector: { pool: "none" } };
    const labels = { app: "pair" };
    await namespace.apply(
      pod("staying", [withoutPython("main")], unplaced, { labels }),
      pod("leaving", [withoutPython("main")], unplaced, { labels, finalizers: ["example.com/hold"] }),
    );
    await namespace.kubectl("delete", "pod/leaving", "--wait=false");
    try {
      expect(await names("-l app=pair")).toEqual(["staying"]);
      await expect(names("pod/leaving")).rejects.toMatchObject({ code: "TARGET_NOT_RUNNING" });
    } finally {
      await namespace.kubectl("patch", "pod/leaving", '--patch={"metadata":{"finalizers":null}}');
    }
  });

  it.each([
    ["deploy/wbe", "TARGET_NOT_FOUND", /"wbe" not found in namespace "podbreak-test-/],
    ["-l app=nothing", "TARGET_NOT_FOUND", /No pod .* matches app=nothing/],
    ["-l app in (", "INVALID_ARGUMENT", /unable to parse/],
    ["deploy/idle", "TARGET_NOT_RUNNING", /is scaled to 0/],
    ["svc/empty", "TARGET_NOT_RUNNING", /none matches app=none/],
    ["svc/external", "INVALID_ARGUMENT", /has no selector/],
  ])("answers %s with %s", async (target, code, message) => {
    await expect(names(target)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  });

  it("says that a namespace does not exist", async () => {
    const missing = { code: "TARGET_NOT_FOUND", message: 'There is no namespace "nowhere" in context "lab".' };
    await expect(resolve({ name: "nowhere" }, "deploy/web")).rejects.toMatchObject(missing);
    await expect(runtimeIn({ name: "nowhere" }).list(signal)).rejects.toMatchObject(missing);
  });

  it("passes on why admission refuses a Deployment's pods", async () => {
    const refused = workload("Deployment", "refused", { app: "refused" });
    Object.assign(refused.spec.template.spec, { hostPID: true });
    await namespace.apply(refused);
    const error = { code: "TARGET_NOT_RUNNING", message: expect.stringContaining('violates PodSecurity "baseline') };
    await eventually(() => expect(names("deploy/refused")).rejects.toMatchObject(error));
  });
});

describeUnless(clusterLack, "pods that do not run", () => {
  let namespace: Namespace;

  beforeAll(async () => {
    await loadImages();
    namespace = await createNamespace("baseline");
    await namespace.apply(
      pod("unplaced", [withoutPython("main")], { nodeSelector: { pool: "none" } }),
      pod("imageless", [{ name: "main", image: "podbreak-test/absent", imagePullPolicy: "Never" }]),
      pod("crashing", [withoutPython("main", "echo last words; exit 3")]),
      pod("unstartable", [{ ...withoutPython("main"), command: ["/no/program"] }]),
      pod("finished", [withoutPython("main", "echo done")], { restartPolicy: "Never" }),
      pod("blocked", [withoutPython("main")], { initContainers: [withoutPython("migrate", "echo no table; exit 1")] }),
    );
  });
  afterAll(() => namespace?.remove());

  it.each([
    ["unplaced", "pending", /^Unschedulable: .*node affinity/],
    ["imageless", "pending", /^ErrImageNeverPull: /],
    ["crashing", "crashing", /^(CrashLoopBackOff|Error \(3\))$/],
    ["unstartable", "crashing", /^.+: .*\/no\/program/],
    ["finished", "stopped", /^Completed \(0\)$/],
    ["blocked", "pending", /^Init:.*-c migrate$/],
  ])("reports the %s pod as %s, and does not enter it", async (name, state, status) => {
    const instance = await eventually(async () => {
      const found = await instanceOf(namespace, name);
      const shown = worded({ state: found.state, status: found.status }, terminalWords(GRAMMAR));
      expect(shown).toMatchObject({ state, status: expect.stringMatching(status) });
      return found;
    });
    const error = { code: "TARGET_NOT_RUNNING", message: expect.stringContaining(instance.status) };
    await expect(instance.exec(["true"], signal)).rejects.toMatchObject(error);
    if (state === "pending") await expect(logsOf(instance)).rejects.toMatchObject(error);
  });

  it.each([
    ["crashing", undefined, "last words"],
    ["blocked", "migrate", "no table"],
    ["finished", undefined, "done"],
  ])("reads the logs of the %s pod", async (name, container, text) => {
    await eventually(async () => {
      expect(await logsOf(await instanceOf(namespace, name, { container }))).toMatchObject([{ text }]);
    });
  });
});

describeUnless(clusterLack, "a pod with sidecars", () => {
  let namespace: Namespace;
  let planner: string;
  // It logs words that have to do with Python, and has none of them in its spec.
  const proxy = withoutPython("proxy", "printf 'GET /setup.p%s 404 p%sthon-requests\\n' y y; exec sleep infinity");
  const traceback = "import signal, traceback\ntry: 1 / 0\nexcept Exception: traceback.print_exc()\nsignal.pause()";
  const annotations = { "kubectl.kubernetes.io/default-container": "proxy" };

  beforeAll(async () => {
    await loadImages();
    namespace = await createNamespace("baseline");
    const declared = { ...withPython("app"), command: ["python", "-c", "import signal; signal.pause()"] };
    await namespace.apply(
      pod("annotated", [withPython("app"), proxy], {}, { annotations }),
      pod("declared", [proxy, declared]),
      pod("talking", [proxy, withPython("app", traceback)]),
      pod("silent", [proxy, withPython("app")]),
    );
    planner = await namespace.account(await shippedRole("plan"));
    await namespace.kubectl("wait", "pods", "--all", "--for=condition=Ready", "--timeout=120s");
    await eventually(async () => expect(await namespace.kubectl("logs", "talking", "-c", "app")).toContain("Error"));
  });
  afterAll(() => namespace?.remove());

  const noteOn = async (name, options = {}) => (await instanceOf(namespace, name, options)).notes.join();

  it.each([
    ["annotated", /"proxy" .*the pod's default/],
    ["declared", /"app" .*names Python/],
    ["talking", /"app" .*its logs/],
    ["silent", /"proxy" .*none shows a sign/],
  ])("chooses in the %s pod without exec, and says why", async (name, note) => {
    expect(await noteOn(name, { kubeconfig: planner })).toMatch(note);
  });

  it("looks for an interpreter where nothing else tells", async () => {
    expect(await noteOn("silent")).toMatch(/"app" .*has a Python interpreter/);
  });

  it("takes the container that the user names, and lists the names after a typo", async () => {
    const instance = await instanceOf(namespace, "annotated", { container: "app" });
    expect(instance).toMatchObject({ notes: [], config: { image: "podbreak-lab/shared" } });
    await expect(noteOn("annotated", { container: "ap" })).rejects.toMatchObject({
      code: "TARGET_NOT_FOUND",
      details: { containers: ["app", "proxy"] },
    });
  });
});
