//! Random structs that WGSL allows in a uniform, with their offsets worked out from the specification's rules alone.

use fastrand::Rng;
use std::fmt::Write;

/// One scalar of a type.
#[derive(Clone)]
pub struct Number {
    /// What follows a value of the type to read it, such as `.m1[2].y`.
    pub path: String,
    pub offset: u32,
    pub scalar: &'static str,
}

pub struct Type {
    pub name: String,
    align: u32,
    pub size: u32,
    pub numbers: Vec<Number>,
    /// A struct or array, which a uniform keeps on rows of its own.
    is_composite: bool,
}

pub struct Generator {
    rng: Rng,
    /// The declarations of all the structs so far.
    pub wgsl: String,
}

fn repeated(inner: &[Number], count: u32, stride: u32) -> Vec<Number> {
    let one = |index, of: &Number| Number {
        path: format!("[{index}]{}", of.path),
        offset: index * stride + of.offset,
        ..*of
    };
    (0..count).flat_map(|index| inner.iter().map(move |number| one(index, number))).collect()
}

fn vector(scalar: &'static str, rows: u32) -> Type {
    let one = vec![Number { path: String::new(), offset: 0, scalar }];
    let (name, numbers) =
        if rows == 1 { (scalar.into(), one) } else { (format!("vec{rows}<{scalar}>"), repeated(&one, rows, 4)) };
    Type { name, align: rows.next_power_of_two() * 4, size: rows * 4, numbers, is_composite: false }
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), wgsl: String::new() }
    }

    fn any(&mut self, depth: u32) -> Type {
        let scalar = ["f32", "f32", "i32", "u32"][self.rng.usize(..4)];
        match self.rng.u32(..if depth > 0 { 10 } else { 7 }) {
            0..=1 => vector(scalar, 1),
            2..=4 => vector(scalar, self.rng.u32(2..=4)),
            5..=6 => {
                let (columns, rows) = (self.rng.u32(2..=4), self.rng.u32(2..=4));
                let column = vector("f32", rows);
                let numbers = repeated(&column.numbers, columns, column.align);
                Type { name: format!("mat{columns}x{rows}f"), size: columns * column.align, numbers, ..column }
            }
            7 => self.structure(depth - 1, 3),
            _ => loop {
                let (element, length) = (self.any(depth - 1), self.rng.u32(1..=3));
                let stride = element.size.next_multiple_of(element.align);
                if stride.is_multiple_of(16) {
                    let (name, numbers) =
                        (format!("array<{}, {length}>", element.name), repeated(&element.numbers, length, stride));
                    break Type { name, align: element.align, size: stride * length, numbers, is_composite: true };
                }
            },
        }
    }

    pub fn structure(&mut self, depth: u32, most_members: u32) -> Type {
        let (mut members, mut numbers, mut end, mut largest_align) = (String::new(), Vec::new(), 0u32, 4);
        for index in 0..self.rng.u32(most_members.div_ceil(2)..=most_members) {
            let member = self.any(depth);
            let (mut align, mut size) = (member.align, member.size);
            if member.is_composite {
                (align, size) = (align.max(16), size.next_multiple_of(16));
            }
            match self.rng.u32(..8) {
                0 => align *= 2,
                1 => size += 4 * self.rng.u32(1..6),
                _ => {}
            }
            let attribute =
                |name, value, usual| if value == usual { String::new() } else { format!("@{name}({value}) ") };
            let attributes = attribute("align", align, member.align) + &attribute("size", size, member.size);
            writeln!(members, "    {attributes}m{index}: {},", member.name).unwrap();
            let start = end.next_multiple_of(align);
            let placed =
                |of: &Number| Number { path: format!(".m{index}{}", of.path), offset: start + of.offset, ..*of };
            numbers.extend(member.numbers.iter().map(placed));
            (end, largest_align) = (start + size, largest_align.max(align));
        }
        let name = format!("S{}", self.wgsl.len());
        writeln!(self.wgsl, "struct {name} {{\n{members}}}").unwrap();
        Type { name, align: largest_align, size: end.next_multiple_of(largest_align), numbers, is_composite: true }
    }
}
