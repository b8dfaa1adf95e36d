//! Regular expressions in Go's dialect, RE2, rewritten for the `regex` crate.
//!
//! The two differ at the edges: in RE2 `\d`, `\w`, `\s` and `\b` are ASCII, `\Q…\E` quotes, a brace
//! that starts no count is literal, and a class has no operators.

use std::sync::Arc;

use regex::Regex;

use super::cache::Cache;
use super::error::{ExprError, Result};

const MAX_PATTERN_BYTES: usize = 64 << 10;
const MAX_COUNT: u32 = 1000;

pub fn compile(pattern: &str) -> Result<Arc<Regex>> {
    static COMPILED: Cache<Arc<Regex>> = Cache::new(256);
    COMPILED.get_or_compile(pattern, || match Regex::new(&translate(pattern)?) {
        Ok(regex) => Ok(Arc::new(regex)),
        Err(regex::Error::Syntax(report)) => {
            // The lines before the last show the translated pattern, which the user did not write.
            let reason = report.lines().last().unwrap_or_default();
            Err(invalid(reason.trim_start_matches("error: ")))
        }
        Err(_) => Err(too_large()),
    })
}

pub fn invalid(reason: &str) -> ExprError {
    ExprError::new(format!("invalid regular expression: {reason}"))
}

fn too_large() -> ExprError {
    ExprError::undecided("the regular expression is too large")
}

pub fn translate(pattern: &str) -> Result<String> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(too_large());
    }
    let mut translator = Translator {
        rest: pattern,
        output: String::new(),
    };
    while let Some(character) = translator.next() {
        match character {
            '\\' => translator.escape()?,
            '[' => translator.class()?,
            '{' => translator.brace()?,
            '(' => translator.group()?,
            '*' | '+' | '?' => translator.repetition(character)?,
            _ => translator.output.push(character),
        }
    }
    Ok(translator.output)
}

struct Translator<'a> {
    rest: &'a str,
    output: String,
}

/// What an escape stands for, of the things that can also be in a class.
enum Item {
    Character(char),
    Class(String),
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn take(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (before, after) = self.rest.split_once(end)?;
        self.rest = after;
        Some(before)
    }

    fn push(&mut self, item: Item) {
        match item {
            Item::Character(character) => {
                regex_syntax::escape_into(character.encode_utf8(&mut [0; 4]), &mut self.output)
            }
            Item::Class(class) => self.output.push_str(&class),
        }
    }

    fn escape(&mut self) -> Result<()> {
        if self.take("Q") {
            // With no `\E`, the rest of the pattern is quoted.
            let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            self.rest = rest;
            regex_syntax::escape_into(quoted, &mut self.output);
            return Ok(());
        }
        for anchor in ["A", "z", "b", "B"] {
            if self.take(anchor) {
                self.output.push_str(&format!(r"(?-u:\{anchor})"));
                return Ok(());
            }
        }
        let item = self.escaped_item()?;
        self.push(item);
        Ok(())
    }

    fn escaped_item(&mut self) -> Result<Item> {
        let letter = self
            .next()
            .ok_or_else(|| invalid("it ends with a backslash"))?;
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        let class = |members: &str| Ok(Item::Class(format!("[{negation}{members}]")));
        let code = match letter {
            'd' | 'D' => return class("0-9"),
            'w' | 'W' => return class("0-9A-Za-z_"),
            's' | 'S' => return class(r"\t\n\f\r "),
            'p' | 'P' => {
                let Some(members) = self.unicode_class() else {
                    return Err(invalid(r"`\p` needs the name of a class"));
                };
                return class(&members);
            }
            'x' => self.hexadecimal(),
            '0'..='9' => return self.octal(letter).map(Item::Character),
            'a' => Some('\x07'),
            'f' => Some('\x0c'),
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            'v' => Some('\x0b'),
            _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => Some(letter),
            _ => None,
        };
        code.map(Item::Character)
            .ok_or_else(|| invalid(&format!(r"`\{letter}` is not a valid escape")))
    }

    fn unicode_class(&mut self) -> Option<String> {
        let name = if self.take("{") {
            self.until("}")?.to_owned()
        } else {
            self.next()?.to_string()
        };
        Some(match name.strip_prefix('^') {
            Some(name) => format!(r"\P{{{name}}}"),
            None => format!(r"\p{{{name}}}"),
        })
    }

    fn hexadecimal(&mut self) -> Option<char> {
        let digits = if self.take("{") {
            self.until("}")?.to_owned()
        } else {
            [self.next()?, self.next()?].iter().collect()
        };
        char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
    }

    fn octal(&mut self, first: char) -> Result<char> {
        let more = self
            .rest
            .bytes()
            .take(2)
            .take_while(|byte| (b'0'..=b'7').contains(byte))
            .count();
        let code = u32::from_str_radix(&format!("{first}{}", &self.rest[..more]), 8)
            .ok()
            .and_then(char::from_u32);
        self.rest = &self.rest[more..];
        // A digit alone, other than 0, would refer to a group.
        match code {
            Some(character) if first == '0' || more > 0 => Ok(character),
            _ => Err(invalid("backreferences are not supported")),
        }
    }

    fn class(&mut self) -> Result<()> {
        let opening = if self.take("^") { "[^" } else { "[" };
        self.output.push_str(opening);
        loop {
            let item = self.class_item()?;
            let starts_range = matches!(item, Item::Character(_))
                && !self.rest.starts_with("-]")
                && self.take("-");
            self.push(item);
            if starts_range {
                self.output.push('-');
                let end = self.class_item()?;
                self.push(end);
            }
            if self.take("]") {
                self.output.push(']');
                return Ok(());
            }
        }
    }

    fn class_item(&mut self) -> Result<Item> {
        match self
            .next()
            .ok_or_else(|| invalid("a `[` is never closed"))?
        {
            '\\' => self.escaped_item(),
            '[' if self.rest.starts_with(':') => Ok(match self.until(":]") {
                Some(name) => Item::Class(format!("[{name}:]")),
                None => Item::Character('['),
            }),
            character => Ok(Item::Character(character)),
        }
    }

    fn brace(&mut self) -> Result<()> {
        let length = self
            .rest
            .bytes()
            .take_while(|byte| byte.is_ascii_digit() || *byte == b',')
            .count();
        let (counts, after) = self.rest.split_at(length);
        let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
        if least.is_empty() || most.contains(',') || !after.starts_with('}') {
            self.push(Item::Character('{'));
            return Ok(());
        }
        let fits =
            |count: &str| count.is_empty() || count.parse().is_ok_and(|n: u32| n <= MAX_COUNT);
        if !fits(least) || !fits(most) {
            return Err(invalid(&format!("a count may be {MAX_COUNT} at most")));
        }
        self.output.push('{');
        self.output.push_str(counts);
        self.rest = &after[1..];
        self.repetition('}')
    }

    fn repetition(&mut self, operator: char) -> Result<()> {
        self.output.push(operator);
        if self.take("?") {
            self.output.push('?');
        }
        if self.rest.starts_with(['*', '+', '?']) {
            Err(invalid("a repetition is itself repeated"))
        } else {
            Ok(())
        }
    }

    fn group(&mut self) -> Result<()> {
        self.output.push('(');
        if self.take("?") {
            self.output.push('?');
            if self
                .rest
                .trim_start_matches(['i', 'm', 's', 'U', '-'])
                .starts_with(['x', 'u', 'R'])
            {
                return Err(invalid("the flags are i, m, s and U"));
            }
        }
        Ok(())
    }
}
