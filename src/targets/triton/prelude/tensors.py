# Tensors and launches. To a kernel, a tensor is only its dense memory.

import torch
import triton


def empty(shape: list[int], dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    return torch.empty(shape, dtype=dtype, device=device)


def retype(tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """The same bytes as other elements."""
    if not tensor.numel():
        return empty([0], dtype, tensor.device)
    flat = tensor.as_strided([tensor.numel()], [1])
    return (flat.clone() if flat.storage_offset() * flat.itemsize % dtype.itemsize else flat).view(dtype)


def constant(digits: str, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    return torch.frombuffer(bytearray.fromhex(digits), dtype=dtype).to(device, copy=True)


def take(
    tensor: torch.Tensor, name: str, shape: list[int], dtype: torch.dtype, device: torch.device
) -> torch.Tensor:
    """An argument, dense and on the device. It is a copy only if it has to be."""
    if not isinstance(tensor, torch.Tensor):  # NumPy's bfloat16 is unknown to PyTorch.
        is_bf16 = str(tensor.dtype) == "bfloat16"
        tensor = torch.tensor(tensor.view("int16")).view(torch.bfloat16) if is_bf16 else torch.tensor(tensor)
    if list(tensor.shape) != shape or tensor.dtype != dtype:
        raise TypeError(
            f"{name} must be {dtype} of shape {shape}, but is {tensor.dtype} of {list(tensor.shape)}"
        )
    return tensor.detach().to(device).resolve_conj().resolve_neg().contiguous()


def find_device(name: torch.device | str) -> torch.device:
    device = torch.device(name)
    if device.type != "cuda":
        if not triton.knobs.runtime.interpret:
            raise RuntimeError(
                f"this program needs a CUDA device, not {device}; "
                "set TRITON_INTERPRET=1 before Python starts to run it in Triton's interpreter"
            )
        return device
    if not torch.cuda.is_available():
        raise RuntimeError("this program needs a CUDA device, but PyTorch finds none")
    return torch.device("cuda", torch.cuda.current_device()) if device.index is None else device


def made_current(device: torch.device) -> torch.cuda.device:
    return torch.cuda.device(device if device.type == "cuda" else -1)


def launch(kernel: triton.JITFunction, programs: int, *arguments: object, **settings: object) -> None:
    """The first argument is a result. If that has no memory, the kernel is only compiled."""
    # A fused multiply-add would round otherwise than the model does.
    kernel.run(*arguments, grid=(programs,), warmup=arguments[0].is_meta, enable_fp_fusion=False, **settings)


def combine(parts: torch.Tensor, kind: str) -> torch.Tensor:
    """Finishes a reduction whose programs have each left a row of `parts`."""
    if kind in ("addf", "addi"):
        return parts.sum(0, dtype=parts.dtype)
    if kind in ("mulf", "muli"):
        return parts.prod(0, dtype=parts.dtype)
    if kind in ("maximumf", "maxs", "minimumf", "mins"):
        return parts.amax(0) if kind.startswith("max") else parts.amin(0)
    if kind in ("maxu", "minu"):
        sign = torch.iinfo(parts.dtype).min
        return combine(parts ^ sign, kind[:-1] + "s") ^ sign
    join = {"andi": torch.bitwise_and, "ori": torch.bitwise_or, "xori": torch.bitwise_xor}[kind]
    count = len(parts)
    while half := count // 2:
        join(parts[:half], parts[count - half : count], out=parts[:half])
        count -= half
    return parts[0].clone()
