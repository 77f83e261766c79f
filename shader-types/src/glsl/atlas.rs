//! The layout of a mip atlas, which the backend fills and generated GLSL 100 reads.

/// All levels and layers of a texture in one picture, which GLSL 100 addresses by itself.
///
/// Each layer has a cell, in rows of `columns`. Level 0 is at the cell's top left and the others go down its right
/// side. An integer texel is spread over one RGBA8 texel per channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atlas {
    /// Of level 0.
    pub size: [u32; 2],
    pub levels: u32,
    pub columns: u32,
    /// 1 if each picture has a border of the texels that a filter meets beyond its edges, and else 0.
    pub border: u32,
}

impl Atlas {
    pub fn cell(&self) -> [u32; 2] {
        let ([width, height], borders) = (self.size, 2 * self.border);
        if self.levels == 1 {
            return [width + borders, height + borders];
        }
        [width + (width / 2).max(1) + 2 * borders, height + self.levels * (1 + borders)]
    }

    /// The top left texel of one picture, inside its border.
    pub fn corner(&self, level: u32, layer: u32) -> [u32; 2] {
        let ([width, height], borders) = (self.size, 2 * self.border);
        let beside = |above: u32| [width + borders, height - (height >> above) + above * (1 + borders)];
        let [x, y] = level.checked_sub(1).map_or([0, 0], beside).map(|at| at + self.border);
        let cell = self.cell();
        [layer % self.columns * cell[0] + x, layer / self.columns * cell[1] + y]
    }
}

#[cfg(test)]
mod tests {
    use super::Atlas;

    #[test]
    fn levels_of_an_atlas_stay_apart_and_inside_their_cell() {
        let sizes = (1..40u32).flat_map(|width| (1..40).map(move |height| (width, height)));
        for ((width, height), border) in sizes.flat_map(|size| [(size, 0), (size, 1)]) {
            let atlas = Atlas { size: [width, height], levels: width.max(height).ilog2() + 1, columns: 1, border };
            assert!(height + 2 * border <= atlas.cell()[1]);
            let mut free = 0;
            for level in 1..atlas.levels {
                let [x, y] = atlas.corner(level, 0);
                assert!(x - border >= width + 2 * border && y - border >= free, "level {level} of {width} by {height}");
                free = y + (height >> level).max(1) + border;
                assert!(x + (width >> level).max(1) + border <= atlas.cell()[0] && free <= atlas.cell()[1]);
            }
        }
    }
}
