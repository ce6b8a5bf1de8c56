import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { PACKAGE_ROOT } from "../../package-files.js";
import { list } from "./list.js";

export const COPY_ANNOTATION = "podbreak/copy-of";
/** The init container that tries the interpreter, before any of the pod's own has run. */
export const TRIAL_CONTAINER = "podbreak-trial";
/**
 * Every copy has this in its command or its mounts. `cleanup` finds the copies of earlier releases by it too, so it
 * cannot change.
 */
export const COPY_MARK = "podbreak-keeper";
/** Where the idle entrypoint is mounted as `sitecustomize`. */
export const HOOK_FOLDER = `/${COPY_MARK}`;
const HOOK_ANNOTATION = "podbreak/idle-entrypoint";
/** After this long the kubelet ends the copy, so that the sidecars of an abandoned one do not run for ever. */
const LIFETIME_S = 12 * 3600;

const Container = z.looseObject({
  name: z.string(),
  command: list(z.string()),
  args: list(z.string()),
  env: list(z.looseObject({ name: z.string() })),
  volumeMounts: list(z.looseObject({})),
});
type Container = z.infer<typeof Container>;

/** A pod with every field that it has, known to podbreak or not. */
export const WholePod = z.object({
  metadata: z.object({ name: z.string() }),
  spec: z.looseObject({
    containers: list(Container),
    initContainers: list(Container),
    volumes: list(z.looseObject({})),
  }),
});

/** A command line that calls one function of `idle_entrypoint.py`. */
export function idleCommand(python: string, name: "idle" | "report" | "record_path"): string[] {
  return [python, "-I", "-S", "-B", "-c", idleSource(name)];
}

/**
 * The pod to create as a copy. It has no labels, owner, host name, ports or probes, so no Service, controller or
 * kubelet acts on it.
 */
export function copyManifest({ metadata, spec }: z.infer<typeof WholePod>, target: string, python: string): object {
  // If the target is an init container, it becomes the only container, and the init containers before it still run.
  const position = spec.initContainers.findIndex(({ name }) => name === target);
  const before = position < 0 ? spec.initContainers : spec.initContainers.slice(0, position);
  const containers = position < 0 ? spec.containers : spec.initContainers.slice(position, position + 1);
  const trial = containers
    .filter(({ name }) => name === target)
    .map((original) => ({
      ...withoutProbesAndPorts(original),
      name: TRIAL_CONTAINER,
      command: idleCommand(python, "record_path"),
      args: [],
      restartPolicy: undefined,
      terminationMessagePath: undefined,
    }));
  const fieldRef = { fieldPath: `metadata.annotations['${HOOK_ANNOTATION}']` };
  const hook = { name: COPY_MARK, downwardAPI: { items: [{ path: "sitecustomize.py", fieldRef }] } };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      generateName: `${metadata.name.slice(0, 40).replace(/\.$/, "")}-podbreak-`,
      annotations: { [COPY_ANNOTATION]: metadata.name, [HOOK_ANNOTATION]: idleSource("idle") },
    },
    spec: {
      ...without(
        spec,
        "hostname",
        "subdomain",
        "ephemeralContainers",
        "readinessGates",
        "shareProcessNamespace",
        "hostPID",
      ),
      // A claim may be mountable on that node only.
      nodeName: spec.volumes.some((volume) => volume.persistentVolumeClaim) ? spec.nodeName : undefined,
      restartPolicy: "Never",
      activeDeadlineSeconds: LIFETIME_S,
      terminationGracePeriodSeconds: 0,
      volumes: [...spec.volumes, hook],
      initContainers: [...trial, ...before.map(withoutProbesAndPorts)],
      containers: containers.map((each) => (each.name === target ? idling(each, python) : withoutProbesAndPorts(each))),
    },
  };
}

/**
 * The target container, changed to run the idle entrypoint. If the spec has a command, that is passed as arguments, so
 * that the kubelet expands the variables in it. Otherwise the image's own command runs, and imports the entrypoint.
 */
function idling(original: Container, python: string): object {
  const { command, env, volumeMounts } = original;
  const container = without(withoutProbesAndPorts(original), "restartPolicy");
  if (command.length > 0) return { ...container, command: [...idleCommand(python, "idle"), ...command] };
  return {
    ...container,
    env: [...env, { name: "PYTHONPATH", value: HOOK_FOLDER }],
    volumeMounts: [...volumeMounts, { name: COPY_MARK, mountPath: HOOK_FOLDER, readOnly: true }],
  };
}

function withoutProbesAndPorts(container: Container): object {
  return without(
    container,
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle",
    "ports",
    "restartPolicyRules",
  );
}

function without(fields: object, ...names: string[]): object {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));
}

function idleSource(name: string): string {
  return `${readFileSync(join(PACKAGE_ROOT, "src/python/idle_entrypoint.py"), "utf8")}\n${name}()\n`;
}
