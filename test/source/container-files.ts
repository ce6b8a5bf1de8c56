import { digestOf } from "../../src/inspect/source/content.js";

/** A container's files in memory. `links` maps a folder to its real path. */
export function containerWith(files: Record<string, string>, links: Record<string, string> = {}) {
  const real = (path: string) =>
    Object.entries(links).reduce(
      (at, [from, to]) => (at.startsWith(`${from}/`) ? to + at.slice(from.length) : at),
      path,
    );
  const bytes = (path: string) => (files[real(path)] === undefined ? undefined : Buffer.from(files[real(path)]));
  return {
    trips: 0,
    async hash(paths: readonly string[]) {
      this.trips++;
      return paths.map((path) => (bytes(path) ? { real: real(path), digest: digestOf(bytes(path)) } : null));
    },
    async read(path: string) {
      this.trips++;
      return bytes(path);
    },
    async list(root: string) {
      return Object.keys(files).flatMap((path) => (path.startsWith(`${root}/`) ? [path.slice(root.length + 1)] : []));
    },
  };
}

export function under(folder: string, files: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));
}
