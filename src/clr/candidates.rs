//! Choosing among the places where a structure may lie.

/// How many threads are consulted to settle an offset.
pub const SAMPLED_THREADS: usize = 32;

/// The one candidate. Two are no better than none.
pub fn only<T>(mut candidates: impl Iterator<Item = T>) -> Option<T> {
    candidates.next().filter(|_| candidates.next().is_none())
}

/// The candidate with the highest score above 0. The first wins a tie.
pub fn best<T: Copy>(candidates: impl Iterator<Item = T>, score: impl Fn(T) -> usize) -> Option<T> {
    let scored = candidates.map(|candidate| (score(candidate), candidate)).filter(|&(score, _)| score > 0);
    scored.min_by_key(|&(score, _)| std::cmp::Reverse(score)).map(|(_, candidate)| candidate)
}
