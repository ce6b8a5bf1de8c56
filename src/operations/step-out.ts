import { librariesField, move } from "../toolkit/move.js";

export const stepOut = move(
  "step_out",
  "stepOut",
  "out",
  "Runs a stopped thread until its function returns, and returns that stop.",
  librariesField,
);
