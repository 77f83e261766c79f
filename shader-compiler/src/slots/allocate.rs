//! Chooses components for parameters. It knows nothing of WGSL: only sizes, and which variants read what.
//!
//! Components are numbered through the block, four to a row.

use std::cmp::Reverse;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Footprint {
    /// A scalar or vector.
    Components(u32),
    Rows(u32),
}

impl Footprint {
    pub fn components(self) -> u32 {
        match self {
            Self::Components(components) => components,
            Self::Rows(rows) => rows * 4,
        }
    }

    /// Its first component is a multiple of this.
    pub fn alignment(self) -> u32 {
        self.components().min(4).next_power_of_two()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Request<'a> {
    pub name: &'a str,
    pub footprint: Footprint,
    /// The variants that read it.
    pub variants: &'a BTreeSet<u32>,
    pub in_fragment: bool,
    /// Its first component.
    pub pin: Option<u32>,
    /// Its first component, or each of them if it is spread.
    pub locked: Option<Vec<u32>>,
    /// Whether it gets `locked` only after all that do not.
    pub gives_way: bool,
}

/// Each holds indices of requests.
#[derive(Debug, PartialEq)]
pub(super) enum Failure {
    Misaligned(usize),
    NotSpare(usize),
    Overlap(usize, usize),
    Full(usize),
}

struct Block<'a> {
    requests: &'a [Request<'a>],
    spare: Option<&'a BTreeSet<u32>>,
    /// For each component, the requests that have it.
    holders: Vec<Vec<usize>>,
    given: Vec<Vec<u32>>,
}

impl Block<'_> {
    /// Another request that has this component, and that some variant reads along with the one at `index`.
    fn conflict(&self, index: usize, component: u32) -> Option<usize> {
        let holders = self.holders.get(component as usize)?;
        holders.iter().copied().find(|&other| !self.requests[other].variants.is_disjoint(self.requests[index].variants))
    }

    fn is_free(&self, index: usize, component: u32) -> bool {
        self.spare.is_none_or(|spare| spare.contains(&component)) && self.conflict(index, component).is_none()
    }

    fn whole(&self, index: usize, first: u32) -> Option<Vec<u32>> {
        let footprint = self.requests[index].footprint;
        let components = first..first + footprint.components();
        let is_free = || components.clone().all(|component| self.is_free(index, component));
        (first.is_multiple_of(footprint.alignment()) && is_free()).then(|| components.collect())
    }

    /// Only a vector in a shared block may be spread.
    fn spread(&self, index: usize, candidates: impl Iterator<Item = u32>) -> Option<Vec<u32>> {
        let (Footprint::Components(count), Some(_)) = (self.requests[index].footprint, self.spare) else { return None };
        let free: BTreeSet<_> =
            candidates.filter(|&component| self.is_free(index, component)).take(count as usize).collect();
        (free.len() == count as usize).then(|| free.into_iter().collect())
    }

    fn give(&mut self, index: usize, components: Vec<u32>) {
        for &component in &components {
            self.holders.resize(self.holders.len().max(component as usize + 1), Vec::new());
            self.holders[component as usize].push(index);
        }
        self.given[index] = components;
    }
}

/// The components of each request. With `spare`, only those components exist; without, the block grows as needed.
pub(super) fn allocate(requests: &[Request], spare: Option<&BTreeSet<u32>>) -> Result<Vec<Vec<u32>>, Failure> {
    let mut order: Vec<_> = (0..requests.len()).collect();
    order.sort_by_key(|&index| {
        (!requests[index].in_fragment, Reverse(requests[index].footprint.components()), requests[index].name)
    });
    let mut block = Block { requests, spare, holders: Vec::new(), given: vec![Vec::new(); requests.len()] };
    // Pins first, since they never move.
    for &index in &order {
        let Some(first) = requests[index].pin else { continue };
        let footprint = requests[index].footprint;
        let mut components = first..first + footprint.components();
        if !first.is_multiple_of(footprint.alignment()) {
            return Err(Failure::Misaligned(index));
        }
        if let Some(other) = components.find_map(|component| block.conflict(index, component)) {
            return Err(Failure::Overlap(index, other));
        }
        block.give(index, block.whole(index, first).ok_or(Failure::NotSpare(index))?);
    }
    order.retain(|&index| requests[index].pin.is_none());
    // Then the places in the lock, where they are still free.
    for gives_way in [false, true] {
        order.retain(|&index| {
            let kept = match requests[index].locked.as_deref().filter(|_| requests[index].gives_way == gives_way) {
                None => None,
                Some(&[first]) => block.whole(index, first),
                Some(each) => block.spread(index, each.iter().copied()),
            };
            let Some(components) = kept else { return true };
            block.give(index, components);
            false
        });
    }
    // The rest take the first place that fits.
    for index in order {
        let end = spare.map_or(u32::MAX, |spare| spare.last().map_or(0, |last| last + 1));
        let components = (0..end).find_map(|first| block.whole(index, first)).or_else(|| block.spread(index, 0..end));
        block.give(index, components.ok_or(Failure::Full(index))?);
    }
    Ok(block.given)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[derive(Clone, Debug)]
    struct Parameter {
        name: String,
        footprint: Footprint,
        variants: BTreeSet<u32>,
        in_fragment: bool,
        pin: Option<u32>,
    }

    fn parameters() -> impl Strategy<Value = Vec<Parameter>> {
        let footprint =
            prop_oneof![4 => (1..=4u32).prop_map(Footprint::Components), 1 => (1..=4u32).prop_map(Footprint::Rows)];
        let one = (
            footprint,
            prop::collection::btree_set(0..4u32, 1..4),
            any::<bool>(),
            prop::option::weighted(0.1, 0..8u32),
        );
        prop::collection::vec(one, 1..12).prop_map(|all| {
            let named = all.into_iter().enumerate().map(|(index, (footprint, variants, in_fragment, row))| Parameter {
                name: format!("p{index:02}"),
                footprint,
                variants,
                in_fragment,
                pin: row.map(|row| row * 4),
            });
            named.collect()
        })
    }

    fn place(all: &[Parameter], locked: &[Vec<u32>], spare: Option<&BTreeSet<u32>>) -> Result<Vec<Vec<u32>>, Failure> {
        let request = |index: usize| {
            let Parameter { name, footprint, variants, in_fragment, pin } = &all[index];
            let locked = locked.get(index).map(|components| super::super::lock::starts(components, *footprint));
            Request {
                name,
                footprint: *footprint,
                variants,
                in_fragment: *in_fragment,
                pin: *pin,
                locked,
                gives_way: false,
            }
        };
        allocate(&(0..all.len()).map(request).collect::<Vec<_>>(), spare)
    }

    fn spare() -> impl Strategy<Value = Option<BTreeSet<u32>>> {
        prop::option::of(prop::collection::btree_set(0..64u32, 40..60))
    }

    proptest! {
        #[test]
        fn every_rule_of_placement_holds(all in parameters(), spare in spare()) {
            let given = match place(&all, &[], spare.as_ref()) {
                Ok(given) => given,
                Err(failure) => {
                    let has_pins = all.iter().filter(|parameter| parameter.pin.is_some()).count() > 1;
                    prop_assert!(spare.is_some() || (has_pins && matches!(failure, Failure::Overlap(..))), "{failure:?}");
                    return Ok(());
                }
            };
            for (index, (parameter, components)) in all.iter().zip(&given).enumerate() {
                prop_assert_eq!(components.len() as u32, parameter.footprint.components());
                let allowed_starts: &[u32] = match parameter.footprint {
                    Footprint::Components(1) => &[0, 1, 2, 3],
                    Footprint::Components(2) => &[0, 2],
                    _ => &[0],
                };
                let is_whole = allowed_starts.contains(&(components[0] % 4)) && components.windows(2).all(|pair| pair[1] == pair[0] + 1);
                prop_assert!(is_whole || (spare.is_some() && matches!(parameter.footprint, Footprint::Components(_))));
                prop_assert!(spare.iter().all(|spare| components.iter().all(|component| spare.contains(component))));
                prop_assert!(parameter.pin.is_none_or(|pin| pin == components[0]));
                for (other, theirs) in all.iter().zip(&given).skip(index + 1) {
                    prop_assert!(parameter.variants.is_disjoint(&other.variants) || components.iter().all(|component| !theirs.contains(component)));
                }
            }
            let reversed: Vec<_> = all.iter().rev().cloned().collect();
            let mut again = place(&reversed, &[], spare.as_ref()).unwrap();
            again.reverse();
            prop_assert_eq!(again, given, "the order of declaration changed the table");
        }

        #[test]
        fn with_a_lock_a_new_parameter_moves_no_other(mut all in parameters(), spare in spare()) {
            let new = Parameter { name: "a".into(), pin: None, ..all.pop().unwrap() };
            if let Ok(before) = place(&all, &[], spare.as_ref()) {
                all.push(new);
                match place(&all, &before, spare.as_ref()) {
                    Ok(after) => prop_assert_eq!(&after[..before.len()], &before[..]),
                    Err(failure) => prop_assert_eq!(failure, Failure::Full(before.len())),
                }
            }
        }
    }
}
