import { PREVIOUS } from "../support/libraries.js";
import { libraryWitnesses } from "./libraries.js";

libraryWitnesses(PREVIOUS, "3.10");
