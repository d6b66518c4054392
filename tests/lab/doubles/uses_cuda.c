// A program that calls cuBLAS and cuDNN where they need no GPU.
#include <cublas_v2.h>
#include <cudnn.h>
#include <stdio.h>

int main(void) {
    int major = 0;
    cublasGetProperty(MAJOR_VERSION, &major);
    printf("cuBLAS %d, cuDNN %d\n", major, (int)cudnnGetVersion());
    return 0;
}
