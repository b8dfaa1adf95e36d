//! Characters that look like a space, or like nothing, and that YAML takes as ordinary text. They
//! come with text that is pasted from a web page or a chat.

/// Such as `a no-break space (U+00A0)`, if it is such a character.
pub fn false_space(character: char) -> Option<String> {
    let name = match character {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => "a no-break space",
        '\u{200b}' | '\u{2060}' => "a zero-width space",
        '\u{2000}'..='\u{200a}' | '\u{205f}' | '\u{3000}' => "a typographic space",
        _ => return None,
    };
    Some(format!("{name} (U+{:04X})", u32::from(character)))
}
