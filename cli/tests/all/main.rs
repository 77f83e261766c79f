//! The `tercet` program, judged by its files, its output and its exit status.

mod compile;
mod drawing;
mod folder;
mod lock;
mod outputs;
mod slots;
