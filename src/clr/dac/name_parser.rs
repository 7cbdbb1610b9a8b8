//! Reads the DAC's type names, such as ``Outer`1+Inner[[System.Int32, System.Private.CoreLib]][]``.

use crate::clr::type_name::{DEEPEST_NAME, TypeName};

pub fn parse(text: &str) -> Option<TypeName> {
    let mut parser = Parser { rest: text };
    parser.name(0).filter(|_| parser.rest.is_empty())
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    /// Text up to one of `ends` that no backslash escapes.
    fn until(&mut self, ends: &[u8]) -> &'a str {
        let mut is_escaped = false;
        let end = self.rest.bytes().position(|byte| {
            let is_end = !is_escaped && ends.contains(&byte);
            is_escaped = !is_escaped && byte == b'\\';
            is_end
        });
        let text;
        (text, self.rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        text
    }

    fn identifier(&mut self) -> String {
        let text = self.until(b"+[],*&");
        let mut unescaped = String::with_capacity(text.len());
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            unescaped.extend(if character == '\\' { characters.next() } else { Some(character) });
        }
        unescaped
    }

    fn name(&mut self, depth: usize) -> Option<TypeName> {
        let mut nesting = vec![self.identifier()];
        while self.take("+") {
            nesting.push(self.identifier());
        }
        // The DAC writes these for a type without metadata, a function pointer and a type parameter.
        let is_stand_in = |name: &String| {
            name.is_empty() || name.starts_with(['(', '!']) || name.ends_with(')') || name == "<Unloaded Type>"
        };
        if depth > DEEPEST_NAME || nesting.iter().any(is_stand_in) {
            return None;
        }
        let mut arguments = Vec::new();
        let mut more = self.take("[[");
        while more {
            arguments.push(self.name(depth + 1)?);
            self.until(b"]");
            more = self.take("],[");
            (more || self.take("]]")).then_some(())?;
        }
        let mut name = TypeName::Defined { nesting: nesting.into(), arguments };
        for _ in 0..DEEPEST_NAME {
            name = if self.take("[]") {
                TypeName::Vector(name.into())
            } else if self.take("[") {
                let rank = self.until(b"]").matches(',').count() + 1;
                self.take("]").then_some(TypeName::Array { element: name.into(), rank })?
            } else if self.take("*") {
                TypeName::Pointer(name.into())
            } else if self.take("&") {
                TypeName::Reference(name.into())
            } else {
                return Some(name);
            };
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_out_as_sos_spells_them() {
        for (given, spelled) in [
            (
                "Outer`1+Inner`1[[System.String, Core],[System.Int32[], Core]]",
                "Outer<System.String>+Inner<System.Int32[]>",
            ),
            ("List`1[[List`1[[A, B]], Core]][,][]", "List<List<A>>[,][]"),
            ("System.Int32*[*]", "System.Int32*[*]"),
            (r"A\,B\[\]+<>c", "A,B[]+<>c"),
            (r"A\\+É`1[[B, C\]]]", r"A\+É<B>"),
        ] {
            assert_eq!(parse(given).unwrap().to_string(), spelled);
        }
        for unusable in ["", "(TypeDef)[]", "List`1[[A, B]", "A]", "System.Void()[]"] {
            assert_eq!(parse(unusable), None, "{unusable}");
        }
    }
}
