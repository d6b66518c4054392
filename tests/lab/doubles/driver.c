/* A stand-in for the driver and for NVML. The headers check every signature and constant. */
#include <cuda.h>
#include <nvml.h>

#include "common.h"

static int setting(const char *name, int otherwise) {
    return getenv(name) ? atoi(getenv(name)) : otherwise;
}

#define CEILING setting("DOUBLE_CUDA", 12020)
#define CAPABILITY setting("DOUBLE_CAPABILITY", 75)
/* The capability of a second card. "driver:first" then spoils the results of device 0 alone. */
#define SECOND setting("DOUBLE_SECOND", 0)
#define CAPABILITY_OF(device) (device ? SECOND : CAPABILITY)
#define NAME "Test double"
#define MEMORY ((size_t)8 << 30)

static int context, current, taken;

CUresult cuInit(unsigned flags) {
    if (faulty("init", "crash")) abort();
    if (setting("CUDA_VISIBLE_DEVICES", 0) != 0) return CUDA_ERROR_NO_DEVICE;
    return flags ? CUDA_ERROR_INVALID_VALUE : (CUresult)setting("DOUBLE_INIT_ERROR", 0);
}
CUresult cuDriverGetVersion(int *version) { *version = CEILING; return CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *count) { *count = SECOND ? 2 : 1; return CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int index) { *device = index; return index > !!SECOND ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int size, CUdevice device) { snprintf(name, size, device ? "Second double" : NAME); return CUDA_SUCCESS; }
CUresult cuDeviceGetPCIBusId(char *id, int size, CUdevice device) { snprintf(id, size, "0000:01:00.0"); return CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) { *bytes = MEMORY; return CUDA_SUCCESS; }

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device) {
    *major = CAPABILITY_OF(device) / 10;
    *minor = CAPABILITY_OF(device) % 10;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetProperties(CUdevprop *properties, CUdevice device) {
    memset(properties, 0, sizeof *properties);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? CAPABILITY_OF(device) / 10
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? CAPABILITY_OF(device) % 10
                                                                         : 32;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *made, CUdevice device) {
    *made = (CUcontext)&context;
    taken = device;
    return (CUresult)setting("DOUBLE_CONTEXT_ERROR", 0);
}
CUresult cuCtxSetCurrent(CUcontext given) { current = given == (CUcontext)&context; return CUDA_SUCCESS; }
CUresult cuCtxSynchronize(void) { return CUDA_SUCCESS; }

/* Once a process has taken a gigabyte, the file DOUBLE_FILLED says so, and nobody gets any more. */
static int is_filled(size_t bytes) {
    const char *name = getenv("DOUBLE_FILLED");
    FILE *sign = name ? fopen(name, bytes >> 30 ? "w" : "r") : NULL;
    return sign && !fclose(sign);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    if (is_filled(bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
    *address = (CUdeviceptr)malloc(bytes);
    return !current ? CUDA_ERROR_INVALID_CONTEXT : faulty("driver", "full") ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) { memcpy((void *)to, from, bytes); return CUDA_SUCCESS; }
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) { memcpy(to, (void *)from, bytes); return CUDA_SUCCESS; }

/* llama.cpp does not load without these. */
#define UNSUPPORTED { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuGetErrorString(CUresult error, const char **text) UNSUPPORTED
CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr wanted, unsigned long long flags) UNSUPPORTED
CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) UNSUPPORTED
CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes, const CUmemAllocationProp *kind, unsigned long long flags) UNSUPPORTED
CUresult cuMemGetAllocationGranularity(size_t *bytes, const CUmemAllocationProp *kind, CUmemAllocationGranularity_flags option) UNSUPPORTED
CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags) UNSUPPORTED
CUresult cuMemRelease(CUmemGenericAllocationHandle handle) UNSUPPORTED
CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *access, size_t count) UNSUPPORTED
CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) UNSUPPORTED

/* A driver refuses PTX newer than itself: CUDA 9.0 has PTX 6.0, 10.0 has 6.3, 11.0 has 7.0. */
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    int major, minor, target, newest = CEILING >= 11000 ? 70 : CEILING >= 10000 ? 63 : CEILING >= 9000 ? 60 : 50;
    const char *header = strstr(image, ".version");
    if (!header || sscanf(header, ".version %d.%d .target sm_%d", &major, &minor, &target) != 3) return CUDA_ERROR_INVALID_PTX;
    if (major * 10 + minor > newest) return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    *module = (CUmodule)image;
    return target > CAPABILITY ? CUDA_ERROR_NO_BINARY_FOR_GPU : CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    *function = (CUfunction)strstr((const char *)module, name);
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

/* Only the elements that the launch has threads for are computed. */
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **arguments, void **extra) {
    float *left = *(float **)arguments[0], *right = *(float **)arguments[1], *output = *(float **)arguments[2];
    unsigned n = *(unsigned *)arguments[3];
    if (block_x * block_y * block_z > 1024 || grid_z != 1 || shared || stream || extra) return CUDA_ERROR_INVALID_VALUE;
    if (faulty("driver", "idle")) return CUDA_SUCCESS;
    for (unsigned row = 0; row < n && row < grid_y * block_y; row++)
        for (unsigned column = 0; column < n && column < grid_x * block_x; column++) {
            float sum = 0;
            for (unsigned k = 0; k < n; k++) sum += left[row * n + k] * right[k * n + column];
            output[faulty("driver", "transposed") ? column * n + row : row * n + column] = sum;
        }
    if (faulty("driver", "first") && !taken) output[0] += 1;
    return misbehave("driver", output, n * n) ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
}

nvmlReturn_t nvmlInit(void) { return NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetCount(unsigned *count) { *count = 1; return NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t *device) { *device = (nvmlDevice_t)&context; return NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size) { snprintf(name, size, NAME); return NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) { *memory = (nvmlMemory_t){.total = MEMORY}; return NVML_SUCCESS; }

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned size) {
    snprintf(version, size, "%s", getenv("DOUBLE_DRIVER") ? getenv("DOUBLE_DRIVER") : "536.25");
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor) {
    *major = CAPABILITY / 10;
    *minor = CAPABILITY % 10;
    return NVML_SUCCESS;
}
