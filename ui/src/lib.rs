//! An egui painter and a parameter panel for Tercet.
