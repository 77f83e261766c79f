//! The materials of `tercet-shaders`, against values worked out in double precision with none of their code.

mod decals;
mod formulas;
mod oil;
mod outline;
mod rig;
mod ui;
mod water;
