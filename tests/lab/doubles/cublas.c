#include <cublas_v2.h>

#include "common.h"

static int made;

cublasStatus_t cublasCreate(cublasHandle_t *handle) { *handle = (cublasHandle_t)&made; return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value) {
    *value = type == MAJOR_VERSION ? 11 : type == MINOR_VERSION ? 2 : 3;
    return CUBLAS_STATUS_SUCCESS;
}

/* Column-major, as cuBLAS is. */
cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t turn_a, cublasOperation_t turn_b, int m, int n, int k,
                           const float *alpha, const float *a, int lda, const float *b, int ldb, const float *beta, float *c, int ldc) {
    if (handle != (cublasHandle_t)&made) return CUBLAS_STATUS_NOT_INITIALIZED;
    if (turn_a != CUBLAS_OP_N || turn_b != CUBLAS_OP_N || lda < m || ldb < k || ldc < m) return CUBLAS_STATUS_INVALID_VALUE;
    for (int column = 0; column < n; column++)
        for (int row = 0; row < m; row++) {
            float sum = 0, *out = &c[column * ldc + row];
            for (int i = 0; i < k; i++) sum += tf32(a[i * lda + row]) * tf32(b[column * ldb + i]);
            *out = *alpha * sum + (*beta == 0 ? 0 : *beta * *out);
        }
    return misbehave("cublas", c, m * n) ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}
