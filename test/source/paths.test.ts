import { win32 } from "node:path";
import { expect, it } from "vitest";
import { localPathsOf, remotePathsOf } from "../../src/inspect/source/paths.js";

it("maps Windows paths whatever their case and slashes, and lets no backslash escape", () => {
  const mappings = [{ local_root: "C:\\Work\\shop", remote_root: "/app" }];
  expect(remotePathsOf(mappings, "c:/work/shop\\api/orders.py", win32)).toEqual(["/app/api/orders.py"]);
  expect(remotePathsOf(mappings, "D:\\Work\\shop\\orders.py", win32)).toEqual([]);
  expect(localPathsOf(mappings, "/app/api/orders.py", win32)).toEqual(["C:\\Work\\shop\\api\\orders.py"]);
  expect(localPathsOf(mappings, "/app/..\\..\\secret.py", win32)).toEqual([]);
});
