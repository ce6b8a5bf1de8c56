import type { RelayResult } from "../../link/protocol.js";

export type Outline = NonNullable<RelayResult<"outlines">[number]>;
export type CompiledFunction = Outline["functions"][number];

/** The container's files. The container is not trusted: nothing that it answers may choose a local path to read. */
export interface RemoteFiles {
  /**
   * Per path: null if it is not a readable regular file; else its real path and the hex SHA-256 of its bytes after
   * CRLF -> LF and dropping a leading UTF-8 BOM. One round trip. A path may lead into a zip archive. It is `compiled`
   * if Python would import a `.pyc` file in its place, and the digest is then that file's.
   */
  hash(paths: readonly string[]): Promise<({ real: string; digest: string; compiled?: boolean } | null)[]>;
  /** What the files that are `compiled` tell of their source; null for one that cannot be read. One round trip. */
  outlines?: ((paths: readonly string[]) => Promise<(Outline | null)[]>) | undefined;
  read(path: string): Promise<Uint8Array | undefined>;
  /**
   * Relative paths of the .py files below root, skipping virtual environments, hidden folders and site-packages below
   * it; bounded.
   */
  list(root: string): Promise<string[]>;
}
