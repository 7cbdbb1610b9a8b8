//! Type names, spelled as SOS spells them.

use std::fmt;
use std::sync::Arc;

/// Deeper nesting than this means a cycle in a damaged dump.
pub const DEEPEST_NAME: usize = 64;
pub const MOST_DIMENSIONS: usize = 32;

/// A type's name and those of the types around it. The outermost comes first and has the namespace, and
/// each keeps its `` `2 ``.
pub type Nesting = Arc<[String]>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TypeName {
    Defined {
        nesting: Nesting,
        arguments: Vec<TypeName>,
    },
    /// One dimension that starts at 0.
    Vector(Box<TypeName>),
    Array {
        element: Box<TypeName>,
        rank: usize,
    },
    Pointer(Box<TypeName>),
    Reference(Box<TypeName>),
    Function {
        result: Box<TypeName>,
        parameters: Vec<TypeName>,
    },
}

impl TypeName {
    pub fn plain(name: impl Into<String>) -> Self {
        Self::Defined { nesting: [name.into()].into(), arguments: Vec::new() }
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Defined { nesting, arguments } => write_defined(out, nesting, arguments),
            Self::Vector(element) => write!(out, "{element}[]"),
            Self::Array { element, rank: ..=1 } => write!(out, "{element}[*]"),
            Self::Array { element, rank } => write!(out, "{element}[{}]", ",".repeat(rank - 1)),
            Self::Pointer(target) => write!(out, "{target}*"),
            Self::Reference(target) => write!(out, "{target}&"),
            Self::Function { result, parameters } => write!(out, "{result}({})", List(parameters)),
        }
    }
}

/// Gives each level of nesting as many arguments as its name asks for, and the last level the rest.
fn write_defined(out: &mut fmt::Formatter, nesting: &[String], mut arguments: &[TypeName]) -> fmt::Result {
    for (level, name) in nesting.iter().enumerate() {
        let counted = name.rsplit_once('`').and_then(|(bare, count)| Some((bare, count.parse::<usize>().ok()?)));
        let (name, count) = counted.filter(|&(_, count)| count <= arguments.len()).unwrap_or((name, 0));
        let (own, rest) = arguments.split_at(if level + 1 == nesting.len() { arguments.len() } else { count });
        out.write_str(if level == 0 { "" } else { "+" })?;
        out.write_str(name)?;
        if !own.is_empty() {
            write!(out, "<{}>", List(own))?;
        }
        arguments = rest;
    }
    Ok(())
}

/// Names with commas between them.
pub struct List<'a>(pub &'a [TypeName]);

impl fmt::Display for List<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (place, name) in self.0.iter().enumerate() {
            out.write_str(if place == 0 { "" } else { ", " })?;
            name.fmt(out)?;
        }
        Ok(())
    }
}
