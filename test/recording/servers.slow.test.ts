import { expect, it } from "vitest";
import { SERVERS } from "../platforms/servers.js";
import { dockerLack } from "../support/docker.js";
import { load } from "../support/load.js";
import { type Answer, Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type ContainerOptions, startContainer } from "../support/service.js";
import { namesOf } from "./orders.js";

const ALL: Record<string, ContainerOptions> = {
  ...SERVERS,
  uvicorn: { app: APPS.uvicorn },
  "gunicorn with sync workers": { app: APPS.gunicornSync },
  "gunicorn with threads": { app: APPS.gunicornThreads },
  "gunicorn with uvicorn workers": { app: APPS.gunicornUvicorn },
  "gunicorn 20 with threads on Python 3.11": { app: APPS.gunicornThreads, image: "old-servers" },
};

describeUnless(dockerLack, "under load, a recording holds its own request and nothing of another", () => {
  it.each(Object.entries(ALL))("on %s", async (name, options) => {
    await using service = await startContainer(options);
    await using mcp = await Mcp.on(service);
    const workers = await service.ready();
    const record = async (request: string) =>
      (await mcp.call("record", { container: service.target, request })).recording;
    await using others = load(service, "/sync/7", 4);

    const recording = await record("/sync/21");
    const handlers = recording.calls.filter((call: Answer) => call.function === "sync_handler");
    expect(handlers).toMatchObject([{ arguments: { number: "21" }, returned: expect.stringContaining("sync-21") }]);
    expect((await mcp.call("recording", { recording_id: recording.id, find: "sync-7" })).matches).toEqual([]);
    if (!name.startsWith("Django")) {
      // Where a worker serves several requests at once, the others run their handlers meanwhile.
      const names = namesOf(await record("/sleep/0.5"));
      expect([names.includes("sleep"), names.includes("sync_handler")]).toEqual([true, false]);
    }

    expect(await others.stop()).toEqual([200]);
    expect(await service.ready()).toEqual(workers);
    expect(await service.logs()).not.toMatch(/Traceback|Exception|podbreak[/>]/);
  });
});
