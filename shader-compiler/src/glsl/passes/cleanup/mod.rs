//! Passes that keep the meaning, and make the code smaller or closer to what the author wrote.

pub(super) mod branch_folding;
pub(super) mod dead_code;
pub(super) mod inline_temporaries;
pub(super) mod sink_declarations;
pub(super) mod unread_position;
