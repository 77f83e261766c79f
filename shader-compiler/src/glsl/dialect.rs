//! The table of GLSL dialects. Code asks a row for an ability, never for its version.

use tercet_shader_types::{Language, Target};

const DIALECTS: &[Dialect] = &[
    Dialect { target: Target::Glsl100, abilities: Abilities::all(false), and_true_in_loop_conditions: false },
    Dialect {
        target: Target::Glsl300,
        // The language has array values, but Mali's drivers find no precision for an array type without a name after
        // it, as in `vec4[3](...)` or a function's result.
        abilities: Abilities { array_values: false, ..Abilities::all(true) },
        and_true_in_loop_conditions: false,
    },
    Dialect { target: Target::Glsl330, abilities: Abilities::all(true), and_true_in_loop_conditions: true },
];

/// Passes may read only `abilities`, so that dialects which agree in those can share a lowered program.
#[derive(Debug)]
pub(crate) struct Dialect {
    target: Target,
    pub abilities: Abilities,
    /// Intel's drivers for macOS can get a loop's bare condition wrong, and others fold the `&& true` away.
    pub and_true_in_loop_conditions: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Abilities {
    /// Arrays can be constructed, assigned and returned.
    pub array_values: bool,
    /// `mix` takes a vector of booleans.
    pub boolean_mix: bool,
    /// `dFdx` and its relatives, without an extension.
    pub derivatives: bool,
    /// An index can be any integer, and not only one made of constants and loop counters.
    pub dynamic_indexing: bool,
    /// A loop can have any condition, and need not count between constants.
    pub dynamic_loops: bool,
    /// `trunc`, `roundEven`, `determinant` and the hyperbolic functions.
    pub extended_math: bool,
    /// `gl_FragDepth`, without an extension.
    pub frag_depth: bool,
    /// `in` and `out` take the place of `attribute`, `varying`, `gl_FragColor` and `gl_FragData`.
    pub in_and_out: bool,
    /// `flat` and `centroid`.
    pub interpolation_qualifiers: bool,
    /// Along with `transpose`.
    pub non_square_matrices: bool,
    /// `texture`, `texelFetch`, `textureSize` and their relatives, on every kind of texture.
    pub texture_functions: bool,
    pub uniform_blocks: bool,
    /// Along with 32 bits that wrap around, `%`, the bit operators, and built-in functions of integers.
    pub unsigned_integers: bool,
    /// `gl_VertexID` and `gl_InstanceID`.
    pub vertex_ids: bool,
}

impl Abilities {
    const fn all(present: bool) -> Self {
        Self {
            array_values: present,
            boolean_mix: present,
            derivatives: present,
            dynamic_indexing: present,
            dynamic_loops: present,
            extended_math: present,
            frag_depth: present,
            in_and_out: present,
            interpolation_qualifiers: present,
            non_square_matrices: present,
            texture_functions: present,
            uniform_blocks: present,
            unsigned_integers: present,
            vertex_ids: present,
        }
    }
}

impl Dialect {
    pub fn of(target: Target) -> &'static Self {
        let row = DIALECTS.iter().find(|dialect| dialect.target == target);
        row.unwrap_or_else(|| panic!("{target} has no row in the table of dialects"))
    }

    /// The first line of every stage.
    pub fn version(&self) -> &'static str {
        let Language::Glsl { version } = self.target.language() else { panic!("{} is not GLSL", self.target) };
        version
    }

    /// Whether a program that was lowered for `other` is as good for this dialect. Array values make a difference
    /// only to one that constructs arrays, whose tables can then be true constants.
    pub fn can_reuse(&self, other: &Self, constructs_arrays: bool) -> bool {
        let without_array_values = Abilities { array_values: false, ..self.abilities };
        other.abilities == self.abilities || other.abilities == without_array_values && !constructs_arrays
    }
}

#[cfg(test)]
mod tests {
    use super::{DIALECTS, Dialect};
    use tercet_shader_types::{Language, Target};

    #[test]
    fn the_rows_are_the_glsl_targets() {
        let glsl = Target::ALL.iter().filter(|target| matches!(target.language(), Language::Glsl { .. }));
        assert!(glsl.eq(DIALECTS.iter().map(|dialect| &dialect.target)));
    }

    #[test]
    fn only_desktop_glsl_reuses_another_lowering_and_only_without_array_constructors() {
        let reuses = |constructs_arrays| {
            let pairs = DIALECTS.iter().flat_map(|new| DIALECTS.iter().map(move |old| (new, old)));
            let is_reuse =
                |&(new, old): &(&Dialect, &Dialect)| new.target != old.target && new.can_reuse(old, constructs_arrays);
            pairs.filter(is_reuse).map(|(new, old)| (new.target, old.target)).collect::<Vec<_>>()
        };
        assert_eq!(reuses(false), [(Target::Glsl330, Target::Glsl300)]);
        assert_eq!(reuses(true), []);
    }
}
