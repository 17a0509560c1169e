/* The part of COREDLL that the runtime uses. Each name is an export in `coredll.def` of the
 * CeGCC project's mingwrt, and is imported in ../segue.kdl. */
#ifndef SEGUE_COREDLL_H
#define SEGUE_COREDLL_H

#include <stddef.h>
#include <stdint.h>

#include "error_codes.h"

typedef uint16_t utf16;
typedef uintptr_t handle;

#define INVALID_HANDLE_VALUE ((handle)-1)
#define GENERIC_READ 0x80000000u
#define GENERIC_WRITE 0x40000000u

enum { MAX_PATH = 260 };
enum { CURRENT_PROCESS = 66 };
enum { LMEM_FIXED = 0 };
enum { FILE_SHARE_READ = 1, FILE_SHARE_WRITE = 2 };
enum { CREATE_NEW = 1, CREATE_ALWAYS, OPEN_EXISTING, OPEN_ALWAYS, TRUNCATE_EXISTING };
enum { FILE_ATTRIBUTE_NORMAL = 0x80 };
enum { FILE_BEGIN, FILE_CURRENT, FILE_END };

struct system_time {
    uint16_t year, month, weekday, day, hour, minute, second, millisecond;
};

int TerminateProcess(handle process, uint32_t status);
uint32_t GetLastError(void);
uint32_t GetModuleFileNameW(handle module, utf16 *path, uint32_t capacity);

void *LocalAlloc(uint32_t flags, uint32_t size);
void *LocalFree(void *block);

handle CreateFileW(const utf16 *path, uint32_t access, uint32_t sharing, void *security,
                   uint32_t disposition, uint32_t attributes, handle model);
int CloseHandle(handle file);
int ReadFile(handle file, void *buffer, uint32_t size, uint32_t *moved, void *overlapped);
int WriteFile(handle file, const void *buffer, uint32_t size, uint32_t *moved, void *overlapped);
uint32_t SetFilePointer(handle file, int32_t distance, int32_t *high_word, uint32_t method);
int DeleteFileW(const utf16 *path);
int MoveFileW(const utf16 *from, const utf16 *to);

void GetLocalTime(struct system_time *now);
uint32_t GetTickCount(void);

#endif
