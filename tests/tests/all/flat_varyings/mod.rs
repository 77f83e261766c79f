//! A flat varying arrives with all its bits, and has the value of its primitive's first vertex.

mod exact;
mod first_vertex;
mod limits;
