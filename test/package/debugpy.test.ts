import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { findDebugpy } from "../../src/agent/debugpy/find.js";
import { DEBUGPY_FILES, DEBUGPY_VERSION, type DebugpyFiles, LICENCE_FILES } from "../../src/agent/debugpy/pin.js";
import { writeCopy } from "../../src/package-files.js";
import { suiteFolder } from "../support/folders.js";

describe("finding debugpy", () => {
  const folder = suiteFolder();
  const nowhere = join(folder, "nowhere");
  let copy: DebugpyFiles;

  beforeAll(async () => {
    ({ copy } = await findDebugpy());
  });
  afterEach(() => void vi.unstubAllEnvs());

  it("takes a wheel of any platform, a folder, or the package in it", async () => {
    const forWindows = Object.entries(copy).map(([name, bytes]) => [
      name,
      Buffer.from(Buffer.from(bytes).toString().replace(/\r?\n/g, "\r\n")),
    ]);
    writeFileSync(join(folder, "debugpy.whl"), zipSync(Object.fromEntries(forWindows)));
    await writeCopy(copy, join(folder, "site"));
    for (const name of ["debugpy.whl", "site", "site/debugpy"]) {
      expect((await findDebugpy(join(folder, name))).origin).toBe(join(folder, name));
    }
  });

  it("refuses a copy in which one file differs, and does not fall back", async () => {
    await writeCopy({ ...copy, [DEBUGPY_FILES[3] as string]: Buffer.from("pass") }, join(folder, "changed"));
    await expect(findDebugpy(join(folder, "changed"))).rejects.toMatchObject({ code: "DEBUGPY_UNAVAILABLE" });
  });

  it("says how to supply it when there is no way to download it", async () => {
    vi.stubEnv("XDG_CACHE_HOME", join(folder, "empty")).stubEnv("PATH", nowhere);
    await expect(findDebugpy(undefined, undefined, nowhere)).rejects.toMatchObject({
      code: "DEBUGPY_UNAVAILABLE",
      hint: expect.stringContaining("--debugpy"),
    });
  });

  it("downloads it with its licences into the cache, which then needs no pip", async () => {
    vi.stubEnv("XDG_CACHE_HOME", folder);
    const downloaded = await findDebugpy(undefined, undefined, nowhere);
    expect(Object.keys(downloaded.copy)).toEqual(expect.arrayContaining(LICENCE_FILES));
    expect(readdirSync(join(folder, "podbreak"))).toEqual([`debugpy-${DEBUGPY_VERSION}`]);
    vi.stubEnv("PATH", nowhere);
    expect((await findDebugpy(undefined, undefined, nowhere)).modules).toEqual(downloaded.modules);
  });
});
