//! Preparation for emission: the decisions about the [`design`], each [`module`] and the [`output_files`].

pub mod design;
pub mod module;
pub mod output_files;
