import { expect, it } from "vitest";
import { composeLack } from "../support/docker.js";
import type { Answer } from "../support/mcp.js";
import { about, start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { SHOP_BUG, startCompose } from "../support/service.js";
import { TestEditor } from "./client.js";

describeUnless(composeLack(), "an editor on a Compose service", () => {
  it("stops in both replicas through one port, in the checkout's file", async () => {
    await using service = await startCompose({ replicas: 2 });
    await using cli = await start(["attach", ...about(service), "--listen", "0", "-o", "json"]);
    const { file, line, path } = SHOP_BUG;
    await using editor = await TestEditor.connect(JSON.parse(await cli.until(/\n/)).port, { [file]: [{ line }] });

    const replies = [service.get(path), service.get(path)];
    const stops = [await editor.stopped(), await editor.stopped()];
    const { threads } = await editor.ask("threads");
    const replicas = new Set<string>();
    for (const { threadId, top } of stops) {
      replicas.add(threads.find(({ id }: Answer) => id === threadId).name.match(/\(([^(),]+), pid/)[1]);
      expect(top).toMatchObject({ line, source: { path: file } });
      await editor.ask("continue", { threadId });
    }
    expect(replicas.size).toBe(2);
    expect(await Promise.all(replies)).toMatchObject([{ status: 500 }, { status: 500 }]);
  });
});
