//! Collects a stream of output in bounded memory.

use std::collections::VecDeque;

/// Output up to this size is kept whole.
const WHOLE: usize = 16 << 20;
/// Of longer output, which nothing may check, this much of each end is kept for people to read.
const END: usize = 256 << 10;

/// Output as text, with invalid UTF-8 replaced.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Captured {
    pub text: String,
    /// The bytes cut from the middle. Unless it is 0, `text` says so at the cut and must not be
    /// checked as if whole.
    pub dropped: u64,
}

#[derive(Debug, Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
}

impl Capture {
    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        if self.total <= WHOLE as u64 {
            self.head.extend_from_slice(bytes);
            return;
        }
        let (start, rest) = bytes.split_at(END.saturating_sub(self.head.len()).min(bytes.len()));
        self.head.extend_from_slice(start);
        if self.head.len() > END {
            let middle = self.head.split_off(END);
            self.head.shrink_to_fit();
            self.push_tail(&middle);
        }
        self.push_tail(rest);
    }

    fn push_tail(&mut self, bytes: &[u8]) {
        self.tail.extend(&bytes[bytes.len().saturating_sub(END)..]);
        self.tail.drain(..self.tail.len().saturating_sub(END));
    }

    pub fn finish(mut self) -> Captured {
        let dropped = self.total - (self.head.len() + self.tail.len()) as u64;
        let mut text = String::from_utf8(self.head)
            .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned());
        if dropped > 0 {
            text.push_str(&format!(
                "…\n[output truncated: {dropped} of {} bytes left out here]\n…",
                self.total
            ));
            text.push_str(&String::from_utf8_lossy(self.tail.make_contiguous()));
        }
        Captured { text, dropped }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn captured(bytes: &[u8], piece: usize) -> Captured {
        let mut capture = Capture::default();
        for piece in bytes.chunks(piece) {
            capture.push(piece);
        }
        capture.finish()
    }

    #[test]
    fn a_character_split_between_pieces_survives_and_a_bad_byte_is_replaced() {
        assert_eq!(
            captured(b"caf\xc3\xa9 \xff", 1),
            Captured {
                text: "café \u{fffd}".into(),
                dropped: 0
            }
        );
    }

    #[test]
    fn output_at_the_limit_is_whole() {
        let Captured { text, dropped } = captured(&vec![b'x'; WHOLE], 65_536);
        assert_eq!((text.len(), dropped), (WHOLE, 0));
    }

    #[test]
    fn longer_output_keeps_its_ends_however_it_arrives() {
        let head = "h".repeat(END);
        let tail = "t".repeat(END);
        let all = format!("{head}{}{tail}", "m".repeat(WHOLE));
        let expected = format!(
            "{head}…\n[output truncated: {WHOLE} of {} bytes left out here]\n…{tail}",
            all.len()
        );
        for piece in [4_099, END + 1, WHOLE, all.len()] {
            assert!(
                captured(all.as_bytes(), piece)
                    == Captured {
                        text: expected.clone(),
                        dropped: WHOLE as u64
                    }
            );
        }
    }
}
