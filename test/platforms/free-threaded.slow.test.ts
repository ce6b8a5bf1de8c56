import { afterAll, beforeAll, expect, it } from "vitest";
import { labLack, labPython } from "../injector/lab.js";
import { Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type Service, startLocal } from "../support/service.js";

describeUnless(labLack, "a service on a free-threaded build", () => {
  let service: Service;
  let mcp: Mcp;
  beforeAll(async () => {
    const python = await labPython("free-threaded");
    service = await startLocal({ app: APPS.stdlib, python });
    mcp = await Mcp.on(service);
  });
  afterAll(async () => {
    await mcp?.close();
    await service?.stop();
  });

  it("is refused because the agent needs the GIL, and goes on serving", async () => {
    const { error } = await mcp.attempt("attach", { container: service.target });
    expect(error).toMatchObject({ code: "UNSUPPORTED_PYTHON", message: expect.stringContaining("needs the GIL") });
    expect((await service.get("/sync/2")).status).toBe(200);
  });

  it("has its stacks read from outside", async () => {
    const stacks = await mcp.call("stacks", { container: service.target, all: true });
    expect(stacks.notes.join(" ")).toContain("from outside");
    expect(JSON.stringify(stacks)).toContain("serve_forever");
  });
});
