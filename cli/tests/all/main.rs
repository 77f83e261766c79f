//! The tests of the `tercet` command, in one binary so that they are linked once.

mod drawing;
