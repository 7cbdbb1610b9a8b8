//! Finds the loaded modules, and each one's image and path. The way from one structure to the next
//! is learnt from the core library, whose image is known.

use super::variables::Variables;
use crate::Address;
use crate::clr::descriptor::Descriptor;
use crate::clr::metadata::Metadata;
use crate::clr::reader::{Listed, ManagedModule};
use crate::clr::version::CORE_LIBRARY;
use crate::target::{Memory, Target, file_name};

const LONGEST_PATH: u64 = 1 << 15;

/// Offsets, each of which leads through a pointer to the next structure.
#[derive(Clone, PartialEq)]
struct Route(Vec<u64>);

impl Route {
    fn follow(&self, memory: &Memory, start: Address) -> Option<Address> {
        self.0.iter().try_fold(start, |address, &offset| memory.follow(address + offset))
    }

    /// This route, continued through each of the first `words` pointers of where it ends.
    fn branches(&self, memory: &Memory, words: u64) -> impl Iterator<Item = Self> + use<> {
        let (route, pointer) = (self.clone(), memory.pointer_size());
        (0..words).map(move |word| route.then(word * pointer))
    }

    fn then(&self, offset: u64) -> Self {
        Self([&self.0[..], &[offset]].concat())
    }
}

enum PathPlace {
    /// The runtime's string class, at an offset in the structure that the route leads to.
    Counted(Route, u64),
    Terminated(Route),
}

#[derive(Default)]
pub struct ModulePlaces {
    images: Vec<Route>,
    path: Option<PathPlace>,
    /// The domain's list of assemblies, and the way from an entry to its module.
    list: Option<(Address, Route)>,
}

impl ModulePlaces {
    pub fn described(descriptor: &Descriptor) -> Option<Self> {
        let route = |structure, field| Some(Route(vec![descriptor.offset(structure, field)?]));
        let list = descriptor.pointer("AppDomain")? + descriptor.offset("AppDomain", "AssemblyList")?;
        Some(Self {
            images: vec![route("Module", "Base")?],
            path: route("Module", "Path").map(PathPlace::Terminated),
            list: Some((list, route("Assembly", "Module")?)),
        })
    }

    pub fn discovered(target: &Target, variables: &Variables, core: Address) -> Option<Self> {
        let (memory, pointer) = (&target.memory, target.memory.pointer_size());
        let is_core_image = |base: Address| {
            target.module_at(base).is_some_and(|module| module.base() == base && module.name() == CORE_LIBRARY)
                || Metadata::of_image(memory, base)
                    .and_then(|metadata| metadata.assembly_name())
                    .is_some_and(|name| name + ".dll" == CORE_LIBRARY)
        };
        // Module, PEAssembly, PEImage, one of its layouts, and that layout's base.
        let through_file =
            Route(Vec::new()).branches(memory, 48).map(|assembly| assembly.then(pointer)).find_map(|file| {
                file.follow(memory, core)?;
                let bases = file.branches(memory, 0xc0 / pointer).map(|layout| layout.then(pointer));
                let images: Vec<Route> =
                    bases.filter(|base| base.follow(memory, core).is_some_and(is_core_image)).collect();
                (!images.is_empty()).then_some((file, images))
            });
        // From .NET 9 the module has the base itself, and a triage dump keeps no more.
        let direct =
            Route(Vec::new()).branches(memory, 48).find(|base| base.follow(memory, core).is_some_and(is_core_image));
        let Some((file, images)) = through_file else {
            return Some(Self { images: vec![direct?], path: None, list: None });
        };
        let mut paths = (0..8).map(|word| PathPlace::Counted(file.clone(), word * pointer));
        let path = paths.find(|path| path.read(memory, core).is_some_and(|path| file_name(&path) == CORE_LIBRARY));
        let mut places = Self { images, path, list: None };
        places.list = variables.values().find_map(|domain| places.list_in(memory, domain, core));
        Some(places)
    }

    /// The list is a count and a first block of five entries, of which the core library's is first.
    fn list_in(&self, memory: &Memory, domain: Address, core: Address) -> Option<(Address, Route)> {
        let pointer = memory.pointer_size();
        memory.slots(domain.span(0x1000)).filter(|slot| slot.value.0 as u32 == 5).find_map(|size| {
            let (first, second) = (memory.follow(size.address + pointer)?, memory.follow(size.address + 2 * pointer)?);
            let near = Route(Vec::new()).branches(memory, 12);
            let far = Route(Vec::new()).branches(memory, 6).flat_map(|step| step.branches(memory, 12));
            let route = near.chain(far).find(|route| {
                route.follow(memory, first) == Some(core)
                    && route
                        .follow(memory, second)
                        .is_some_and(|other| other != core && !self.read(memory, other).images.is_empty())
            })?;
            Some((size.address - 2 * pointer, route))
        })
    }

    pub fn list(&self, memory: &Memory) -> Option<Listed<Address>> {
        let ((list, route), pointer) = (self.list.as_ref()?, memory.pointer_size());
        let mut left = u64::from(memory.u32(*list).filter(|&count| count < 1 << 20)?);
        let blocks = Listed::follow(*list + pointer, |block| {
            let used = left.min(memory.u32(block + pointer)?.into());
            left -= used;
            Some((
                (block + 2 * pointer).span(used * pointer),
                if left == 0 { Address::NULL } else { memory.pointer(block)? },
            ))
        });
        // An unloaded assembly leaves a null entry.
        let entries = blocks
            .items
            .into_iter()
            .flat_map(|block| memory.slots(block))
            .filter_map(|slot| route.follow(memory, slot.value));
        Some(Listed { items: entries.collect(), whole: left == 0 })
    }

    pub fn read(&self, memory: &Memory, module: Address) -> ManagedModule {
        ManagedModule {
            path: self.path.as_ref().and_then(|path| path.read(memory, module)),
            images: self.images.iter().rev().filter_map(|route| route.follow(memory, module)).collect(),
        }
    }
}

impl PathPlace {
    fn read(&self, memory: &Memory, module: Address) -> Option<String> {
        const UTF16: u32 = 4;
        let (text, is_utf16) = match self {
            Self::Terminated(route) => (route.follow(memory, module)?, true),
            Self::Counted(route, offset) => {
                let string = route.follow(memory, module)? + *offset;
                (
                    memory.follow(string + 12_u64.next_multiple_of(memory.pointer_size()))?,
                    memory.u32(string + 8)? & 7 == UTF16,
                )
            }
        };
        if !is_utf16 {
            return memory.c_string(text, LONGEST_PATH);
        }
        memory.utf16(text, (0..LONGEST_PATH).find(|unit| memory.u16(text + 2 * unit).is_none_or(|unit| unit == 0))?)
    }
}
