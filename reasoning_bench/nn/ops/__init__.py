"""The operations that have kernels, each in a folder of its own.

In a folder, `plain.py` defines the operation in torch, and `fused.py` hands the same arguments to
Numba kernels. Some have a `gpu.py`, which hands them to Triton kernels. `dispatch.py` decides among
these. `simd.py` is the vocabulary of the CPU kernels, and `gpu_tiles.py` that of the others.

Names that hold in all kernels:

- `d_x` is the gradient of the loss with respect to `x`, and `x_t` is `x` transposed.
- `b` counts problems, `u` is a node that receives, and `v` is a node that sends.
- `c` is an output channel and `k` a hidden one. In a loop with a step of `LANES`, they are the
  first channel of a vector.
"""
