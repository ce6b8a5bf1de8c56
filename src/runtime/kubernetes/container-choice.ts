import { text } from "node:stream/consumers";
import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { withDeadline } from "../../waiting.js";
import { looksLikePython } from "../python-signs.js";
import type { Api } from "./api.js";
import { configOf } from "./config.js";
import { execInPod } from "./exec.js";
import { podLogs } from "./logs.js";
import { type Container, type Pod, statusOf } from "./pod.js";

export interface Choice {
  container: Container;
  /** Why this one, where there were others and the user named none. */
  note?: string;
}

interface Finding {
  name: string;
  because: string;
}

const DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container";
const LOG_TAIL = 200;
/** Only what Python itself writes: a proxy's log also holds request paths, user agents and upstream names. */
const PYTHON_LOG = [
  /Traceback \(most recent call last\)/,
  /File \\?".+\.py\\?", line \d/,
  /Starting gunicorn|Booting worker with pid|Uvicorn running on|Starting uWSGI|Serving Flask app|Django version/,
  /^INFO: {5}\S/, // uvicorn
  /^\[\d{4}-.{19}: [A-Z]+\/(MainProcess|ForkPoolWorker)/, // Celery
];
/** A sidecar that hangs must not use up the caller's time. */
const SIGN_LIMIT_S = 5;
const MAX_FINDINGS = 1000;

export function containerNamed(pod: Pod, name: string | undefined): Container | undefined {
  return [...pod.spec.containers, ...pod.spec.initContainers].find((container) => container.name === name);
}

/** The best guess from the pod's spec alone. */
export function likelyContainer(pod: Pod): Container {
  const { containers } = pod.spec;
  return annotated(pod) ?? containers.find((container) => looksLikePython(configOf(container))) ?? containers[0];
}

const annotated = (pod: Pod) => containerNamed(pod, pod.metadata.annotations[DEFAULT_CONTAINER]);

/** Picks the container to debug. It remembers what it found, because a followed target is resolved every second. */
export class ContainerChooser {
  private readonly findings = new Map<string, Finding>();

  constructor(
    private readonly api: Api,
    private readonly requested: string | undefined,
  ) {}

  /** Undefined if the pod lacks the container that the user named. */
  async choose(pod: Pod, signal: AbortSignal): Promise<Choice | undefined> {
    if (this.requested !== undefined) {
      const container = containerNamed(pod, this.requested);
      return container && { container };
    }
    const { containers } = pod.spec;
    if (containers.length === 1) return { container: containers[0] };

    const marked = annotated(pod);
    const { name, because } = marked ? { ...marked, because: "it is the pod's default" } : await this.find(pod, signal);
    const all = containers.map((container) => container.name).join(", ");
    const note = `Using container "${name}" (of ${all}): ${because}. Choose another with ${mention.setting("pod_container")}.`;
    return { container: containerNamed(pod, name) ?? containers[0], note };
  }

  notFoundIn(pods: readonly Pod[]): PodbreakError {
    const all = pods.flatMap(({ spec }) => [...spec.containers, ...spec.initContainers]);
    const containers = [...new Set(all.map(({ name }) => name))];
    return new PodbreakError("TARGET_NOT_FOUND", `The target has no container "${this.requested}".`, {
      hint: `Pass ${mention.setting("pod_container")} with one of: ${containers.join(", ")}.`,
      details: { containers },
    });
  }

  private async find(pod: Pod, signal: AbortSignal): Promise<Finding> {
    const { containers } = pod.spec;
    // A result is kept for all pods with the same containers. If no sign was found, that is kept only until a
    // container of this pod starts.
    const specKey = JSON.stringify(containers.map(({ name, image, command, args }) => [name, image, command, args]));
    const runKey = JSON.stringify([pod.metadata.uid, containers.map(({ name }) => statusOf(pod, name)?.containerID)]);
    const known = this.findings.get(specKey) ?? this.findings.get(runKey);
    if (known) return known;

    const evidence = await this.investigate(pod, signal);
    const finding = evidence ?? {
      name: containers[0].name,
      because: "none shows a sign of Python, and it is the first",
    };
    if (this.findings.size >= MAX_FINDINGS) this.findings.clear();
    this.findings.set(evidence ? specKey : runKey, finding);
    return finding;
  }

  /** Tries the least intrusive sign first. One that cannot be read, for lack of a permission say, counts as absent. */
  private async investigate(pod: Pod, signal: AbortSignal): Promise<Finding | undefined> {
    const signs: [string, (container: Container, signal: AbortSignal) => Promise<boolean>][] = [
      ["its image, command or environment names Python", async (container) => looksLikePython(configOf(container))],
      ["its logs are Python's", ({ name }, limit) => logsPython(this.api, pod, name, limit)],
      ["it has a Python interpreter", ({ name }, limit) => hasInterpreter(this.api, pod, name, limit)],
    ];
    for (const [because, shows] of signs) {
      const shown = await withDeadline(
        SIGN_LIMIT_S,
        () => new Error("A sidecar does not answer."),
        signal,
        (limit) => Promise.all(pod.spec.containers.map((container) => shows(container, limit).catch(() => false))),
      );
      if (signal.aborted) throw this.api.failure(signal.reason, signal);
      const container = pod.spec.containers[shown.indexOf(true)];
      if (container) return { name: container.name, because };
    }
    return undefined;
  }
}

async function logsPython(api: Api, pod: Pod, container: string, signal: AbortSignal): Promise<boolean> {
  for await (const line of podLogs(api, pod, container, { tail: LOG_TAIL }, signal)) {
    if (PYTHON_LOG.some((sign) => sign.test(line.text))) return true;
  }
  return false;
}

async function hasInterpreter(api: Api, pod: Pod, container: string, signal: AbortSignal): Promise<boolean> {
  for (const python of ["python3", "python"]) {
    const stream = await execInPod(api, pod, container, [python, "-V"], signal);
    signal.addEventListener("abort", stream.close);
    if ((await text(stream.stdout)).startsWith("Python 3")) return true;
  }
  return false;
}
