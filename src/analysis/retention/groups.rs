//! Sorts the objects of some types by the way in which they are held.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::paths::LONGEST_PERIOD;
use super::search::{Holder, Place, Search};
use crate::clr::roots::Source;
use crate::heap::graph::{Bits, Graph, Kinds, Link, zeroed};
use crate::report::Amount;

/// Objects whose paths differ only in array indices and in how far along a list they are.
pub struct Group {
    /// The one nearest to its root.
    pub example: Place,
    pub amount: Amount,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Root { source: Source, is_conservative: bool },
    Route { route: u32, field: Option<Link> },
}

/// The last step of a kind of path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Route {
    origin: Origin,
    type_number: u32,
}

/// Commonest first. `wanted` goes by the type's number.
pub fn by_path(graph: &Graph, kinds: &Kinds, search: &Search, wanted: &[bool]) -> Vec<Group> {
    let places = 0..search.objects().len() as Place;
    let type_at = |place: Place| kinds.type_number(search.objects()[place as usize]);
    let mut on_a_path = Bits::new(places.len());
    for place in places.clone().rev() {
        if wanted[type_at(place) as usize] || on_a_path.contains(place) {
            on_a_path.insert(place);
            if let Holder::Object(holder) = search.holder(place) {
                on_a_path.insert(holder);
            }
        }
    }

    let (mut routes, mut numbers) = (Vec::<(Route, Group)>::new(), FxHashMap::default());
    let (mut route_at, mut references) = (zeroed::<u32>(places.len()), graph.references());
    for place in places.filter(|&place| on_a_path.contains(place)) {
        let (object, type_number) = (search.objects()[place as usize], type_at(place));
        let origin = match search.holder(place) {
            Holder::Root(root) => {
                let root = graph.roots.all[root as usize];
                Origin::Root { source: root.source, is_conservative: root.is_conservative }
            }
            Holder::Object(holder) => {
                let is_array = graph.types.all[type_at(holder) as usize].shape.component_size != 0;
                let field =
                    (!is_array).then(|| references.link_between(search.objects()[holder as usize], object)).flatten();
                Origin::Route { route: route_at[holder as usize], field }
            }
        };
        let route = Route { origin, type_number };
        let number = *numbers.entry(route).or_insert_with(|| {
            // Coming back to a type means going round a list or down a tree.
            let before = |route: Route| match route.origin {
                Origin::Route { route, .. } => Some(route),
                Origin::Root { .. } => None,
            };
            let earlier = std::iter::successors(before(route), |&number| before(routes[number as usize].0));
            let round =
                earlier.take(LONGEST_PERIOD).find(|&number| routes[number as usize].0.type_number == type_number);
            round.unwrap_or_else(|| {
                routes.push((route, Group { example: place, amount: Amount::default() }));
                routes.len() as u32 - 1
            })
        });
        route_at[place as usize] = number;
        let amount = &mut routes[number as usize].1.amount;
        *amount = Amount { objects: amount.objects + 1, bytes: amount.bytes + kinds.size(object) };
    }
    let routes = routes.into_iter().filter(|(route, _)| wanted[route.type_number as usize]);
    let mut groups: Vec<Group> = routes.map(|(_, group)| group).collect();
    groups.sort_by_key(|group| Reverse((group.amount.objects, group.amount.bytes)));
    groups
}
