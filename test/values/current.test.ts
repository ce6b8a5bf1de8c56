import { CURRENT } from "../support/libraries.js";
import { renderersWith } from "./libraries.js";

renderersWith(CURRENT);
