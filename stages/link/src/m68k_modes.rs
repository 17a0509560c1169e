//! The 68k's addressing modes between which the Mac's and the Palm's links rewrite instructions.

/// `d16(PC)`
pub(crate) const MODE_FROM_PC: u16 = 0x3A;
/// `d16(A5)`
pub(crate) const MODE_FROM_A5: u16 = 0x2D;
