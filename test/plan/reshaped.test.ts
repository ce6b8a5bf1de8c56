import { testReshapings } from "./reshaped.js";

testReshapings({ runs: 1, stride: 4 });
