//! Text to tokens.

use std::ops::Range;

use super::operators::{Arithmetic, Comparison};
use crate::expr::error::{ExprError, Result};
use crate::expr::limits::MAX_TOKENS;
use crate::value::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    QuotedName(String),
    Variable(&'a str),
    Number(i64),
    Literal(Value),
    Compare(Comparison),
    Calculate(Arithmetic),
    /// Any other punctuation.
    Mark(&'static str),
    End,
}

/// Where one starts with another, the longer comes first.
const SYMBOLS: [(&str, Token<'static>); 35] = [
    (".", Token::Mark(".")),
    ("[]", Token::Mark("[]")),
    ("[?", Token::Mark("[?")),
    ("[", Token::Mark("[")),
    ("]", Token::Mark("]")),
    ("(", Token::Mark("(")),
    (")", Token::Mark(")")),
    ("{", Token::Mark("{")),
    ("}", Token::Mark("}")),
    (",", Token::Mark(",")),
    (":", Token::Mark(":")),
    ("@", Token::Mark("@")),
    ("$", Token::Mark("$")),
    ("*", Token::Mark("*")),
    ("||", Token::Mark("||")),
    ("|", Token::Mark("|")),
    ("&&", Token::Mark("&&")),
    ("&", Token::Mark("&")),
    ("==", Token::Compare(Comparison::Equal)),
    ("!=", Token::Compare(Comparison::NotEqual)),
    ("<=", Token::Compare(Comparison::LessOrEqual)),
    (">=", Token::Compare(Comparison::GreaterOrEqual)),
    ("<", Token::Compare(Comparison::Less)),
    (">", Token::Compare(Comparison::Greater)),
    ("=", Token::Mark("=")),
    ("!", Token::Mark("!")),
    ("?", Token::Mark("?")),
    ("+", Token::Calculate(Arithmetic::Add)),
    ("-", Token::Calculate(Arithmetic::Subtract)),
    ("−", Token::Calculate(Arithmetic::Subtract)),
    ("×", Token::Calculate(Arithmetic::Multiply)),
    ("//", Token::Calculate(Arithmetic::FloorDivide)),
    ("/", Token::Calculate(Arithmetic::Divide)),
    ("÷", Token::Calculate(Arithmetic::Divide)),
    ("%", Token::Calculate(Arithmetic::Remainder)),
];

/// The tokens with their places in bytes. The last one is [`Token::End`].
pub fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>> {
    let mut tokens = Vec::new();
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n', '\r']);
        let start = text.len() - rest.len();
        if rest.is_empty() {
            tokens.push((Token::End, start..start));
            return Ok(tokens);
        }
        if tokens.len() == MAX_TOKENS {
            let message = format!(
                "the expression is too long or nested too deeply: the limit is {MAX_TOKENS} tokens"
            );
            return Err(ExprError::undecided(message).with_help("move parts of it into bindings"));
        }
        let (token, length) = first_token(rest).map_err(|error| error.at(text, start))?;
        tokens.push((token, start..start + length));
        rest = &rest[length..];
    }
}

fn first_token(text: &str) -> Result<(Token<'_>, usize)> {
    // The first byte decides the kind of token, and is part of it whatever follows.
    let run = |allowed: fn(&u8) -> bool| 1 + text.bytes().skip(1).take_while(allowed).count();
    let word = || run(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    match text.as_bytes() {
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => Ok((Token::Name(&text[..word()]), word())),
        [b'$', ..] if word() > 1 => Ok((Token::Variable(&text[1..word()]), word())),
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => {
            let length = run(u8::is_ascii_digit);
            let number = text[..length]
                .parse()
                .map_err(|_| ExprError::new("the number is too large"))?;
            Ok((Token::Number(number), length))
        }
        [b'"', ..] => {
            let length = quoted_length(text, b'"')?;
            let name = serde_json::from_str(&text[..length])
                .map_err(|_| ExprError::new("a name in double quotes must be a JSON string"))?;
            Ok((Token::QuotedName(name), length))
        }
        [b'\'', ..] => {
            let length = quoted_length(text, b'\'')?;
            Ok((
                Token::Literal(raw_string(&text[1..length - 1]).into()),
                length,
            ))
        }
        [b'`', ..] => {
            let length = quoted_length(text, b'`')?;
            Ok((Token::Literal(json_literal(&text[1..length - 1])?), length))
        }
        _ => match SYMBOLS.iter().find(|(symbol, _)| text.starts_with(symbol)) {
            Some((symbol, token)) => Ok((token.clone(), symbol.len())),
            None => {
                let character = text.chars().next().unwrap_or_default();
                let message = format!("syntax error: unexpected `{}`", character.escape_debug());
                Err(ExprError::new(message).with_help(
                    "text goes in 'single quotes', \
                     and a field with an unusual name in \"double quotes\"",
                ))
            }
        },
    }
}

/// The length up to and including the closing quote.
fn quoted_length(text: &str, quote: u8) -> Result<usize> {
    let mut index = 1;
    while let Some(&byte) = text.as_bytes().get(index) {
        if byte == quote {
            return Ok(index + 1);
        }
        index += if byte == b'\\' { 2 } else { 1 };
    }
    let quote = char::from(quote);
    Err(
        ExprError::new(format!("syntax error: this {quote} is never closed"))
            .with_help(format!("add a closing {quote}")),
    )
}

fn raw_string(body: &str) -> String {
    let mut text = String::with_capacity(body.len());
    let mut characters = body.chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|next| character == '\\' && matches!(next, '\'' | '\\'));
        text.push(escaped.unwrap_or(character));
    }
    text
}

fn json_literal(body: &str) -> Result<Value> {
    serde_json::from_str(&body.replace("\\`", "`")).map_err(|error| {
        ExprError::new(format!("syntax error: backticks must hold JSON ({error})"))
            .with_help("write text in single quotes, as in 'word'")
    })
}
