//! Names for types and methods.

use std::cell::Cell;

use super::Runtime;
use super::reader::Definition;
use super::structure::Structure;
use super::type_name::{DEEPEST_NAME, Nesting, TypeName};
use crate::{Address, Problem, ProblemCode, Word};

const TYPE_TOKENS: u32 = 0x0200_0000;
const METHOD_TOKENS: u32 = 0x0600_0000;
/// Arguments may repeat at each level, so that a damaged type's name could grow exponentially.
const MOST_PARTS: usize = 4096;

/// A type as reports show it.
#[derive(Debug, Clone)]
pub struct NamedType {
    pub name: String,
    pub module: Option<String>,
    pub token: Option<Word>,
}

impl Runtime<'_> {
    pub fn named_type(&self, table: Address) -> NamedType {
        let definition = self.reader.type_definition(table);
        NamedType {
            name: self.type_name(table),
            module: definition.and_then(|definition| self.assembly(definition.module).name.clone()),
            token: definition
                .filter(|definition| definition.row != 0)
                .map(|definition| Word(TYPE_TOKENS | definition.row)),
        }
    }

    pub fn type_name(&self, table: Address) -> String {
        let name = self.reader.type_name(table).or_else(|| self.spell(table, 0, &Cell::new(MOST_PARTS)));
        name.map(|name| name.to_string()).unwrap_or_else(|| {
            let message = "the dump lacks part of what names some types, so they are shown by their method table's address. Take a full dump";
            self.log.problem(Problem::new(ProblemCode::MissingMetadata, message));
            format!("<type {table}>")
        })
    }

    /// Whether the type is this one of the core library's, which is not generic. Asking is not a reason to log
    /// a problem. The walk asks of every type, so the cheap tests come first.
    pub fn is_core_type(&self, table: Address, name: &str) -> bool {
        let tables = self.tables;
        let check = || {
            (!tables.is_generic(table) && tables.innermost(table)? == table).then_some(())?;
            let Definition { module, row } = tables.definition(table)?;
            (module == tables.definition(tables.root(table))?.module).then_some(())?;
            Some(self.assembly(module).metadata.as_ref()?.is_named(row, &[name]))
        };
        check() == Some(true)
    }

    fn spell(&self, handle: Address, depth: usize, budget: &Cell<usize>) -> Option<TypeName> {
        budget.set(budget.get().checked_sub(1).filter(|_| depth < DEEPEST_NAME)?);
        let one = |handle| self.spell(handle, depth + 1, budget);
        let each = |handles: Vec<Address>| handles.into_iter().map(one).collect::<Option<Vec<_>>>();
        Some(match self.tables.structure(handle)? {
            Structure::Defined => match self.tables.definition(handle)? {
                // The types that .NET 11 makes for suspended async methods have no metadata.
                Definition { row: 0, .. } => one(self.tables.parent(handle)?)?,
                definition => TypeName::Defined {
                    nesting: self.nesting(definition),
                    arguments: each(self.tables.arguments(handle)?)?,
                },
            },
            Structure::Vector(element) => TypeName::Vector(one(element)?.into()),
            Structure::Array { element, rank } => TypeName::Array { element: one(element)?.into(), rank },
            Structure::Pointer(target) => TypeName::Pointer(one(target)?.into()),
            Structure::Reference(target) => TypeName::Reference(one(target)?.into()),
            Structure::Function { result, parameters } => {
                TypeName::Function { result: one(result)?.into(), parameters: each(parameters)? }
            }
        })
    }

    fn nesting(&self, definition @ Definition { module, row }: Definition) -> Nesting {
        self.nestings.get(definition, || {
            let assembly = self.assembly(module);
            assembly.metadata.as_ref().and_then(|metadata| metadata.nesting(row)).unwrap_or_else(|| {
                self.log_missing_metadata(&assembly);
                [format!("{}!{}", assembly.label(), Word(TYPE_TOKENS | row))].into()
            })
        })
    }

    /// `None` for the methods that the runtime generates, and for those that cannot be read.
    pub fn method_name(&self, method_desc: Address) -> Option<String> {
        let Some(Definition { module, row }) = self.reader.method_definition(method_desc) else {
            let message = "the dump lacks what names some methods, so their frames are left out. Take a full dump";
            self.log.problem(Problem::new(ProblemCode::MissingMetadata, message));
            return None;
        };
        if row == 0 {
            return None;
        }
        let assembly = self.assembly(module);
        assembly.metadata.as_ref().and_then(|metadata| metadata.method_name(row)).or_else(|| {
            self.log_missing_metadata(&assembly);
            Some(format!("{}!{}", assembly.label(), Word(METHOD_TOKENS | row)))
        })
    }
}
