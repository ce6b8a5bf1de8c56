import { cleanup } from "../../operations/cleanup.js";
import { view } from "../command.js";

export const command = view(cleanup, ({ removed, remaining, errors }) =>
  [
    ...(removed.length > 0 ? removed.map((each) => `Removed: ${each}`) : ["Nothing needed removing."]),
    ...remaining.map((each) => `Remains: ${each}`),
    ...errors.map((each) => `Not checked: ${each}`),
  ].join("\n"),
);
