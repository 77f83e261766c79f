//! The atmosphere, the clouds and the composite, against values worked out in double precision with none of their code.

mod atmosphere;
mod clouds;
mod composite;
mod noise;
pub mod rig;
