//! The likely causes of a failure, read from what was recorded.

mod frames;

pub use frames::fold_frames;
