/* Takes the place of a Windows python.exe, as far as pip and protobuf go, and of NVIDIA's uninstaller. */
#include <windows.h>

#include <stdio.h>
#include <string.h>

static int uninstall(const char *package) {
    char key[400];
    snprintf(key, sizeof key, "SOFTWARE\\Microsoft\\Windows\\CurrentVersion\\Uninstall\\{B2FE1952-0186-46C3-BAEC-A80AA35AC5B8}_%s", package);
    return RegDeleteKeyA(HKEY_LOCAL_MACHINE, key);
}

static int install(const char *requirement) {
    char folder[MAX_PATH], wanted[100];
    WIN32_FIND_DATAA present;
    const char *exact = strstr(requirement, "==");
    GetModuleFileNameA(NULL, folder, sizeof folder);
    strcpy(strrchr(folder, '\\'), "\\Lib\\site-packages");
    SetCurrentDirectoryA(folder);
    snprintf(wanted, sizeof wanted, "protobuf-%s.dist-info", exact ? exact + 2 : "3.20.3");
    FindClose(FindFirstFileA("protobuf-*", &present));
    return !MoveFileA(present.cFileName, wanted);
}

int main(int count, char **words) {
    const char *last = words[count - 1];
    return strstr(GetCommandLineA(), "UninstallPackage") ? uninstall(last) : strncmp(last, "protobuf", 8) == 0 ? install(last) : 1;
}
