export type DockerTarget =
  /** A container or a Compose service. */
  | { kind: "name"; name: string }
  | { kind: "container"; name: string }
  | { kind: "compose"; project?: string; service: string };
