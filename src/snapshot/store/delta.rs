//! Git's deltas, as `gitformat-pack` describes them. gitoxide keeps its own function for them private.

use crate::snapshot::MAX_FILE_BYTES;

/// `None` where the delta is damaged, or its result too large.
pub(super) fn apply(base: &[u8], mut delta: &[u8]) -> Option<Vec<u8>> {
    let (base_size, size) = (take_size(&mut delta)?, take_size(&mut delta)?);
    (base_size == base.len() && size <= MAX_FILE_BYTES).then_some(())?;
    let mut result = Vec::with_capacity(size);
    while let Some(&instruction) = delta.split_off_first() {
        let piece = match instruction {
            0 => return None,
            1..0x80 => delta.split_off(..usize::from(instruction))?,
            _ => {
                let start = take_number(&mut delta, instruction & 0xf)?;
                let length = take_number(&mut delta, instruction >> 4 & 0x7)?;
                base.get(start..)?.get(..if length == 0 { 0x10000 } else { length })?
            }
        };
        (result.len() + piece.len() <= size).then_some(())?;
        result.extend_from_slice(piece);
    }
    (result.len() == size).then_some(result)
}

/// Seven bits to a byte, the lowest first. Four bytes hold more than any file that is read.
fn take_size(delta: &mut &[u8]) -> Option<usize> {
    let mut size = 0;
    for shift in [0, 7, 14, 21] {
        let byte = *delta.split_off_first()?;
        size |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(size);
        }
    }
    None
}

/// `present` has a bit for each byte of the number that is written. The others are zero.
fn take_number(delta: &mut &[u8], present: u8) -> Option<usize> {
    let mut number = 0;
    for place in (0..4).filter(|place| present & (1 << place) != 0) {
        number |= usize::from(*delta.split_off_first()?) << (8 * place);
    }
    Some(number)
}

#[cfg(test)]
mod tests {
    use super::apply;

    #[test]
    fn it_copies_and_inserts() {
        assert_eq!(apply(b"abcdef", &[6, 5, 0x91, 2, 3, 2, b'x', b'y']).unwrap(), b"cdexy");
    }

    proptest::proptest! {
        #[test]
        fn any_instructions_give_the_stated_size_or_nothing(size in 0..8u8, instructions: Vec<u8>) {
            let result = apply(b"abcdef", &[&[6, size], &instructions[..]].concat());
            proptest::prop_assert!(result.is_none_or(|it| it.len() == usize::from(size)));
        }
    }

    #[test]
    fn a_damaged_delta_gives_nothing() {
        let damaged: [(&str, &[u8]); 7] = [
            ("for another base", &[5, 1, 1, b'x']),
            ("copies beyond the base", &[6, 3, 0x91, 4, 3]),
            ("ends inside an insertion", &[6, 2, 2, b'x']),
            ("gives less than it says", &[6, 2, 1, b'x']),
            ("gives more than it says", &[6, 1, 0x90, 6]),
            ("has the reserved instruction", &[6, 0, 0]),
            ("says that it gives 256 MiB", &[6, 0xff, 0xff, 0xff, 0x7f]),
        ];
        for (fault, delta) in damaged {
            assert_eq!(apply(b"abcdef", delta), None, "it {fault}");
        }
    }
}
