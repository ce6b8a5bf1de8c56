import { CURRENT } from "../support/libraries.js";
import { libraryWitnesses } from "./libraries.js";

libraryWitnesses(CURRENT, "3.13");
