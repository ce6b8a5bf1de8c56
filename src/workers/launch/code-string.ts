import { digestOf } from "../../inspect/source/content.js";
import type { RemoteFiles } from "../../inspect/source/remote-files.js";
import type { Program } from "./program.js";

/** A site's files, with the text after `python -c` under the name that its frames give, so that stops can show it. */
export function withCode(files: RemoteFiles, { kind, subject }: Program): RemoteFiles {
  if (kind !== "code") return files;
  const bytes = Buffer.from(subject);
  const isCode = (path = "") => path.endsWith("/<string>");
  return {
    hash: async (paths) =>
      (await files.hash(paths)).map((found, index) =>
        isCode(paths[index]) ? { real: "<string>", digest: digestOf(bytes) } : found,
      ),
    read: async (path) => (isCode(path) ? bytes : files.read(path)),
    outlines: files.outlines?.bind(files),
    list: (root) => files.list(root),
  };
}
