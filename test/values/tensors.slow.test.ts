import { expect, it } from "vitest";
import { libraries } from "../support/libraries.js";
import { describeUnless } from "../support/requirements.js";
import { seenWith } from "./cases.js";

const TORCH = {
  torch: "Tensor(shape=(2, 3), dtype=torch.float32, device='cpu')",
  parameter: "Parameter(shape=(4,), dtype=torch.float32, device='cpu')",
  subclass: "Logged(shape=(1,), dtype=torch.int8, device='cpu')",
};
const [current, old] = [libraries("tensors"), libraries("old-tensors")];

describeUnless(current.lack, "tensors", () => {
  it("shows those of PyTorch 2, JAX and TensorFlow by shape and dtype, and runs no subclass's code", async () => {
    await current.install();
    expect(await seenWith("tensors", current, "all")).toMatchObject({
      ran: [],
      shown: {
        ...TORCH,
        jax: "ArrayImpl(shape=(2, 3), dtype=float32)",
        tensorflow: "EagerTensor(shape=(2, 3), dtype=float32)",
        variable: "ResourceVariable(shape=(2,), dtype=int32)",
      },
    });
  });

  it("shows those of PyTorch 1", async () => {
    await old.install();
    expect(await seenWith("tensors", old)).toMatchObject({ ran: [], shown: TORCH });
  });
});
