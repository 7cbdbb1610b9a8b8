//! Names for types and methods.

use std::cell::Cell;

use super::Runtime;
use super::method_table::Structure;
use super::reader::Definition;
use super::type_name::{DEEPEST_NAME, TypeName};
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

    /// Whether the type is this one of the core library's. Asking is not a reason to log a problem.
    pub fn is_core_type(&self, table: Address, name: &str) -> bool {
        let check = || {
            let Definition { module, row } = self.tables.definition(table)?;
            let is_plain = matches!(self.tables.structure(table)?, Structure::Defined { .. });
            Some(
                is_plain
                    && Some(module) == self.core_module(table)
                    && self.assembly(module).metadata.as_ref()?.nesting(row)? == [name],
            )
        };
        check() == Some(true)
    }

    /// The module of `System.Object`, from which every object's type descends.
    fn core_module(&self, table: Address) -> Option<Address> {
        Some(self.tables.definition(self.tables.ancestry(table).last()?)?.module)
    }

    fn spell(&self, handle: Address, depth: usize, budget: &Cell<usize>) -> Option<TypeName> {
        budget.set(budget.get().checked_sub(1).filter(|_| depth < DEEPEST_NAME)?);
        let one = |handle| self.spell(handle, depth + 1, budget);
        let each = |handles: Vec<Address>| handles.into_iter().map(one).collect::<Option<Vec<_>>>();
        Some(match self.tables.structure(handle)? {
            Structure::Defined { arguments } => match self.tables.definition(handle)? {
                // The types that .NET 11 makes for suspended async methods have no metadata.
                Definition { row: 0, .. } => one(self.tables.parent(handle)?)?,
                definition => TypeName::Defined { nesting: self.nesting(definition), arguments: each(arguments)? },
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

    fn nesting(&self, Definition { module, row }: Definition) -> Vec<String> {
        let assembly = self.assembly(module);
        assembly.metadata.as_ref().and_then(|metadata| metadata.nesting(row)).unwrap_or_else(|| {
            self.log_missing_metadata(&assembly);
            vec![format!("{}!{}", assembly.label(), Word(TYPE_TOKENS | row))]
        })
    }

    /// `None` for the stubs that the runtime generates.
    pub fn method_name(&self, method_desc: Address) -> Option<String> {
        let Definition { module, row } =
            self.reader.method_definition(method_desc).filter(|definition| definition.row != 0)?;
        let assembly = self.assembly(module);
        assembly.metadata.as_ref().and_then(|metadata| metadata.method_name(row)).or_else(|| {
            self.log_missing_metadata(&assembly);
            Some(format!("{}!{}", assembly.label(), Word(METHOD_TOKENS | row)))
        })
    }
}
