//! Lists that damage may cut short.

use crate::Address;

/// The entries of one of the runtime's lists, as far as it could be followed.
pub struct Listed<T> {
    pub items: Vec<T>,
    pub whole: bool,
}

impl<T> Listed<T> {
    pub fn unreadable() -> Self {
        Self { items: Vec::new(), whole: false }
    }

    /// Follows a linked list from `first`. `read` gives a node's entry and the next node.
    pub fn follow(first: Address, mut read: impl FnMut(Address) -> Option<(T, Address)>) -> Self {
        const MOST_NODES: usize = 1 << 22;
        let (mut items, mut seen, mut node) = (Vec::new(), rustc_hash::FxHashSet::default(), first);
        while !node.is_null() && items.len() < MOST_NODES && seen.insert(node) {
            let Some((item, next)) = read(node) else { break };
            items.push(item);
            node = next;
        }
        Self { items, whole: node.is_null() }
    }
}
