//! The fields that a type declares, and their types.

use cildec::tables::FieldRow;
use cildec::{FieldSig, Rid, TableId, Token, Type};

use super::Metadata;
use super::signature::built_in_name;
use crate::clr::type_name::Nesting;

pub struct DeclaredField {
    pub row: u32,
    pub name: String,
}

/// A field's type, as far as it bears on how the field is laid out.
pub enum FieldType {
    /// Any class or array.
    Reference,
    /// A type argument of the type that declares the field.
    Argument(usize),
    Value {
        definition: TypeReference,
        arguments: Vec<FieldType>,
    },
}

pub enum TypeReference {
    Own(u32),
    /// A type of another assembly.
    Foreign(Nesting),
}

impl Metadata<'_> {
    /// The fields of a type that take up storage: all but its constants.
    pub fn fields(&self, type_row: u32) -> Option<Vec<DeclaredField>> {
        let tables = self.borrow_dependent().tables();
        let mut fields = Vec::new();
        for listed in tables.field_range(Rid::new(type_row)).ok()? {
            let row = tables.resolve_indirection(TableId::Field, listed).ok()?;
            let field: FieldRow = self.row(row)?;
            if !field.is_literal() {
                fields.push(DeclaredField { row, name: self.text(field.name)?.into_owned() });
            }
        }
        Some(fields)
    }

    pub fn field_type(&self, row: u32) -> Option<FieldType> {
        let signature = self.borrow_dependent().blobs().get(self.row::<FieldRow>(row)?.signature).ok()?;
        self.laid_out(&FieldSig::parse(signature).ok()?.type_)
    }

    fn laid_out(&self, spelled: &Type) -> Option<FieldType> {
        let value = |definition, arguments: &[Type]| {
            let arguments = arguments.iter().map(|argument| self.laid_out(argument)).collect::<Option<_>>()?;
            Some(FieldType::Value { definition, arguments })
        };
        match spelled {
            Type::String
            | Type::Object
            | Type::Class(_)
            | Type::SzArray(..)
            | Type::Array(..)
            | Type::GenericInst { is_value_type: false, .. } => Some(FieldType::Reference),
            Type::Var(place) => Some(FieldType::Argument(*place as usize)),
            Type::Modified(_, inner) => self.laid_out(inner),
            Type::ValueType(token) => value(self.reference(*token)?, &[]),
            Type::GenericInst { def, args, .. } => value(self.reference(*def)?, args),
            other => value(TypeReference::Foreign([built_in_name(other)?.to_owned()].into()), &[]),
        }
    }

    fn reference(&self, token: Token) -> Option<TypeReference> {
        match token.table()? {
            TableId::TypeDef => Some(TypeReference::Own(token.rid())),
            _ => self.referenced_nesting(token).map(TypeReference::Foreign),
        }
    }
}
