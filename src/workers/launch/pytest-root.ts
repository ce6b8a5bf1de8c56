import { posix } from "node:path";
import type { RemoteFiles } from "../../inspect/source/remote-files.js";

const ANY = /^/;
/** pytest's order: the nearest folder that configures it, else the nearest that is a project. */
const SIGNS: Record<string, RegExp>[] = [
  {
    "pytest.toml": ANY,
    ".pytest.toml": ANY,
    "pytest.ini": ANY,
    ".pytest.ini": ANY,
    "pyproject.toml": /^\[tool\.pytest[\].]/m,
    "tox.ini": /^\[pytest\]/m,
    "setup.cfg": /^\[tool:pytest\]/m,
  },
  { "pyproject.toml": ANY },
  { "setup.py": ANY },
];

/** The folder that a project's tests are run from, looking up from one of theirs. */
export async function pytestRoot(files: Pick<RemoteFiles, "read">, from: string): Promise<string | undefined> {
  const folders = [from];
  for (let folder = from; folder !== "/"; ) {
    folder = posix.dirname(folder);
    folders.push(folder);
  }
  for (const signs of SIGNS) {
    for (const folder of folders) {
      const matches = Object.entries(signs).map(async ([name, pattern]) => {
        const bytes = await files.read(posix.join(folder, name));
        return bytes !== undefined && pattern.test(Buffer.from(bytes).toString());
      });
      if ((await Promise.all(matches)).includes(true)) return folder;
    }
  }
  return undefined;
}
