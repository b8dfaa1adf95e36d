//! The text of a path to its segments.

use super::{Comparison, JsonPath, Operand, Segment, Slice};
use crate::expr::error::{ExprError, Result};
use crate::expr::limits::{MAX_DEPTH, too_deep};
use crate::value::Value;

/// Where one starts with another, the longer comes first.
const COMPARISONS: [(&str, Comparison); 6] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
];

const QUOTES: [char; 2] = ['\'', '"'];
/// These end the name of a field, unless a backslash comes before them.
const ENDS_A_NAME: &str = " \t\r\n.,[]{}$@";
const ENDS_A_NAME_IN_A_FILTER: &str = ")=!<>";

pub fn parse(text: &str) -> Result<JsonPath> {
    // Quotes around the path are those of a shell, copied along with it.
    let text = text.trim().trim_matches(QUOTES);
    let inside = text
        .strip_prefix('{')
        .and_then(|text| text.strip_suffix('}'));
    let mut parser = Parser {
        rest: inside.unwrap_or(text).trim(),
        filters: 0,
    };
    let path = parser.whole_path()?;
    if path.0.is_empty() {
        return Err(parser.unexpected());
    }
    Ok(path)
}

pub fn split_value(text: &str) -> (&str, Option<&str>) {
    let mut depth = 0_usize;
    let mut quote = None;
    let mut characters = text.char_indices();
    while let Some((offset, character)) = characters.next() {
        match character {
            '\\' => {
                characters.next();
            }
            _ if quote == Some(character) => quote = None,
            _ if quote.is_some() => {}
            '\'' | '"' if depth > 0 => quote = Some(character),
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            '=' if depth == 0 => return (&text[..offset], Some(&text[offset + 1..])),
            _ => {}
        }
    }
    (text, None)
}

struct Parser<'a> {
    rest: &'a str,
    /// How many filters are open.
    filters: usize,
}

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(token) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// Takes a token with any spaces around it.
    fn take_spaced(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let found = self.take(token);
        self.rest = self.rest.trim_start();
        found
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.take_spaced(token) {
            Ok(())
        } else {
            Err(self.unexpected())
        }
    }

    fn unexpected(&self) -> ExprError {
        let message = match self.rest.chars().next() {
            Some(next) => format!("unexpected `{next}`"),
            None => "unexpected end".to_owned(),
        };
        ExprError::new(message)
            .with_help("write one path, such as {.status.conditions[?(@.type==\"Ready\")].status}")
    }

    /// All of the text, whose first dot may be left out.
    fn whole_path(&mut self) -> Result<JsonPath> {
        let mut segments = Vec::from_iter(self.field());
        segments.extend(self.path()?.0);
        if !self.rest.is_empty() {
            return Err(self.unexpected());
        }
        Ok(JsonPath(segments))
    }

    fn path(&mut self) -> Result<JsonPath> {
        let mut segments = Vec::new();
        loop {
            if segments.len() > MAX_DEPTH {
                return Err(too_deep(MAX_DEPTH));
            }
            // To kubectl, `@` and `$` both stand for the value in hand, wherever they are.
            self.rest = self.rest.trim_start_matches([' ', '@', '$']);
            if self.take("[?(") {
                segments.push(self.filter()?);
            } else if self.take("[") {
                segments.push(self.subscripts()?);
            } else if self.take("..") {
                segments.push(Segment::Descendants);
                segments.extend(self.field());
            } else if self.take(".") {
                match self.field() {
                    Some(field) => segments.push(field),
                    // `.a.[0]` is read as `.a[0]`.
                    None if self.rest.starts_with('[') => {}
                    None => return Err(self.unexpected()),
                }
            } else {
                return Ok(JsonPath(segments));
            }
        }
    }

    fn field(&mut self) -> Option<Segment> {
        let start = self.rest;
        let mut name = String::new();
        let mut characters = self.rest.chars();
        while let Some(character) = characters.next() {
            let ends_an_operand = self.filters > 0 && ENDS_A_NAME_IN_A_FILTER.contains(character);
            if ends_an_operand || ENDS_A_NAME.contains(character) {
                break;
            }
            if character == '\\' {
                name.extend(characters.next());
            } else {
                name.push(character);
            }
            self.rest = characters.as_str();
        }
        match &start[..start.len() - self.rest.len()] {
            "" => None,
            "*" => Some(Segment::Children),
            _ => Some(Segment::Field(name)),
        }
    }

    /// What follows a `[`.
    fn subscripts(&mut self) -> Result<Segment> {
        let mut members = vec![self.subscript()?];
        while self.take_spaced(",") {
            members.push(self.subscript()?);
        }
        self.expect("]")?;
        Ok(Segment::Union(members))
    }

    fn subscript(&mut self) -> Result<Segment> {
        if self.take_spaced("*") {
            return Ok(Segment::Slice(Slice {
                start: None,
                end: None,
                step: 1,
            }));
        }
        if self.rest.starts_with(QUOTES) {
            return self.quoted_key();
        }
        let start = self.integer()?;
        if !self.take(":") {
            // Empty brackets mean the first element.
            return Ok(Segment::Index(start.unwrap_or(0)));
        }
        let end = self.integer()?;
        let step = if self.take(":") {
            self.integer()?
        } else {
            None
        };
        match usize::try_from(step.unwrap_or(1)) {
            Ok(step @ 1..) => Ok(Segment::Slice(Slice { start, end, step })),
            _ => Err(ExprError::new("the step of a slice must be more than 0")),
        }
    }

    fn quoted_key(&mut self) -> Result<Segment> {
        let (quote, after) = self.rest.split_at(1);
        let Some((inside, rest)) = after.split_once(quote) else {
            return Err(self.unexpected());
        };
        self.rest = rest;
        let key = inside.replace("\\.", ".");
        let mut inner = Parser {
            rest: inside,
            filters: 0,
        };
        Ok(match inner.whole_path() {
            Ok(path) if !path.0.is_empty() => Segment::Quoted { path, key },
            _ => Segment::Field(key),
        })
    }

    fn integer(&mut self) -> Result<Option<i64>> {
        let length = self
            .rest
            .find(|next: char| !next.is_ascii_digit() && next != '-');
        let (digits, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        if digits.is_empty() {
            return Ok(None);
        }
        let number = digits.parse().map_err(|_| self.unexpected())?;
        self.rest = rest;
        Ok(Some(number))
    }

    /// What follows a `[?(`.
    fn filter(&mut self) -> Result<Segment> {
        // Each level takes several frames of the stack.
        const MAX_FILTERS: usize = 32;
        self.filters += 1;
        if self.filters > MAX_FILTERS {
            return Err(too_deep(MAX_FILTERS));
        }
        let left = self.operand()?;
        let segment = match self.comparison() {
            Some(comparison) => Segment::Comparing(left, comparison, self.operand()?),
            None => Segment::Having(left),
        };
        self.expect(")")?;
        self.expect("]")?;
        self.filters -= 1;
        Ok(segment)
    }

    fn comparison(&mut self) -> Option<Comparison> {
        for (token, comparison) in COMPARISONS {
            if self.take_spaced(token) {
                return Some(comparison);
            }
        }
        None
    }

    fn operand(&mut self) -> Result<Operand> {
        self.rest = self.rest.trim_start();
        if self.rest.starts_with(['@', '$', '.', '[']) {
            return Ok(Operand::Path(self.path()?));
        }
        if self.rest.starts_with(QUOTES) {
            return Ok(Operand::Literal(self.text()?.into()));
        }
        let length = self
            .rest
            .find(|next| next == ' ' || ENDS_A_NAME_IN_A_FILTER.contains(next));
        let (word, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        let Some(value) = bare_literal(word) else {
            return Err(self
                .unexpected()
                .with_help("text in a filter needs quotes, as in [?(@.type==\"Ready\")]"));
        };
        self.rest = rest;
        Ok(Operand::Literal(value))
    }

    /// Text in either kind of quotes, with Go's escapes.
    fn text(&mut self) -> Result<String> {
        let mut characters = self.rest.chars();
        let quote = characters.next();
        let mut text = String::new();
        while let Some(character) = characters.next() {
            if Some(character) == quote {
                self.rest = characters.as_str();
                return Ok(text);
            }
            if character != '\\' {
                text.push(character);
                continue;
            }
            let Some(escaped) = escape(&mut characters) else {
                return Err(ExprError::new(
                    "a backslash in quotes starts no valid escape",
                ));
            };
            text.push(escaped);
        }
        Err(ExprError::new("the quotes are never closed"))
    }
}

fn bare_literal(word: &str) -> Option<Value> {
    if let Ok(flag) = word.parse() {
        return Some(Value::Bool(flag));
    }
    if let Ok(integer) = word.parse() {
        return Some(Value::Int(integer));
    }
    let number: f64 = word.parse().ok()?;
    number.is_finite().then_some(Value::Float(number))
}

/// The character that what follows a backslash stands for.
fn escape(characters: &mut std::str::Chars<'_>) -> Option<char> {
    let letter = characters.next()?;
    let mut digits = |count: usize| characters.by_ref().take(count).collect::<String>();
    let code = |digits: String, radix| char::from_u32(u32::from_str_radix(&digits, radix).ok()?);
    match letter {
        'a' => Some('\x07'),
        'b' => Some('\x08'),
        'f' => Some('\x0c'),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'v' => Some('\x0b'),
        'x' => code(digits(2), 16),
        'u' => code(digits(4), 16),
        'U' => code(digits(8), 16),
        '0'..='7' => code(format!("{letter}{}", digits(2)), 8),
        '\\' | '\'' | '"' => Some(letter),
        _ => None,
    }
}
