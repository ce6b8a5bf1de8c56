import { expect, it } from "vitest";
import { composeLack, dockerLack } from "../support/docker.js";
import { inLab } from "../support/lab.js";
import { anyPython, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, SHOP_BUG, startCompose, startContainer, startLocal } from "../support/service.js";

const python = anyPython(WEB_MODULES);

describeUnless(python.lack, "the shop as a local process", () => {
  it("fails for order 7 alone, at the planted line", async () => {
    await using shop = await startLocal({ app: APPS.shop, python: python.path });
    const orders = JSON.parse((await shop.get("/orders")).body);
    const statuses = await Promise.all(orders.map(async (id) => (await shop.get(`/orders/${id}`)).status));
    expect(statuses).toEqual([200, 200, 200, 200, 200, 200, 500, 200]);
    await expect
      .poll(shop.logs, { timeout: 30_000 })
      .toContain(`pricing.py", line ${SHOP_BUG.line}, in ${SHOP_BUG.function}`);
  });
});

describeUnless(composeLack(), "the shop under Compose", () => {
  it("runs two workers in each replica, with no capability, debugpy, gdb or ps", async () => {
    await using shop = await startCompose({ replicas: 2 });
    expect(await shop.ready()).toHaveLength(4);
    const probe = `
import importlib.util, os, shutil
print(os.getuid(), importlib.util.find_spec("debugpy"), shutil.which("gdb"), shutil.which("ps"))
print(next(line for line in open("/proc/1/status") if line.startswith("CapBnd")).split()[1])`;
    expect(await shop.compose("exec", "-T", "api", "python", "-c", probe)).toBe(
      "1000 None None None\n0000000000000000\n",
    );
  });
});

describeUnless(dockerLack, "the images", () => {
  const linkage = `
executable = open("/proc/1/exe", "rb").read(18)
print("pie" if executable[16] == 3 else "non-pie", "shared" if "libpython" in open("/proc/1/maps").read() else "static")`;

  it.each([
    ["static", inLab ? "pie static" : "pie shared"],
    ["shared", "pie shared"],
    ["non-pie", "non-pie static"],
  ] as const)("%s holds a Python that is %s", async (image, expected) => {
    await using service = await startContainer({ app: APPS.gunicornUvicorn, image });
    expect((await service.exec("python", "-c", linkage)).trim()).toBe(expected);
    expect((await service.get("/fail")).status).toBe(500);
  });
});
