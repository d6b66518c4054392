#include <cudnn.h>

#include "common.h"

struct cudnnTensorStruct { int n, c, h, w; };
struct cudnnFilterStruct { int k, c, h, w; };
struct cudnnConvolutionStruct { int plain; };

#define MAKE(handle) { *handle = calloc(1, 64); return CUDNN_STATUS_SUCCESS; }
#define ACCEPT(condition) ((condition) ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM)

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) MAKE(handle)
cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t *handle) MAKE(handle)
cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t *handle) MAKE(handle)
cudnnStatus_t cudnnCreateConvolutionDescriptor(cudnnConvolutionDescriptor_t *handle) MAKE(handle)

cudnnStatus_t cudnnGetProperty(libraryPropertyType type, int *value) {
    *value = type == MAJOR_VERSION ? 8 : type == MINOR_VERSION && !faulty("cudnn", "old") ? 9 : 0;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensor, cudnnTensorFormat_t format, cudnnDataType_t type,
                                         int n, int c, int h, int w) {
    *tensor = (struct cudnnTensorStruct){n, c, h, w};
    return ACCEPT(format == CUDNN_TENSOR_NCHW && type == CUDNN_DATA_FLOAT);
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type, cudnnTensorFormat_t format,
                                         int k, int c, int h, int w) {
    *filter = (struct cudnnFilterStruct){k, c, h, w};
    return ACCEPT(format == CUDNN_TENSOR_NCHW && type == CUDNN_DATA_FLOAT);
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convolution, int pad_h, int pad_w, int u, int v,
                                              int dilation_h, int dilation_w, cudnnConvolutionMode_t mode, cudnnDataType_t type) {
    convolution->plain = !pad_h && !pad_w && u == 1 && v == 1 && dilation_h == 1 && dilation_w == 1;
    return ACCEPT(mode == CUDNN_CROSS_CORRELATION && type == CUDNN_DATA_FLOAT);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void *alpha, const cudnnTensorDescriptor_t from, const void *x,
                                      const cudnnFilterDescriptor_t filter, const void *w, const cudnnConvolutionDescriptor_t convolution,
                                      cudnnConvolutionFwdAlgo_t algorithm, void *workspace, size_t workspace_size, const void *beta,
                                      const cudnnTensorDescriptor_t to, void *y) {
    const float *input = x, *weights = w;
    float *output = y;
    if (!handle || !convolution->plain || algorithm != CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM || *(const float *)beta != 0 ||
        from->n != 1 || from->c != filter->c || to->c != filter->k || to->h != from->h - filter->h + 1 || to->w != from->w - filter->w + 1)
        return CUDNN_STATUS_BAD_PARAM;
    for (int k = 0; k < to->c; k++)
        for (int row = 0; row < to->h; row++)
            for (int column = 0; column < to->w; column++) {
                float sum = 0;
                for (int c = 0; c < filter->c; c++)
                    for (int i = 0; i < filter->h; i++)
                        for (int j = 0; j < filter->w; j++)
                            sum += tf32(input[(c * from->h + row + i) * from->w + column + j]) *
                                   tf32(weights[((k * filter->c + c) * filter->h + i) * filter->w + j]);
                *output++ = *(const float *)alpha * sum;
            }
    return misbehave("cudnn", y, to->c * to->h * to->w) ? CUDNN_STATUS_EXECUTION_FAILED : CUDNN_STATUS_SUCCESS;
}
