import path, { type PlatformPath, posix } from "node:path";

export interface Mapping {
  local_root: string;
  remote_root: string;
}

/** The path of `file` below `folder`, with forward slashes: "" for the folder itself, undefined if it is outside. */
export function below(folder: string, file: string, flavour: PlatformPath = path): string | undefined {
  if (!flavour.isAbsolute(file)) return undefined;
  const parts = flavour.relative(folder, file).split(flavour.sep);
  return parts[0] === ".." || flavour.isAbsolute(parts.join(flavour.sep)) ? undefined : parts.join("/");
}

/** What follows the last `site-packages` or `dist-packages`, if the path has one. */
export function installedPath(file: string): string | undefined {
  return /^(?:.*\/)?(?:site|dist)-packages\/(.*)$/s.exec(file)?.[1];
}

/** Folders that also hold other people's code, and so are never mapped whole. */
export function isSharedFolder(remoteFolder: string): boolean {
  return remoteFolder === "/" || /\/(?:site|dist)-packages$/.test(remoteFolder);
}

export function narrowestFirst(mappings: readonly Mapping[], side: keyof Mapping): Mapping[] {
  return mappings.toSorted((a, b) => b[side].length - a[side].length);
}

/** Where the mappings put a local file, the narrowest mapping first. */
export function remotePathsOf(mappings: readonly Mapping[], file: string, flavour: PlatformPath = path): string[] {
  return narrowestFirst(mappings, "local_root").flatMap((mapping) => {
    const rest = below(mapping.local_root, file, flavour);
    return rest === undefined || installedPath(rest) !== undefined ? [] : [posix.join(mapping.remote_root, rest)];
  });
}

/** Where the mappings put a container's file, the narrowest mapping first. No result lies outside its mapping. */
export function localPathsOf(mappings: readonly Mapping[], file: string, flavour: PlatformPath = path): string[] {
  return narrowestFirst(mappings, "remote_root").flatMap((mapping) => {
    const rest = below(mapping.remote_root, file, posix);
    // A virtual environment inside the application's folder is not the application.
    if (rest === undefined || installedPath(rest) !== undefined) return [];
    // Backslashes are plain characters in the container, and separators on Windows.
    const local = flavour.join(mapping.local_root, rest);
    return below(mapping.local_root, local, flavour) === rest ? [local] : [];
  });
}

/** The broadest mapping that pairs two files: their paths without the suffix that they share. */
export function mappingBetween(root: string, local: string, remote: string): Mapping {
  const canBroaden =
    local !== root && path.basename(local) === posix.basename(remote) && !isSharedFolder(posix.dirname(remote));
  return canBroaden && remote.includes("/")
    ? mappingBetween(root, path.dirname(local), posix.dirname(remote))
    : { local_root: local, remote_root: remote };
}
