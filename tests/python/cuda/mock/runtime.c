/* Preloaded, it gives PyTorch two GPUs that have memory and streams, and cannot launch a kernel.

   Their memory is mapped twice. The address that cudaMalloc gives faults when the host reads it, as
   a GPU's does, and mock_host_address gives the other. All work is done at once. */
#define _GNU_SOURCE
#include <cuda_runtime_api.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { DEVICES = 2, MOST_BLOCKS = 1 << 16, ALIGNMENT = 4096 };
static const size_t totalBytes = (size_t)256 << 20, addressBytes = (size_t)64 << 30;

static char *deviceView, *hostView;
static struct Block {
  size_t offset, size;
  int device;
} blocks[MOST_BLOCKS];
static size_t blockCount, nextOffset, usedBytes[DEVICES];
static uintptr_t streamCount;
static _Thread_local int currentDevice;
static _Thread_local cudaError_t lastError;

/* For tests to set: what other processes hold of each GPU, and whether a graph is being captured.
 */
size_t mock_foreign_bytes;
int mock_is_capturing;
/* For tests to read: the stream that was last made to wait, and the one that it waits for. */
cudaStream_t mock_waiting_stream, mock_awaited_stream;

static cudaError_t fail(cudaError_t error) { return lastError = error; }

static int isOnDevice(const void *address) {
  return deviceView && (uintptr_t)address - (uintptr_t)deviceView < addressBytes;
}

void *mock_host_address(const void *address) {
  return isOnDevice(address) ? hostView + ((const char *)address - deviceView) : (void *)address;
}

static size_t freeBytes(void) {
  size_t taken = usedBytes[currentDevice] + mock_foreign_bytes;
  return taken < totalBytes ? totalBytes - taken : 0;
}

/* PyTorch's allocator holds a lock while it calls this. */
cudaError_t cudaMalloc(void **address, size_t size) {
  if (!deviceView) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    deviceView = mmap(NULL, addressBytes, PROT_NONE, flags, -1, 0);
    hostView = mmap(NULL, addressBytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  }
  if (size > freeBytes() || blockCount == MOST_BLOCKS || nextOffset + size > addressBytes)
    return fail(cudaErrorMemoryAllocation);
  blocks[blockCount++] = (struct Block){nextOffset, size, currentDevice};
  *address = deviceView + nextOffset;
  nextOffset += (size + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
  usedBytes[currentDevice] += size;
  return cudaSuccess;
}

cudaError_t cudaFree(void *address) {
  for (struct Block *block = blocks; block != blocks + blockCount; ++block)
    if (deviceView + block->offset == address) {
      madvise(hostView + block->offset, block->size, MADV_DONTNEED);
      usedBytes[block->device] -= block->size;
    }
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *unused, size_t *total) {
  *unused = freeBytes();
  *total = totalBytes;
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void **address, size_t size, unsigned flags) {
  return posix_memalign(address, ALIGNMENT, size) ? fail(cudaErrorMemoryAllocation) : cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *result, const void *address) {
  *result = (struct cudaPointerAttributes){
      .type = isOnDevice(address) ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered};
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
  memmove(mock_host_address(to), mock_host_address(from), size);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *result, int device) {
  *result = (struct cudaDeviceProp){.name = "Mock GPU",
                                    .totalGlobalMem = totalBytes,
                                    .major = 9,
                                    .multiProcessorCount = 4,
                                    .warpSize = 32,
                                    .maxThreadsPerBlock = 1024,
                                    .maxThreadsPerMultiProcessor = 2048,
                                    .sharedMemPerBlockOptin = 227 << 10};
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= DEVICES)
    return fail(cudaErrorInvalidDevice);
  currentDevice = device;
  return cudaSuccess;
}

cudaError_t cudaGetLastError(void) {
  cudaError_t error = lastError;
  lastError = cudaSuccess;
  return error;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
  *stream = (cudaStream_t)(++streamCount * ALIGNMENT);
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
  *status = mock_is_capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **nodes, const cudaGraphEdgeData **edges,
                                     size_t *count) {
  return cudaStreamIsCapturing(stream, status);
}

/* An event holds the stream that it was recorded on. */
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  *event = calloc(1, sizeof(cudaStream_t));
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  *(cudaStream_t *)event = stream;
  return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return cudaEventRecord(event, stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  mock_waiting_stream = stream;
  mock_awaited_stream = *(cudaStream_t *)event;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t sharedBytes, cudaStream_t stream) {
  return fail(cudaErrorNoKernelImageForDevice);
}

#define SUCCEEDS(signature, effect)                                                                \
  cudaError_t signature {                                                                          \
    effect;                                                                                        \
    return cudaSuccess;                                                                            \
  }

SUCCEEDS(cudaGetDeviceCount(int *count), *count = DEVICES)
SUCCEEDS(cudaGetDevice(int *device), *device = currentDevice)
SUCCEEDS(cudaDriverGetVersion(int *version), *version = CUDART_VERSION)
SUCCEEDS(cudaDeviceCanAccessPeer(int *can, int device, int peer), *can = 0)
SUCCEEDS(cudaDeviceGetStreamPriorityRange(int *least, int *greatest), (*least = 0, *greatest = -1))
SUCCEEDS(cudaDeviceSynchronize(void), )
SUCCEEDS(cudaStreamSynchronize(cudaStream_t stream), )
SUCCEEDS(cudaEventSynchronize(cudaEvent_t event), )
SUCCEEDS(cudaEventQuery(cudaEvent_t event), )
SUCCEEDS(cudaEventElapsedTime(float *time, cudaEvent_t start, cudaEvent_t end), *time = 1)
SUCCEEDS(cudaEventDestroy(cudaEvent_t event), free(event))
SUCCEEDS(cudaFreeHost(void *address), free(address))
SUCCEEDS(cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode), )

/* The one call that PyTorch makes to the driver, which this library also stands for. */
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *isActive) {
  *flags = 0;
  *isActive = 1;
  return 0;
}
