import { librariesField, move } from "../toolkit/move.js";

export const stepIn = move(
  "step_in",
  "stepIn",
  "in",
  "Runs a stopped thread into the next application call, and returns that stop.",
  librariesField,
);
