// Iterators and maps, which rustc inlines many levels deep.
use std::collections::BTreeMap;

fn main() {
    let mut counts = BTreeMap::new();
    for word in std::env::args().filter(|word| !word.is_empty()) {
        *counts.entry(word).or_insert(0usize) += 1;
    }
    println!("{}", counts.values().map(|count| count * count).sum::<usize>());
}
