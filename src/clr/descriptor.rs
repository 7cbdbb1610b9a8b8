//! The contract descriptor, in which .NET 11 publishes its own layout as JSON.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::RuntimeModule;
use super::reader::{Hash, LockState, Monitor, SyncBlock, SyncClaim};
use crate::Address;
use crate::target::{Memory, Target};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Published {
    types: FxHashMap<String, FxHashMap<String, Value>>,
    globals: FxHashMap<String, Value>,
    #[serde(default)]
    sub_descriptors: FxHashMap<String, Value>,
    #[serde(skip)]
    pointers: Address,
}

impl Published {
    fn at(memory: &Memory, address: Address) -> Option<Self> {
        memory.array(address).filter(|magic| magic == b"DNCCDAC\0")?;
        let json = memory.bytes(memory.pointer(address + 16)?, memory.u32(address + 12)?.min(1 << 22).into())?;
        Some(Self {
            pointers: memory.pointer(address + 24 + memory.pointer_size())?,
            ..serde_json::from_slice(&json).ok()?
        })
    }

    /// `[[n], "pointer"]` stands for entry n of the pointer array.
    fn address(&self, memory: &Memory, value: &Value) -> Option<Address> {
        memory.follow(self.pointers + value[0][0].as_u64()?.checked_mul(memory.pointer_size())?)
    }
}

/// The runtime's descriptor and its GC's.
pub struct Descriptor<'t> {
    memory: &'t Memory,
    parts: Vec<Published>,
    sync: Option<SyncLayout>,
}

struct SyncLayout {
    table: Address,
    lock: u64,
    thin_lock: u64,
    hash: u64,
}

impl<'t> Descriptor<'t> {
    /// .NET 9 and 10 have a descriptor too, but it tells nothing of the GC, and heap dumps lack it.
    pub fn of(target: &'t Target, runtime: &RuntimeModule) -> Option<Self> {
        let memory = &target.memory;
        let address = target
            .export(&runtime.module, "DotNetRuntimeContractDescriptor")
            .filter(|_| runtime.version.major >= 11)?;
        let main = Published::at(memory, address)?;
        let gc = main
            .sub_descriptors
            .get("GC")
            .and_then(|value| Published::at(memory, memory.follow(main.address(memory, value)?)?));
        let mut descriptor = Self { memory, parts: [main].into_iter().chain(gc).collect(), sync: None };
        descriptor.sync = descriptor.sync_layout();
        Some(descriptor)
    }

    /// The offset of a field. The field `!` is the type's size.
    pub fn offset(&self, structure: &str, field: &str) -> Option<u64> {
        let value = self.parts.iter().find_map(|part| part.types.get(structure)?.get(field))?;
        value.as_u64().or_else(|| value[0].as_u64())
    }

    /// The address of a global variable.
    pub fn variable(&self, name: &str) -> Option<Address> {
        self.parts.iter().find_map(|part| part.address(self.memory, part.globals.get(name)?))
    }

    /// The pointer that a global variable holds.
    pub fn pointer(&self, name: &str) -> Option<Address> {
        self.memory.follow(self.variable(name)?)
    }

    fn sync_layout(&self) -> Option<SyncLayout> {
        let field = |name| self.offset("SyncBlock", name);
        Some(SyncLayout {
            table: self.pointer("SyncTableEntries")?,
            lock: field("Lock")?,
            thin_lock: field("ThinLock")?,
            hash: field("HashCode")?,
        })
    }

    pub fn sync_block(&self, claim: SyncClaim) -> Option<SyncBlock> {
        let (memory, layout) = (self.memory, self.sync.as_ref()?);
        let Some(address) = claim.block(memory, layout.table)?.non_null() else {
            return Some(SyncBlock {
                address: Address::NULL,
                hash: Hash::None,
                monitor: Monitor::Counted(LockState::default()),
            });
        };
        let monitor = match memory.pointer(address + layout.lock)?.non_null() {
            Some(handle) => Monitor::Object(memory.follow(handle)?),
            None => Monitor::Thin(memory.u32(address + layout.thin_lock)?),
        };
        Some(SyncBlock { address, hash: Hash::of(memory.u32(address + layout.hash)), monitor })
    }
}
