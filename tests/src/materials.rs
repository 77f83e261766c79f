//! The Rust generated for the `materials` folder, and mistakes with it that must not compile.
//!
//! Each mistake is one change to a line of [`without_mistakes`].
//!
//! A field that the material lacks:
//! ```compile_fail,E0560
//! # use tercet_tests::materials::*;
//! gloss::Gloss { glossy: 1.0, ..Default::default() };
//! ```
//! A value of the wrong type:
//! ```compile_fail,E0308
//! # use tercet_tests::materials::*;
//! gloss::Gloss { tint: tercet::glam::Vec4::ONE, ..Default::default() };
//! ```
//! Parameters without the variant that decides which of them has a place:
//! ```compile_fail,E0277
//! # use tercet_tests::materials::*;
//! |pass: &mut tercet::Pass| pass.set_uniforms(&gloss::Gloss::default());
//! ```
//! Another material's variant:
//! ```compile_fail,E0308
//! # use tercet_tests::materials::*;
//! gloss::shader(borrower::Variant::default());
//! ```
//! A shared block by itself, which would overwrite what borrows from it:
//! ```compile_fail,E0277
//! # use tercet_tests::materials::*;
//! |pass: &mut tercet::Pass| pass.set_uniforms(&object::Object::default());
//! ```
//! A texture where a sampler belongs:
//! ```compile_fail,E0308
//! # use tercet_tests::materials::*;
//! |view: tercet::View| kinds::Group0 { picture: Some(view), nearest: Some(view) };
//! ```
//! A binding left out:
//! ```compile_fail,E0063
//! # use tercet_tests::materials::*;
//! |view: tercet::View| kinds::Group0 { picture: Some(view) };
//! ```

#![forbid(unsafe_code)]

tercet::include_shaders!("materials");

/// Shows that the examples above fail for their mistakes alone.
pub fn without_mistakes(pass: &mut tercet::Pass, view: tercet::View, sampler: tercet::Sampler) -> kinds::Group0 {
    let parameters = gloss::Gloss { gloss: 1.0, tint: tercet::glam::Vec3::ONE, ..Default::default() };
    pass.set_uniforms(&parameters.for_variant(gloss::Variant::default()));
    gloss::shader(gloss::Variant::default());
    pass.set_uniforms(&terrain::pack_object(&object::Object::default()));
    kinds::Group0 { picture: Some(view), nearest: Some(sampler) }
}
