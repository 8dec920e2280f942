//! Transformations of a module.
