import sys

import torch

from watched import report, show


class Logged(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        return super().__torch_function__(function, types, args, kwargs)


show(
    torch=torch.zeros(2, 3),
    parameter=torch.nn.Parameter(torch.zeros(4)),
    subclass=torch.zeros(1, dtype=torch.int8).as_subclass(Logged),
)
if "all" in sys.argv:
    import jax.numpy
    import tensorflow

    show(jax=jax.numpy.zeros((2, 3)), tensorflow=tensorflow.zeros((2, 3)), variable=tensorflow.Variable([1, 2]))
report()
