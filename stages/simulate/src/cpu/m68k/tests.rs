use super::*;

const FIRST: u32 = 0x2000;
const SECOND: u32 = 0x3000;
const DATA: u32 = 0x4000;

/// A machine about to run `first`, with `second` as another segment and A0 at 4 bytes of data.
fn machine(address_bits: u32, first: &[u16], second: &[u16]) -> Machine<'static> {
    let run = Run::bare(1000);
    let mut machine = Machine::new(Memory::new(0x8000, address_bits), "CODE", &run);
    for (number, start, words) in [(1, FIRST, first), (2, SECOND, second)] {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
        machine.memory.put(start, &bytes);
        machine.place_segment(number, start, bytes.len() as u32);
    }
    machine.memory.protect(DATA, 4, Access::Writable);
    machine.memory.protect(0x7F00, 0x100, Access::Writable);
    machine.stack = 0x7F00..0x8000;
    machine.set_a(0, DATA);
    machine.set_a(7, 0x8000);
    machine.call(FIRST).unwrap();
    machine
}

#[test]
fn each_mistake_is_named() {
    let cases: [(&[u16], &str); 15] = [
        (&[0x3028, 1], "word or long read at odd address 0x00004001"),
        (&[0x2140, 1], "word or long write at odd address 0x00004001"),
        (&[0x2028, 2], "read of unmapped memory at 0x00004004"),
        (&[0x3038, 8], "read of a null pointer at 0x00000008"),
        (&[0x4238, 0x2000], "write to code at 0x00002000"),
        (&[0x4ED0], "jump to memory that is not code at 0x00004000"),
        (&[0x4EF8, 0], "jump to a null pointer at 0x00000000"),
        (&[0x4EF8, 0x2001], "jump to odd address 0x00002001"),
        (&[0x49C0], "opcode 0x49c0 is no 68000 instruction"),
        (&[0x4C00, 0x0800], "opcode 0x4c00 is no 68000 instruction"),
        (&[0x61FF, 0, 4], "opcode 0x61ff is no 68000 instruction"),
        (&[0xF200, 0], "opcode 0xf200 is no 68000 instruction"),
        (&[0x80FC, 0], "division by zero"),
        (&[0x61FE], "stack overflow: the stack has 256 bytes"),
        (&[0x60FE], "the program used up its budget of 1000 instructions"),
    ];
    for (code, cause) in cases {
        let fault = machine(24, code, &[RTS]).run().unwrap_err();
        assert_eq!(fault.cause, cause);
        assert_eq!(fault.backtrace[0].place.as_deref(), Some("CODE 1 + 0x0"), "{cause}");
    }
}

#[test]
fn high_address_bits_count_only_on_a_wide_bus() {
    let code = [0x2039, 0x8000, 0x4000, RTS];
    assert_eq!(machine(24, &code, &[RTS]).run(), Ok(Event::Returned));
    let fault = machine(32, &code, &[RTS]).run().unwrap_err();
    assert_eq!(fault.cause, "read of unmapped memory at 0x80004000");
}

#[test]
fn traps_reach_the_os_and_far_calls_are_counted() {
    let mut machine = machine(24, &[0x4EB8, 0x3000, 0x4E4F, RTS], &[0xA123, RTS]);
    assert_eq!(machine.run(), Ok(Event::LineA(0xA123)));
    let frames: Vec<String> = machine.backtrace().iter().map(ToString::to_string).collect();
    assert_eq!(frames, ["CODE 2 + 0x0", "CODE 1 + 0x0"]);
    assert_eq!(machine.run(), Ok(Event::Trap(15)));
    assert_eq!(machine.pc(), FIRST + 6);
    assert_eq!(machine.run(), Ok(Event::Returned));
    assert_eq!((machine.costs.instructions, machine.costs.far_calls), (5, 1));
}

#[test]
fn a_return_into_an_unloaded_segment_faults() {
    let mut machine = machine(24, &[0x4EB8, 0x3000, RTS], &[0xA9F1, RTS]);
    machine.run().unwrap();
    machine.memory.protect(FIRST, 6, Access::ReadOnly);
    assert_eq!(machine.run().unwrap_err().cause, "return into an unloaded segment, CODE 1");
}
