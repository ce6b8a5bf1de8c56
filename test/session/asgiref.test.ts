import { expect, it } from "vitest";
import { CURRENT } from "../support/libraries.js";
import { Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { startLocal } from "../support/service.js";
import { BOOKSHOP } from "../support/situations.js";

const FACTORY = "django.core.asgi:get_asgi_application";
const command = ["python", "-m", "uvicorn", "--factory", FACTORY, "--host", "{host}", "--port", "{port}"];
const ON_MAIN_THREAD = "threading.current_thread() is threading.main_thread()";

describeUnless(CURRENT.lack, "a stop in a plain Django view under ASGI", () => {
  it("awaits on the loop that gave the thread its request, and the request then goes on", async () => {
    await CURRENT.install();
    const env = { ...CURRENT.env, DJANGO_SETTINGS_MODULE: "settings" };
    await using service = await startLocal({ app: { ...BOOKSHOP, command }, python: CURRENT.python, env });
    await using mcp = await Mcp.attached(service);
    const evaluate = async (expression: string) => (await mcp.call("evaluate", { expression })).result;
    await mcp.call("set_breakpoint", { function: "health" });
    const answer = service.get("/health");
    await mcp.stop();

    expect(await evaluate(`import asyncio, threading\n${ON_MAIN_THREAD}`)).toBe("False");
    expect(await evaluate(`await asyncio.sleep(0.01, ${ON_MAIN_THREAD})`)).toBe("True");
    await mcp.call("continue");
    expect((await answer).status).toBe(200);
  });
});
