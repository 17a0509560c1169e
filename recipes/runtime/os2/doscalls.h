/* The DOSCALLS that the runtime makes, with the names and values of the Toolkit's bsedos.h.
 * Their ordinals are in segue.kdl. Each returns 0 or an error code. */
#ifndef SEGUE_DOSCALLS_H
#define SEGUE_DOSCALLS_H

#include <stdint.h>

#include "error_codes.h"

enum { EXIT_PROCESS = 1 };
_Noreturn void DosExit(uint32_t action, uint32_t status);

enum { PAG_READ = 1, PAG_WRITE = 2, PAG_COMMIT = 0x10 };
uint32_t DosAllocMem(void **block, uint32_t size, uint32_t flags);
uint32_t DosFreeMem(void *block);

enum {
    OPEN_ACTION_FAIL_IF_EXISTS = 0,
    OPEN_ACTION_OPEN_IF_EXISTS = 1,
    OPEN_ACTION_REPLACE_IF_EXISTS = 2,
    OPEN_ACTION_CREATE_IF_NEW = 0x10,
    OPEN_ACCESS_READONLY = 0,
    OPEN_ACCESS_WRITEONLY = 1,
    OPEN_ACCESS_READWRITE = 2,
    OPEN_SHARE_DENYNONE = 0x40,
};
uint32_t DosOpen(const char *name, uint32_t *handle, uint32_t *action_taken, uint32_t size,
                 uint32_t attributes, uint32_t action, uint32_t mode, void *extended_attributes);
uint32_t DosClose(uint32_t handle);
uint32_t DosRead(uint32_t handle, void *buffer, uint32_t size, uint32_t *done);
uint32_t DosWrite(uint32_t handle, const void *buffer, uint32_t size, uint32_t *done);
enum { FILE_BEGIN, FILE_CURRENT, FILE_END };
uint32_t DosSetFilePtr(uint32_t handle, int32_t offset, uint32_t method, uint32_t *position);
uint32_t DosDelete(const char *name);
uint32_t DosMove(const char *from, const char *to);
uint32_t DosSetRelMaxFH(int32_t *more, uint32_t *total);

struct date_time {
    uint8_t hours, minutes, seconds, hundredths, day, month;
    uint16_t year;
    int16_t timezone;
    uint8_t weekday;
};
uint32_t DosGetDateTime(struct date_time *now);

enum { QSV_MS_COUNT = 14 };
uint32_t DosQuerySysInfo(uint32_t first, uint32_t last, void *buffer, uint32_t size);

#endif
