import { testReshapings } from "./reshaped.js";

testReshapings({ runs: 6, stride: 1 });
