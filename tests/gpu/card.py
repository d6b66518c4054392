"""Asks the driver itself. `name` prints the card's name; `fill` holds all of its memory until stdin ends."""

import ctypes
import sys

cuda = ctypes.CDLL("libcuda.so.1")
device = ctypes.c_int()
if cuda.cuInit(0) or cuda.cuDeviceGet(ctypes.byref(device), 0):
    sys.exit("The driver lists no GPU.")

if sys.argv[1] == "name":
    name = ctypes.create_string_buffer(256)
    cuda.cuDeviceGetName(name, len(name), device)
    print(name.value.decode())
else:
    context, address, left = ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_size_t()
    cuda.cuDeviceTotalMem_v2(ctypes.byref(left), device)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
    cuda.cuCtxSetCurrent(context)
    for size in (1 << 30, 1 << 26, 1 << 21):
        while left.value >= size and not cuda.cuMemAlloc_v2(
            ctypes.byref(address), ctypes.c_size_t(size)
        ):
            left.value -= size
    print("full", flush=True)
    sys.stdin.read()
