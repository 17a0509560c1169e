//! Many short lists in one allocation, which is how graphs of 100,000 nodes stay cheap.

use std::ops::{Index, IndexMut};

#[derive(Clone, PartialEq, Eq)]
pub struct Lists<T> {
    /// Where each list starts, and the last one ends.
    bounds: Vec<u32>,
    items: Vec<T>,
}

impl<T> Lists<T> {
    /// With room for this many lists, and this many items in all.
    pub fn with_capacity(lists: usize, items: usize) -> Self {
        let mut bounds = Vec::with_capacity(lists + 1);
        bounds.push(0);
        Self { bounds, items: Vec::with_capacity(items) }
    }

    #[inline]
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.bounds.push(self.items.len() as u32);
    }

    /// Adds each of the other's lists, with its items changed.
    pub fn append<U>(&mut self, other: &Lists<U>, change: impl Fn(&U) -> T) {
        let start = self.items.len() as u32;
        self.bounds.extend(other.bounds[1..].iter().map(|it| start + it));
        self.items.extend(other.items.iter().map(change));
    }

    /// The same lists, of other items. `change` is also given the number of each item's list.
    pub fn map<U>(&self, change: impl Fn(usize, &T) -> U) -> Lists<U> {
        let mut items = Vec::with_capacity(self.items.len());
        for (number, list) in self.iter().enumerate() {
            items.extend(list.iter().map(|it| change(number, it)));
        }
        Lists { bounds: self.bounds.clone(), items }
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> {
        self.bounds.windows(2).map(|it| &self.items[it[0] as usize..it[1] as usize])
    }

    /// Those of all lists.
    pub fn items(&self) -> &[T] {
        &self.items
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    fn index(&self, list: usize) -> &[T] {
        &self.items[self.bounds[list] as usize..self.bounds[list + 1] as usize]
    }
}

impl<T> IndexMut<usize> for Lists<T> {
    fn index_mut(&mut self, list: usize) -> &mut [T] {
        &mut self.items[self.bounds[list] as usize..self.bounds[list + 1] as usize]
    }
}

impl<T, L: IntoIterator<Item = T>> FromIterator<L> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = L>>(lists: I) -> Self {
        let lists = lists.into_iter();
        let mut all = Self::with_capacity(lists.size_hint().0, 0);
        lists.for_each(|list| all.push(list));
        all
    }
}
