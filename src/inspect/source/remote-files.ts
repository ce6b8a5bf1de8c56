/** The container's files. The container is not trusted: nothing that it answers may choose a local path to read. */
export interface RemoteFiles {
  /**
   * Per path: null if it is not a readable regular file; else its real path and the hex SHA-256 of its bytes after
   * CRLF -> LF and dropping a leading UTF-8 BOM. One round trip.
   */
  hash(paths: readonly string[]): Promise<({ real: string; digest: string } | null)[]>;
  read(path: string): Promise<Uint8Array | undefined>;
  /**
   * Relative paths of the .py files below root, skipping virtual environments, hidden folders and site-packages below
   * it; bounded.
   */
  list(root: string): Promise<string[]>;
}
