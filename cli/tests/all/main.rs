//! The `tercet` program, judged by its files, its output and its exit status.

mod compile;
mod drawing;
mod folder;
mod slots;
