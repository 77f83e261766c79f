//! Tercet's device, handles, validation and recording.
