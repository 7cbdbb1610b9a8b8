//! Spells a method from its definition, with its type parameters by name.

use cildec::tables::{GenericParamRow, MethodDefRow};
use cildec::{MethodSig, Param, TableId, Token, Type};

use super::Metadata;
use crate::clr::type_name::{List, MOST_DIMENSIONS, TypeName};

pub fn method_name(metadata: &Metadata, row: u32, method: MethodDefRow) -> Option<String> {
    let owner = metadata.method_owner(row)?;
    let scope = Scope {
        metadata,
        of_type: type_parameters(metadata, Token::new(TableId::TypeDef, owner))?,
        of_method: type_parameters(metadata, Token::new(TableId::MethodDef, row))?,
    };
    let signature = MethodSig::parse(metadata.borrow_dependent().blobs().get(method.signature).ok()?).ok()?;
    let parameters = scope.parameters(&signature)?;
    let owner = TypeName::Defined { nesting: metadata.nesting(owner)?, arguments: scope.of_type };
    let generic = if scope.of_method.is_empty() { String::new() } else { format!("<{}>", List(&scope.of_method)) };
    Some(format!("{owner}.{}{generic}({})", metadata.text(method.name)?, List(&parameters)))
}

fn type_parameters(metadata: &Metadata, owner: Token) -> Option<Vec<TypeName>> {
    let rows = metadata.borrow_dependent().tables().generic_params(owner).ok()?;
    let name = |row: u32| Some(TypeName::plain(metadata.text(metadata.row::<GenericParamRow>(row)?.name)?));
    rows.into_iter().map(name).collect()
}

struct Scope<'a> {
    metadata: &'a Metadata<'a>,
    of_type: Vec<TypeName>,
    of_method: Vec<TypeName>,
}

impl Scope<'_> {
    fn parameters(&self, signature: &MethodSig) -> Option<Vec<TypeName>> {
        signature.params.iter().map(|parameter| self.parameter(parameter)).collect()
    }

    fn parameter(&self, parameter: &Param) -> Option<TypeName> {
        let name = self.name(&parameter.type_)?;
        Some(if parameter.by_ref { TypeName::Reference(name.into()) } else { name })
    }

    fn name(&self, spelled: &Type) -> Option<TypeName> {
        Some(match spelled {
            Type::Ptr(_, target) => TypeName::Pointer(self.name(target)?.into()),
            Type::ByRef(target) => TypeName::Reference(self.name(target)?.into()),
            Type::SzArray(_, element) => TypeName::Vector(self.name(element)?.into()),
            Type::Array(element, shape) => {
                TypeName::Array { element: self.name(element)?.into(), rank: MOST_DIMENSIONS.min(shape.rank as usize) }
            }
            Type::Modified(_, inner) | Type::Pinned(inner) => self.name(inner)?,
            Type::Var(place) => self.of_type.get(*place as usize)?.clone(),
            Type::MVar(place) => self.of_method.get(*place as usize)?.clone(),
            Type::Class(token) | Type::ValueType(token) => {
                TypeName::Defined { nesting: self.metadata.referenced_nesting(*token)?, arguments: Vec::new() }
            }
            Type::GenericInst { def, args, .. } => TypeName::Defined {
                nesting: self.metadata.referenced_nesting(*def)?,
                arguments: args.iter().map(|argument| self.name(argument)).collect::<Option<_>>()?,
            },
            Type::FnPtr(signature) => TypeName::Function {
                result: self.parameter(&signature.return_type)?.into(),
                parameters: self.parameters(signature)?,
            },
            other => TypeName::plain(built_in_name(other)?),
        })
    }
}

/// The types that a signature names by a code of their own.
pub fn built_in_name(spelled: &Type) -> Option<&'static str> {
    Some(match spelled {
        Type::Void => "System.Void",
        Type::Boolean => "System.Boolean",
        Type::Char => "System.Char",
        Type::I1 => "System.SByte",
        Type::U1 => "System.Byte",
        Type::I2 => "System.Int16",
        Type::U2 => "System.UInt16",
        Type::I4 => "System.Int32",
        Type::U4 => "System.UInt32",
        Type::I8 => "System.Int64",
        Type::U8 => "System.UInt64",
        Type::R4 => "System.Single",
        Type::R8 => "System.Double",
        Type::String => "System.String",
        Type::Object => "System.Object",
        Type::TypedByRef => "System.TypedReference",
        Type::IntPtr => "System.IntPtr",
        Type::UIntPtr => "System.UIntPtr",
        _ => return None,
    })
}
