import type { InstanceConfig, Probe } from "../runtime.js";
import type { Container } from "./pod.js";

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

function probeOf(kind: Probe["kind"], probe: Container["livenessProbe"]): Probe[] {
  if (!probe) return [];
  const handler = probe.httpGet ? "http" : probe.grpc ? "grpc" : probe.tcpSocket ? "tcp" : "exec";
  const { periodSeconds, timeoutSeconds, failureThreshold } = probe;
  return [{ kind, handler, periodS: periodSeconds, timeoutS: timeoutSeconds, failureThreshold }];
}
