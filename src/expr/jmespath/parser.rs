//! Tokens to a tree, by operator precedence.

use std::ops::Range;

use super::ast::{Link, Node, Projection, Slice};
use super::lexer::{self, Token};
use super::operators::{Arithmetic, Comparison};
use crate::expr::Facts;
use crate::expr::error::{ExprError, Result, shortened};
use crate::expr::functions::{self, Reads};
use crate::expr::limits::{MAX_DEPTH, too_deep};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    None,
    Pipe,
    Or,
    And,
    Compare,
    Sum,
    Product,
    Flatten,
    Wildcard,
    Filter,
    Dot,
    Not,
    Bracket,
}

fn precedence(token: &Token) -> Precedence {
    match token {
        Token::Mark("|") => Precedence::Pipe,
        Token::Mark("||") => Precedence::Or,
        Token::Mark("&&") => Precedence::And,
        Token::Compare(_) => Precedence::Compare,
        Token::Calculate(Arithmetic::Add | Arithmetic::Subtract) => Precedence::Sum,
        Token::Calculate(_) | Token::Mark("*") => Precedence::Product,
        Token::Mark("[]") => Precedence::Flatten,
        Token::Mark("[?") => Precedence::Filter,
        Token::Mark(".") => Precedence::Dot,
        Token::Mark("[") => Precedence::Bracket,
        _ => Precedence::None,
    }
}

pub(super) fn parse(text: &str, facts: &mut Facts) -> Result<Node> {
    let mut parser = Parser {
        text,
        tokens: lexer::tokens(text)?,
        next: 0,
        depth: 0,
        facts,
    };
    let node = parser.expression(Precedence::None)?;
    if *parser.peek(0) == Token::End {
        Ok(node)
    } else {
        Err(parser.unexpected("an operator"))
    }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    depth: usize,
    facts: &'a mut Facts,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &Token<'a> {
        self.tokens
            .get(self.next + ahead)
            .map_or(&Token::End, |(token, _)| token)
    }

    fn sees(&self, ahead: usize, mark: &'static str) -> bool {
        *self.peek(ahead) == Token::Mark(mark)
    }

    fn take(&mut self, mark: &'static str) -> bool {
        let found = self.sees(0, mark);
        if found {
            self.next += 1;
        }
        found
    }

    fn expect(&mut self, mark: &'static str) -> Result<()> {
        if self.take(mark) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{mark}`")))
        }
    }

    fn place(&self) -> Range<usize> {
        self.tokens
            .get(self.next)
            .map_or(self.text.len()..self.text.len(), |(_, place)| place.clone())
    }

    fn unexpected(&self, wanted: &str) -> ExprError {
        let found = shortened(&self.text[self.place()]);
        let error = match self.peek(0) {
            Token::End => ExprError::new(format!("syntax error: expected {wanted}")),
            Token::Literal(_) => {
                ExprError::new(format!("syntax error: expected {wanted}, found a literal"))
            }
            _ => ExprError::new(format!("syntax error: expected {wanted}, found `{found}`")),
        };
        let error = error.at(self.text, self.place().start);
        let after_dot = self.next > 0 && self.tokens[self.next - 1].0 == Token::Mark(".");
        match self.peek(0) {
            Token::Number(_) if after_dot => error.with_help(format!(
                "write [{found}] for an element, or .\"{found}\" for a field"
            )),
            Token::Number(_) => error.with_help(format!("a number goes in backticks: `{found}`")),
            Token::Mark("=") => error.with_help("did you mean `==`?"),
            Token::Mark("?") => {
                error.with_help("there is no `?:` operator: write `condition && a || b`")
            }
            Token::Name("and") => error.with_help("did you mean `&&`?"),
            Token::Name("or") => error.with_help("did you mean `||`?"),
            Token::Literal(_) if after_dot => {
                error.with_help("a field's name goes in \"double quotes\"")
            }
            _ => error,
        }
    }

    /// Reads on for as long as operators bind more tightly than `floor`.
    fn expression(&mut self, floor: Precedence) -> Result<Node> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(too_deep(MAX_DEPTH));
        }
        let mut links = Vec::new();
        let first = self.operand(&mut links)?;
        while precedence(self.peek(0)) > floor {
            links.push(self.link()?);
        }
        self.depth -= 1;
        Ok(if links.is_empty() {
            first
        } else {
            Node::Chain(Box::new(first), links)
        })
    }

    /// The start of an expression. One such as `[0]` is the current value and a link.
    fn operand(&mut self, links: &mut Vec<Link>) -> Result<Node> {
        let link = match self.peek(0) {
            Token::Mark("[]" | "[?") => self.link(),
            Token::Mark("[") if self.sees_subscript() => self.link(),
            Token::Mark("*") => {
                self.next += 1;
                self.projection(Projection::Values, Precedence::Wildcard)
            }
            Token::Name("let") if matches!(self.peek(1), Token::Variable(_)) => {
                return self.let_expression();
            }
            &Token::Name(name) if self.sees(1, "(") => return self.call(name),
            Token::Mark("[") => return self.list(),
            Token::Mark("{") => return self.map(),
            Token::Mark("(" | "!" | "&")
            | Token::Calculate(Arithmetic::Add | Arithmetic::Subtract) => {
                return self.prefixed();
            }
            _ => return self.atom(),
        };
        links.push(link?);
        Ok(Node::Current)
    }

    fn sees_subscript(&self) -> bool {
        matches!(self.peek(1), Token::Number(_) | Token::Mark(":"))
            || (self.sees(1, "*") && self.sees(2, "]"))
    }

    fn atom(&mut self) -> Result<Node> {
        let node = match self.peek(0) {
            Token::Name(name) => Node::Field((*name).into()),
            Token::QuotedName(name) => Node::Field(name.as_str().into()),
            Token::Literal(value) => Node::Literal(value.clone()),
            Token::Mark("@") => Node::Current,
            Token::Mark("$") => Node::Root,
            &Token::Variable(name) => Node::Variable(name.into()),
            _ => return Err(self.unexpected("a value")),
        };
        self.next += 1;
        Ok(node)
    }

    /// An expression after `!`, `&`, `+` or `-`, or one in parentheses.
    fn prefixed(&mut self) -> Result<Node> {
        if self.take("(") {
            let inner = self.expression(Precedence::None)?;
            self.expect(")")?;
            return Ok(inner);
        }
        let (floor, wrap): (Precedence, fn(Box<Node>) -> Node) = match self.peek(0) {
            Token::Mark("!") => (Precedence::Not, Node::Not),
            Token::Mark("&") => (Precedence::None, Node::Reference),
            Token::Calculate(Arithmetic::Add) => (Precedence::Sum, |inner| Node::Sign(1, inner)),
            _ => (Precedence::Sum, |inner| Node::Sign(-1, inner)),
        };
        self.next += 1;
        Ok(wrap(self.expression(floor)?.into()))
    }

    /// One or more items with commas between them.
    fn separated<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            items.push(item(self)?);
            if !self.take(",") {
                return Ok(items);
            }
        }
    }

    fn list(&mut self) -> Result<Node> {
        self.next += 1;
        let items = self.separated(|parser| parser.expression(Precedence::None))?;
        self.expect("]")?;
        Ok(Node::List(items))
    }

    /// Chainsaw lets a comma be left out between entries, and between a function's arguments.
    fn map(&mut self) -> Result<Node> {
        self.next += 1;
        let mut entries = Vec::new();
        loop {
            let key = match self.peek(0) {
                Token::Name(name) => (*name).into(),
                Token::QuotedName(name) => name.as_str().into(),
                _ if entries.is_empty() => return Err(self.unexpected("a key")),
                _ => return Err(self.unexpected("a key or `}`")),
            };
            self.next += 1;
            self.expect(":")?;
            entries.push((key, self.expression(Precedence::None)?));
            if !self.take(",") && self.take("}") {
                return Ok(Node::Map(entries));
            }
        }
    }

    fn let_expression(&mut self) -> Result<Node> {
        self.next += 1;
        let bindings = self.separated(|parser| {
            let &Token::Variable(name) = parser.peek(0) else {
                return Err(parser.unexpected("a `$name`"));
            };
            parser.next += 1;
            parser.expect("=")?;
            Ok((name.into(), parser.expression(Precedence::None)?))
        })?;
        if *self.peek(0) != Token::Name("in") {
            return Err(self.unexpected("`in`"));
        }
        self.next += 1;
        Ok(Node::Let(
            bindings,
            self.expression(Precedence::None)?.into(),
        ))
    }

    fn call(&mut self, name: &str) -> Result<Node> {
        let text = self.text;
        let start = self.place().start;
        let function = functions::find(name).map_err(|error| error.at(text, start))?;
        self.next += 2;
        let mut arguments = Vec::new();
        while !self.take(")") {
            if *self.peek(0) == Token::End {
                return Err(self.unexpected("`)`"));
            }
            arguments.push(self.expression(Precedence::None)?);
            self.take(",");
        }
        function
            .check_count(arguments.len())
            .map_err(|error| error.at(text, start))?;
        self.facts.reads_clock |= function.reads == Reads::Clock;
        self.facts.reads_cluster |= function.reads == Reads::Cluster;
        Ok(Node::Call(function, arguments))
    }

    /// An operator and what is to its right.
    fn link(&mut self) -> Result<Link> {
        let operator = self.peek(0).clone();
        self.next += 1;
        match operator {
            Token::Mark(".") if self.take("*") => {
                self.projection(Projection::Values, Precedence::Dot)
            }
            Token::Mark(".") => self.after_dot(Precedence::Dot).map(Link::Dot),
            Token::Mark("[]") => self.projection(Projection::Flattened, Precedence::Flatten),
            Token::Mark("[?") => self.filter(),
            Token::Mark("[") => self.subscript(),
            _ => self.binary(&operator),
        }
    }

    fn binary(&mut self, operator: &Token) -> Result<Link> {
        if matches!(
            operator,
            Token::Compare(Comparison::Equal | Comparison::NotEqual)
        ) {
            self.note_quoted_comparison();
        }
        let right = self.expression(precedence(operator))?;
        Ok(match *operator {
            Token::Mark("|") => Link::Pipe(right),
            Token::Mark("||") => Link::Or(right),
            Token::Mark("&&") => Link::And(right),
            Token::Compare(comparison) => Link::Compare(comparison, right),
            Token::Calculate(arithmetic) => Link::Calculate(arithmetic, right),
            _ => Link::Calculate(Arithmetic::Multiply, right),
        })
    }

    /// Looks to the right of `==` only: on its left, quotes are the usual way to name a label or an
    /// annotation.
    fn note_quoted_comparison(&mut self) {
        let against_literal = matches!(self.tokens[self.next - 2].0, Token::Literal(_));
        if let Token::QuotedName(word) = self.peek(0)
            && precedence(self.peek(1)) <= Precedence::Compare
            && !against_literal
        {
            let word = word.clone();
            self.facts.quoted_comparisons.push(word);
        }
    }

    fn after_dot(&mut self, floor: Precedence) -> Result<Node> {
        match self.peek(0) {
            Token::Name(_) | Token::QuotedName(_) | Token::Mark("*") => self.expression(floor),
            Token::Mark("[") => self.list(),
            Token::Mark("{") => self.map(),
            _ => Err(self.unexpected("a field after `.`")),
        }
    }

    fn filter(&mut self) -> Result<Link> {
        let condition = self.expression(Precedence::None)?;
        self.expect("]")?;
        self.projection(Projection::Filtered(condition.into()), Precedence::Filter)
    }

    fn subscript(&mut self) -> Result<Link> {
        let projection = if self.take("*") {
            Projection::Elements
        } else {
            match (self.number(), self.take(":")) {
                (Some(index), false) => {
                    self.expect("]")?;
                    return Ok(Link::Index(index));
                }
                (None, false) => return Err(self.bad_subscript()),
                (start, true) => {
                    let stop = self.number();
                    let step = if self.take(":") { self.number() } else { None };
                    Projection::Slice(Box::new(Slice {
                        start,
                        stop,
                        step: step.unwrap_or(1),
                    }))
                }
            }
        };
        self.expect("]")?;
        self.projection(projection, Precedence::Wildcard)
    }

    fn bad_subscript(&self) -> ExprError {
        self.unexpected("an index, a slice or `*`").with_help(
            "a filter is written [?condition], a field .\"name\", \
             and a computed key lookup(value, key)",
        )
    }

    fn number(&mut self) -> Option<i64> {
        let &Token::Number(number) = self.peek(0) else {
            return None;
        };
        self.next += 1;
        Some(number)
    }

    /// Takes in as much of what follows as applies to each selected element.
    fn projection(&mut self, projection: Projection, floor: Precedence) -> Result<Link> {
        let each = if self.take(".") {
            self.after_dot(floor)?
        } else if self.sees(0, "[") || self.sees(0, "[?") {
            self.expression(floor)?
        } else {
            Node::Current
        };
        Ok(Link::Project(projection, each))
    }
}
