"""The tensors of PyTorch, JAX and TensorFlow, by shape and dtype. Reading their values could wait for a device."""

from __future__ import annotations

import sys

from .. import contents
from ..view import Text, View, base_named, name_of, package_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..view import Field, Renderers


def _view(tensor: object, shape: Any, dtype: str, more: list[Field]) -> View:
    return View(name_of(tensor), "", [("shape", tuple(shape)), ("dtype", Text(dtype, is_data=False)), *more])


def _torch_tensor(tensor: Any) -> View:
    torch = sys.modules["torch"]
    base = torch._C._TensorBase
    with torch._C.DisableTorchFunction():  # or even reading the shape would call a subclass's `__torch_function__`
        shape, dtype, device = (vars(base)[name].__get__(tensor) for name in ("shape", "dtype", "device"))
    return _view(tensor, shape, str(dtype), [("device", str(device))])


def _tensorflow_tensor(tensor: Any) -> View | None:
    if package_of(type(tensor)) != "tensorflow" and contents.class_name(type(tensor)) != "EagerTensor":
        return None
    return _view(tensor, tensor.shape.as_list(), tensor.dtype.name, [])


def _tensor(tensor: Any) -> View | None:
    return _torch_tensor(tensor) if base_named(tensor, "torch", "Tensor") else _tensorflow_tensor(tensor)


def _jax_array(array: Any) -> View:
    return _view(array, array.aval.shape, str(array.aval.dtype), [])


RENDERERS: Renderers = {"Tensor": _tensor, "ResourceVariable": _tensorflow_tensor, "ArrayImpl": _jax_array}
