//! The error codes of OS/2 and Windows CE, which have the low numbers in common from DOS.
//!
//! Names and numbers are those of the OS/2 Toolkit's `bseerr.h`, as 2ine publishes them in
//! `os2errors.h`, and of `winerror.h` in CeGCC's w32api.

use crate::disk::DiskError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ErrorCode(pub(crate) u32);

pub(crate) const NO_ERROR: ErrorCode = ErrorCode(0);
pub(crate) const ERROR_INVALID_FUNCTION: ErrorCode = ErrorCode(1);
pub(crate) const ERROR_FILE_NOT_FOUND: ErrorCode = ErrorCode(2);
pub(crate) const ERROR_PATH_NOT_FOUND: ErrorCode = ErrorCode(3);
pub(crate) const ERROR_TOO_MANY_OPEN_FILES: ErrorCode = ErrorCode(4);
pub(crate) const ERROR_ACCESS_DENIED: ErrorCode = ErrorCode(5);
pub(crate) const ERROR_INVALID_HANDLE: ErrorCode = ErrorCode(6);
pub(crate) const ERROR_NOT_ENOUGH_MEMORY: ErrorCode = ErrorCode(8);
pub(crate) const ERROR_INVALID_ACCESS: ErrorCode = ErrorCode(12);
pub(crate) const ERROR_INVALID_DRIVE: ErrorCode = ErrorCode(15);
pub(crate) const ERROR_BAD_LENGTH: ErrorCode = ErrorCode(24);
pub(crate) const ERROR_SHARING_VIOLATION: ErrorCode = ErrorCode(32);
pub(crate) const ERROR_FILE_EXISTS: ErrorCode = ErrorCode(80);
pub(crate) const ERROR_INVALID_PARAMETER: ErrorCode = ErrorCode(87);
pub(crate) const ERROR_OPEN_FAILED: ErrorCode = ErrorCode(110);
pub(crate) const ERROR_BUFFER_OVERFLOW: ErrorCode = ErrorCode(111);
pub(crate) const ERROR_DISK_FULL: ErrorCode = ErrorCode(112);
pub(crate) const ERROR_INSUFFICIENT_BUFFER: ErrorCode = ErrorCode(122);
pub(crate) const ERROR_INVALID_NAME: ErrorCode = ErrorCode(123);
pub(crate) const ERROR_MOD_NOT_FOUND: ErrorCode = ErrorCode(126);
pub(crate) const ERROR_PROC_NOT_FOUND: ErrorCode = ErrorCode(127);
pub(crate) const ERROR_NEGATIVE_SEEK: ErrorCode = ErrorCode(131);
pub(crate) const ERROR_SEEK_ON_DEVICE: ErrorCode = ErrorCode(132);
pub(crate) const ERROR_INVALID_ORDINAL: ErrorCode = ErrorCode(182);
pub(crate) const ERROR_ALREADY_EXISTS: ErrorCode = ErrorCode(183);
pub(crate) const ERROR_BAD_EXE_FORMAT: ErrorCode = ErrorCode(193);
pub(crate) const ERROR_ENVVAR_NOT_FOUND: ErrorCode = ErrorCode(203);
pub(crate) const ERROR_FILENAME_EXCED_RANGE: ErrorCode = ErrorCode(206);
pub(crate) const ERROR_NOT_OWNER: ErrorCode = ErrorCode(288);
pub(crate) const ERROR_INVALID_ADDRESS: ErrorCode = ErrorCode(487);

// Only on OS/2.
pub(crate) const ERROR_TOO_MANY_HANDLES: ErrorCode = ErrorCode(290);
pub(crate) const ERROR_INIT_ROUTINE_FAILED: ErrorCode = ErrorCode(295);
pub(crate) const ERROR_ALREADY_POSTED: ErrorCode = ErrorCode(299);
pub(crate) const ERROR_ALREADY_RESET: ErrorCode = ErrorCode(300);
pub(crate) const ERROR_CPLIST_TOO_SMALL: ErrorCode = ErrorCode(473);
pub(crate) const ERROR_TIMEOUT: ErrorCode = ErrorCode(640);

// Only on Windows CE.
pub(crate) const ERROR_OUTOFMEMORY: ErrorCode = ErrorCode(14);
pub(crate) const ERROR_DLL_INIT_FAILED: ErrorCode = ErrorCode(1114);
pub(crate) const ERROR_RESOURCE_DATA_NOT_FOUND: ErrorCode = ErrorCode(1812);
pub(crate) const ERROR_RESOURCE_TYPE_NOT_FOUND: ErrorCode = ErrorCode(1813);
pub(crate) const ERROR_RESOURCE_NAME_NOT_FOUND: ErrorCode = ErrorCode(1814);
pub(crate) const ERROR_RESOURCE_LANG_NOT_FOUND: ErrorCode = ErrorCode(1815);

impl From<DiskError> for ErrorCode {
    fn from(error: DiskError) -> Self {
        match error {
            DiskError::NotFound => ERROR_FILE_NOT_FOUND,
            DiskError::Exists => ERROR_FILE_EXISTS,
            DiskError::BadName => ERROR_INVALID_NAME,
            DiskError::BadHandle => ERROR_INVALID_HANDLE,
            DiskError::Denied => ERROR_ACCESS_DENIED,
            DiskError::Busy => ERROR_SHARING_VIOLATION,
            DiskError::Full => ERROR_DISK_FULL,
            DiskError::TooManyOpen => ERROR_TOO_MANY_OPEN_FILES,
            DiskError::BadPosition => ERROR_NEGATIVE_SEEK,
        }
    }
}
