//! Memory that serves no purpose, or that the GC cannot put to use.

use super::duplicate_strings;
use crate::clr::roots::Source;
use crate::heap::graph::{Bits, Graph, Id, Kinds};
use crate::heap::{Census, Generation};
use crate::report::{Amount, Waste};

pub fn measure(graph: &Graph, census: &Census, kinds: &Kinds, reached: &Bits) -> Waste {
    let rooted = |source: Source| {
        let roots = graph.roots.all.iter().filter(|root| root.source == source);
        let mut objects: Vec<Id> = roots.filter_map(|root| graph.index.id(root.target)).collect();
        objects.dedup();
        objects.into_iter().map(|id| Amount { objects: 1, bytes: kinds.size(id) }).sum()
    };
    let free = census.free.get(&Generation::Loh);
    Waste {
        duplicate_strings: duplicate_strings::find(graph, census, kinds, reached),
        loh_free: free.map(|free| Amount { objects: free.objects, bytes: free.bytes }).unwrap_or_default(),
        pinned: rooted(Source::PinnedHandle),
        finalizer_queue: rooted(Source::FinalizerQueue),
    }
}
