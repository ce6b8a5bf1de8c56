import { describe, expect, it } from "vitest";
import { answerOf, casesOf } from "./planning.js";

describe.each(["corpus", "formats", "pasted"])("the plan for real logs (%s)", (folder) => {
  it.each(casesOf(folder))(
    "names the line and the endpoint: $name",
    async ({ root, text, expect: right, endpoint }) => {
      const answer = await answerOf(root, text);
      if (right.length === 0) expect(answer.failures).toEqual([]);
      else expect(right.map(({ file, line }) => `${file}:${line}`)).toContain(answer.places[0]);
      expect(answer.endpoint).toBe(endpoint);
    },
  );
});
