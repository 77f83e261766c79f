//! Disjoint sets of the numbers from zero up.

#[derive(Default)]
pub(super) struct UnionFind {
    parents: Vec<usize>,
    sizes: Vec<usize>,
}

impl UnionFind {
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count).collect(), sizes: vec![1; count] }
    }

    pub fn count(&self) -> usize {
        self.parents.len()
    }

    pub fn add(&mut self) -> usize {
        self.parents.push(self.count());
        self.sizes.push(1);
        self.count() - 1
    }

    /// The member that stands for the set of `member`.
    pub fn find(&self, mut member: usize) -> usize {
        while self.parents[member] != member {
            member = self.parents[member];
        }
        member
    }

    pub fn is_alone(&self, member: usize) -> bool {
        self.sizes[self.find(member)] == 1
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let mut roots = [self.find(a), self.find(b)];
        roots.sort_by_key(|&root| self.sizes[root]);
        let [smaller, larger] = roots;
        if smaller != larger {
            self.parents[smaller] = larger;
            self.sizes[larger] += self.sizes[smaller];
        }
    }
}
