//! An assembly's ECMA-335 metadata: the names behind row numbers.

mod dynamic;
mod emitter;
mod fields;
mod files;
mod signature;

use std::borrow::Cow;
use std::ops::Range;

use cildec::tables::{AssemblyRow, CustomAttributeRow, MemberRefRow, MethodDefRow, TypeDefRow, TypeRefRow};
use cildec::{Rid, StringIndex, TableId, Token};

pub use fields::{FieldType, TypeReference};
pub use files::{AssemblyFiles, Evidence};

use super::type_name::{DEEPEST_NAME, Nesting};
use crate::Address;
use crate::target::Memory;
use crate::target::pe::{Image, Layout};

const SIGNATURE: [u8; 4] = *b"BSJB";

enum Bytes<'t> {
    Dump(Cow<'t, [u8]>),
    File { file: Memory, range: Range<Address> },
}

type Tables<'a> = cildec::Metadata<'a>;

self_cell::self_cell!(
    pub struct Metadata<'t> {
        owner: Bytes<'t>,
        #[covariant]
        dependent: Tables,
    }
);

/// Where the metadata of the PE image at `base` lies.
fn locate(memory: &Memory, base: Address, layouts: &[Layout]) -> Option<Range<Address>> {
    layouts.iter().find_map(|&layout| {
        let image = Image::at(memory, base, layout)?;
        let range = image.range_at(image.directory(object::pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR)?.start + 8)?;
        (memory.array(range.start) == Some(SIGNATURE)).then_some(range)
    })
}

impl<'t> Metadata<'t> {
    pub fn of_image(memory: &'t Memory, base: Address) -> Option<Self> {
        Self::in_dump(memory, locate(memory, base, &[Layout::Loaded, Layout::Flat])?)
    }

    fn in_dump(memory: &'t Memory, range: Range<Address>) -> Option<Self> {
        Self::parse(Bytes::Dump(memory.bytes(range.start, range.end.since(range.start))?))
    }

    fn parse(bytes: Bytes<'t>) -> Option<Self> {
        Self::try_new(bytes, |bytes| {
            let bytes = match bytes {
                Bytes::Dump(bytes) => bytes,
                Bytes::File { file, range } => match file.window(range.start, range.end.since(range.start)) {
                    Cow::Borrowed(bytes) => bytes,
                    Cow::Owned(_) => return Err(()),
                },
            };
            Tables::parse(bytes).map_err(drop)
        })
        .ok()
    }

    fn row<R: cildec::TableRow>(&self, row: u32) -> Option<R> {
        self.borrow_dependent().tables().row(row).ok()
    }

    fn row_count(&self, table: TableId) -> u32 {
        self.borrow_dependent().tables().row_count(table)
    }

    fn text(&self, index: StringIndex) -> Option<Cow<'_, str>> {
        self.borrow_dependent().strings().lossy(index).ok()
    }

    fn qualified(&self, namespace: StringIndex, name: StringIndex) -> Option<String> {
        let (namespace, name) = (self.text(namespace)?, self.text(name)?);
        Some(if namespace.is_empty() { name.into_owned() } else { [namespace, name].join(".") })
    }

    pub fn assembly_name(&self) -> Option<String> {
        Some(self.text(self.row::<AssemblyRow>(1)?.name)?.into_owned())
    }

    pub fn assembly_version(&self) -> Option<String> {
        let row: AssemblyRow = self.row(1)?;
        Some(format!("{}.{}.{}.{}", row.major_version, row.minor_version, row.build_number, row.revision_number))
    }

    /// The text given to one of the assembly's attributes, such as `AssemblyFileVersionAttribute`.
    pub fn assembly_attribute(&self, name: &str) -> Option<String> {
        let metadata = self.borrow_dependent();
        metadata.tables().custom_attributes(Token::new(TableId::Assembly, 1)).ok()?.into_iter().find_map(|row| {
            let attribute: CustomAttributeRow = self.row(row)?;
            let constructor = attribute.constructor;
            let owner = match constructor.table()? {
                TableId::MemberRef => {
                    self.row::<TypeRefRow>(self.row::<MemberRefRow>(constructor.rid())?.class.rid())?.type_name
                }
                _ => self.row::<TypeDefRow>(self.method_owner(constructor.rid())?)?.type_name,
            };
            let value =
                metadata.blobs().get(attribute.value).ok().filter(|_| self.text(owner).as_deref() == Some(name))?;
            let (length, skipped) = cildec::read_compressed_u32(value.get(2..)?).ok()?;
            Some(String::from_utf8_lossy(value.get(2 + skipped..)?.get(..length as usize)?).into_owned())
        })
    }

    pub fn nesting(&self, row: u32) -> Option<Nesting> {
        let (mut names, mut row) = (Vec::new(), row);
        while names.len() < DEEPEST_NAME {
            let definition: TypeDefRow = self.row(row)?;
            names.insert(0, self.qualified(definition.type_namespace, definition.type_name)?);
            if !definition.is_nested() {
                return Some(names.into());
            }
            row = self.borrow_dependent().tables().enclosing_type(Rid::new(row)).ok()??.get();
        }
        None
    }

    fn referenced_nesting(&self, mut token: Token) -> Option<Nesting> {
        if token.table()? == TableId::TypeDef {
            return self.nesting(token.rid());
        }
        let mut names = Vec::new();
        while token.table() == Some(TableId::TypeRef) && names.len() < DEEPEST_NAME {
            let reference: TypeRefRow = self.row(token.rid())?;
            names.insert(0, self.qualified(reference.type_namespace, reference.type_name)?);
            token = reference.resolution_scope;
        }
        (!names.is_empty()).then(|| names.into())
    }

    fn method_owner(&self, method: u32) -> Option<u32> {
        Some(self.borrow_dependent().tables().type_of_method(Rid::new(method)).ok()??.get())
    }

    pub fn is_named(&self, row: u32, nesting: &[impl AsRef<str>]) -> bool {
        let names = nesting.iter().map(AsRef::as_ref);
        // This rules out nearly every type without building its name.
        let could_be =
            || Some(names.clone().next_back()?.ends_with(&*self.text(self.row::<TypeDefRow>(row)?.type_name)?));
        could_be() == Some(true) && self.nesting(row).is_some_and(|own| own.iter().eq(names))
    }

    pub fn find_type(&self, nesting: &[String]) -> Option<u32> {
        (1..=self.row_count(TableId::TypeDef)).find(|&row| self.is_named(row, nesting))
    }

    /// `Shop.Cart<T>.Add(Shop.Item, System.Int32)`
    pub fn method_name(&self, row: u32) -> Option<String> {
        signature::method_name(self, row, self.row::<MethodDefRow>(row)?)
    }
}
