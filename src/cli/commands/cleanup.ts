import { cleanup } from "../../operations/cleanup.js";
import type { Runner } from "../flags.js";

export const run: Runner = async (shell, [target]) => {
  const result = await shell.call(cleanup, { container: shell.target(target) });
  await shell.show(result, ({ removed, remaining, errors }) =>
    [
      ...(removed.length > 0 ? removed.map((each) => `Removed: ${each}`) : ["Nothing needed removing."]),
      ...remaining.map((each) => `Remains: ${each}`),
      ...errors.map((each) => `Not checked: ${each}`),
    ].join("\n"),
  );
};
