import { packageVersion } from "../package-files.js";

let known: string | undefined;

/** How podbreak shows in an engine's or a cluster's audit log. Kubernetes also names a field's manager after it. */
export function userAgent(): string {
  known ??= `podbreak/${packageVersion()} (${process.platform}/${process.arch})`;
  return known;
}
