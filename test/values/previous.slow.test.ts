import { PREVIOUS } from "../support/libraries.js";
import { renderersWith } from "./libraries.js";

renderersWith(PREVIOUS);
