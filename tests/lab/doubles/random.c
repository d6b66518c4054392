#include <windows.h>

#include <bcrypt.h>

BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) {
    return BCRYPT_SUCCESS(BCryptGenRandom(NULL, buffer, (ULONG)length, BCRYPT_USE_SYSTEM_PREFERRED_RNG));
}
