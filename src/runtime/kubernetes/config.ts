import type { HealthProbe, InstanceConfig, Limit } from "../instance.js";
import type { Container, Pod } from "./pod.js";

/** A pod's spec holds only what overrides the image, so the command and environment are often empty. */
export function configOf(container: Container): InstanceConfig {
  return {
    image: container.image,
    command: [...container.command, ...container.args],
    workingDir: container.workingDir,
    env: Object.fromEntries(container.env.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]]))),
    mounts: [],
    ports: container.ports
      .filter(({ protocol }) => protocol === "TCP")
      .map((port) => ({ container: port.containerPort })),
    probes: [probeOf("liveness", container.livenessProbe), probeOf("readiness", container.readinessProbe)].flat(),
  };
}

/** A pids limit is the kubelet's setting, which no pod shows. A limit of zero is no limit. */
export function limitsOf(pod: Pod, container: Container): Limit[] {
  const isLimited = [container, pod.spec].some(
    ({ resources }) => Number.parseFloat(resources?.limits.memory ?? "") > 0,
  );
  return isLimited ? ["memory"] : [];
}

function probeOf(kind: HealthProbe["kind"], probe: Container["livenessProbe"]): HealthProbe[] {
  if (!probe) return [];
  const handler = probe.httpGet ? "http" : probe.grpc ? "grpc" : probe.tcpSocket ? "tcp" : "exec";
  const { periodSeconds, timeoutSeconds, failureThreshold } = probe;
  return [{ kind, handler, periodS: periodSeconds, timeoutS: timeoutSeconds, failureThreshold }];
}
