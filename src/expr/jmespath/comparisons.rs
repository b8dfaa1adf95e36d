//! Finds the comparisons whose outcome does not depend on what they are meant to check.

use super::ast::{Link, Node, Projection};
use super::operators::Comparison;
use crate::expr::FixedComparison;
use crate::value::Value;

const COUNT_INSTEAD: &str = "count the elements, as in (length(items[?ready]) > `0`)";

/// An expression as a start and what is done to it.
#[derive(Clone, Copy)]
struct Operand<'a> {
    first: &'a Node,
    links: &'a [Link],
}

impl<'a> Operand<'a> {
    fn of(node: &'a Node) -> Self {
        match node {
            Node::Chain(first, links) => Self { first, links },
            first => Self { first, links: &[] },
        }
    }

    /// A bare `[]`, which flattens the current value.
    fn is_bare_brackets(self) -> bool {
        matches!(self.first, Node::Current)
            && matches!(
                self.links,
                [Link::Project(Projection::Flattened, Node::Current)]
            )
    }

    fn is_filter(self) -> bool {
        match self.links.last() {
            Some(last) => matches!(last, Link::Project(Projection::Filtered(_), _)),
            None => matches!(self.first, Node::Chain(..)) && Self::of(self.first).is_filter(),
        }
    }

    fn is_length(self) -> bool {
        let last = match self.links.last() {
            Some(Link::Pipe(node) | Link::Dot(node)) => node,
            Some(_) => return false,
            None => self.first,
        };
        matches!(last, Node::Call(function, _) if function.name == "length")
    }

    fn literal(self) -> Option<&'a Value> {
        match (self.first, self.links) {
            (Node::Literal(value), []) => Some(value),
            // Without backticks `null` names a field, which is null too.
            (Node::Field(name), []) if &**name == "null" => Some(&Value::Null),
            _ => None,
        }
    }

    /// Such as `$a.b.c`, for an operand that is no more than that.
    fn path(self) -> Option<String> {
        let mut path = match self.first {
            Node::Field(name) => name.to_string(),
            Node::Variable(name) => format!("${name}"),
            _ => return None,
        };
        for link in self.links {
            let Link::Dot(Node::Field(name)) = link else {
                return None;
            };
            path = format!("{path}.{name}");
        }
        Some(path)
    }
}

pub fn find(node: &Node, found: &mut Vec<FixedComparison>) {
    match node {
        Node::Current | Node::Root | Node::Literal(_) | Node::Field(_) | Node::Variable(_) => {}
        Node::Not(inner) | Node::Sign(_, inner) | Node::Reference(inner) => find(inner, found),
        Node::List(items) | Node::Call(_, items) => {
            for item in items {
                find(item, found);
            }
        }
        Node::Map(entries) => {
            for (_, value) in entries {
                find(value, found);
            }
        }
        Node::Let(bindings, body) => {
            for (_, value) in bindings {
                find(value, found);
            }
            find(body, found);
        }
        Node::Chain(first, links) => {
            find(first, found);
            for (index, link) in links.iter().enumerate() {
                let left = Operand {
                    first,
                    links: &links[..index],
                };
                find_in_link(left, link, found);
            }
        }
    }
}

fn find_in_link(left: Operand<'_>, link: &Link, found: &mut Vec<FixedComparison>) {
    match link {
        Link::Index(_) => {}
        Link::Compare(comparison, right) => {
            found.extend(judge(left, *comparison, Operand::of(right)));
            find(right, found);
        }
        Link::Project(projection, each) => {
            if let Projection::Filtered(condition) = projection {
                find(condition, found);
            }
            find(each, found);
        }
        Link::Dot(right)
        | Link::Pipe(right)
        | Link::Or(right)
        | Link::And(right)
        | Link::Calculate(_, right) => find(right, found),
    }
}

fn judge(left: Operand<'_>, comparison: Comparison, right: Operand<'_>) -> Option<FixedComparison> {
    use Comparison::{Equal, GreaterOrEqual, Less, NotEqual};
    let is_equality = matches!(comparison, Equal | NotEqual);
    let is_with_no_list = right
        .literal()
        .is_some_and(|value| value.as_list().is_none());
    let is_with_zero = right.literal().and_then(Value::as_i64) == Some(0);
    if is_equality && (left.is_bare_brackets() || right.is_bare_brackets()) {
        Some(FixedComparison {
            outcome: comparison == NotEqual,
            reason: "without backticks, `[]` is null here and no empty list",
            fix: COUNT_INSTEAD,
        })
    } else if is_equality && left.is_filter() && is_with_no_list {
        Some(FixedComparison {
            outcome: comparison == NotEqual,
            reason: "a filter on a list gives a list, even when nothing matches",
            fix: COUNT_INSTEAD,
        })
    } else if matches!(comparison, GreaterOrEqual | Less) && left.is_length() && is_with_zero {
        Some(FixedComparison {
            outcome: comparison == GreaterOrEqual,
            reason: "no length is below 0",
            fix: "to ask for at least one element, write > `0`",
        })
    } else if is_equality && left.path().is_some() && left.path() == right.path() {
        Some(FixedComparison {
            outcome: comparison == Equal,
            reason: "its two sides are the same",
            fix: "correct one of them",
        })
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::expr::{Bindings, Expression, Language};
    use crate::value::Value;

    fn parse(text: &str) -> Expression {
        Expression::parse(text, Language::JmesPath).unwrap()
    }

    #[test]
    fn a_fixed_comparison_has_its_outcome_whether_or_not_an_element_matches() {
        for text in [
            "items[?ready] != []",
            "items[?ready] == []",
            "[] != items",
            "items[?ready].ready != `null`",
            "(items[?ready]) != null",
            "length(items[?ready]) >= `0`",
            "items | length(@) < `0`",
            "a.b == a.b",
        ] {
            let expression = parse(text);
            let [fixed] = &expression.fixed_comparisons()[..] else {
                panic!("{text} has one");
            };
            for data in ["{items: [{ready: true}]}", "{items: []}"] {
                let data = crate::yaml::parse_value(data).unwrap();
                let outcome = expression.evaluate(&data, &Bindings::default()).unwrap();
                assert_eq!(outcome, Value::Bool(fixed.outcome), "{text}");
            }
        }
    }

    #[test]
    fn other_comparisons_are_left_alone() {
        for text in [
            "items[?ready] != `[]`",
            "items[?ready] | [0] != `null`",
            "items[] != other[]",
            "length(items) > `0`",
            "a.b == a.c",
            "a != `null`",
        ] {
            assert!(parse(text).fixed_comparisons().is_empty(), "{text}");
        }
    }
}
