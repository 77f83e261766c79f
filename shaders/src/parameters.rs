//! Parameters that only the CPU reads, described as a material's are, so that one panel serves both.

use tercet::glam::{Vec2, Vec3, Vec4};
pub use tercet::reflect::FieldError;
use tercet::reflect::{Scalar, nearest};
pub use tercet::{Field, Parameters};

/// Declares a struct with `Default` and [`tercet::Parameters`], for values that no shader reads.
///
/// A field is an `f32`, `i32`, `u32`, `bool` or `Vec2` to `Vec4`. After its default may come `range(low, high)`,
/// `section(title)` and `color()`.
///
/// ```
/// use tercet::Parameters;
///
/// tercet_shaders::parameters! {
///     /// A lamp.
///     pub struct Lamp {
///         /// Metres above the floor.
///         height: f32 = 2.0, range(0.0, 10.0), section("Light");
///     }
/// }
///
/// let mut lamp = Lamp::default();
/// lamp.set("height", &[3.0])?;
/// assert_eq!(lamp.height, 3.0);
/// assert!(lamp.set("height", &[11.0]).is_err());
/// # Ok::<(), tercet::reflect::FieldError>(())
/// ```
#[macro_export]
macro_rules! parameters {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[doc = $doc:literal])* $field:ident: $type:ty = $default:expr $(, $note:ident($($argument:expr),*))*;)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        $vis struct $name {
            $($(#[doc = $doc])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        const _: () = {
            use $crate::parameters::{Description, Field, FieldError, Parameters, Value, find};

            static FIELDS: std::sync::LazyLock<Vec<Field>> = std::sync::LazyLock::new(|| {
                vec![$(
                    Description::new::<$type>(stringify!($field), &[$($doc),*], $default)$(.$note($($argument),*))*.0,
                )*]
            });

            impl Parameters for $name {
                fn fields(&self) -> Vec<&'static Field> {
                    FIELDS.iter().collect()
                }

                fn get(&self, name: &str) -> Result<Vec<f64>, FieldError> {
                    let index = find(stringify!($name), &FIELDS, name)?;
                    Ok([$(self.$field.numbers()),*][index].clone())
                }

                fn set(&mut self, name: &str, values: &[f64]) -> Result<(), FieldError> {
                    FIELDS[find(stringify!($name), &FIELDS, name)?].check_all(values)?;
                    $(if name == stringify!($field) {
                        self.$field = Value::from_numbers(values);
                    })*
                    Ok(())
                }
            }
        };
    };
}

/// A type that a parameter can have.
pub trait Value {
    const SCALAR: Scalar = Scalar::F32;
    const TOGGLE: bool = false;
    fn numbers(&self) -> Vec<f64>;
    fn from_numbers(numbers: &[f64]) -> Self;
}

macro_rules! values {
    ($($type:ty: $scalar:ident),*; $($vector:ty),*) => {
        $(impl Value for $type {
            const SCALAR: Scalar = Scalar::$scalar;
            fn numbers(&self) -> Vec<f64> {
                vec![f64::from(*self)]
            }
            fn from_numbers(numbers: &[f64]) -> Self {
                numbers[0] as Self
            }
        })*
        $(impl Value for $vector {
            fn numbers(&self) -> Vec<f64> {
                self.to_array().map(f64::from).to_vec()
            }
            fn from_numbers(numbers: &[f64]) -> Self {
                Self::from_array(std::array::from_fn(|component| numbers[component] as f32))
            }
        })*
    };
}

values!(f32: F32, i32: I32, u32: U32; Vec2, Vec3, Vec4);

impl Value for bool {
    const SCALAR: Scalar = Scalar::U32;
    const TOGGLE: bool = true;
    fn numbers(&self) -> Vec<f64> {
        vec![f64::from(*self)]
    }
    fn from_numbers(numbers: &[f64]) -> Self {
        numbers[0] != 0.0
    }
}

pub struct Description(pub Field);

impl Description {
    pub fn new<T: Value>(name: &str, docs: &[&str], default: T) -> Self {
        let mut field = Field::default();
        field.name = name.to_owned();
        field.docs = docs.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n");
        field.default = default.numbers();
        field.scalar = T::SCALAR;
        field.toggle = T::TOGGLE;
        field.parameter = true;
        field.rows = field.default.len() as u32;
        field.columns = 1;
        field.elements = 1;
        Self(field)
    }

    pub fn range(mut self, low: impl Into<f64>, high: impl Into<f64>) -> Self {
        self.0.range = Some((low.into(), high.into()));
        self
    }

    pub fn section(mut self, title: &str) -> Self {
        self.0.section = Some(title.to_owned());
        self
    }

    pub fn color(mut self) -> Self {
        self.0.color = true;
        self
    }
}

pub fn find(owner: &str, fields: &[Field], name: &str) -> Result<usize, FieldError> {
    fields.iter().position(|field| field.name == name).ok_or_else(|| {
        let nearest = nearest(name, fields.iter().map(|field| field.name.as_str())).map(str::to_owned);
        FieldError::Unknown { material: owner.to_owned(), name: name.to_owned(), nearest }
    })
}
