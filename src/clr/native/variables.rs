//! The runtime's global variables. They have no names in a dump, and their order changes between
//! patches, so each is told by what it points at.

use crate::Address;
use crate::clr::RuntimeModule;
use crate::target::{Module, Target, pe};

const MOST_PUBLISHED: u64 = 256;

/// The distinct pointers that the variables hold.
pub struct Variables(Vec<Address>);

impl Variables {
    pub fn of(target: &Target, runtime: &RuntimeModule) -> Self {
        let (memory, module) = (&target.memory, &runtime.module);
        let mut data = target.writable_data(module);
        if data.is_empty() {
            data.push(module.range.clone());
        }
        // The table that the runtime publishes for its DAC narrows the search. On Linux, 3.1 has none.
        let published =
            target.export(module, "g_dacTable").or_else(|| table_in_resource(target, module)).into_iter().flat_map(
                |table| {
                    (0..MOST_PUBLISHED).filter_map(move |index| match runtime.version.major {
                        ..=6 => Some(module.base() + memory.u32(table + 4 * index)?.into()),
                        _ => memory.pointer(table + index * memory.pointer_size()),
                    })
                },
            );
        let mut values: Vec<Address> = published
            .filter(|place| data.iter().any(|range| range.contains(place)))
            .filter_map(|place| memory.follow(place))
            .collect();
        if values.is_empty() {
            values.extend(
                data.into_iter()
                    .flat_map(|range| memory.slots(range))
                    .map(|slot| slot.value)
                    .filter(|value| value.0 > 0xffff),
            );
        }
        values.sort_unstable();
        values.dedup();
        values.retain(|&value| value.is_aligned(memory.pointer_size()));
        Self(values)
    }

    pub fn values(&self) -> impl Iterator<Item = Address> {
        self.0.iter().copied()
    }

    pub fn holds(&self, value: Address) -> bool {
        self.0.binary_search(&value).is_ok()
    }
}

/// Up to .NET 6 on Windows, the table follows the module's timestamp and twelve zeros.
fn table_in_resource(target: &Target, module: &Module) -> Option<Address> {
    let image = pe::Image::loaded(&target.memory, module.base())?;
    let mark = u128::from(image.stamp.timestamp).to_le_bytes();
    Some(target.memory.find(image.directory(object::pe::IMAGE_DIRECTORY_ENTRY_RESOURCE)?, &mark).next()? + 16)
}
