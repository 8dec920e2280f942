//! Chained setters for structs that may gain fields, which other crates cannot write as literals.

/// `setters!(Shape { with_levels => levels: u32 })` gives `Shape` the method `with_levels`.
#[doc(hidden)]
#[macro_export]
macro_rules! setters {
    ($owner:ty { $($method:ident => $field:ident: $ty:ty),* $(,)? }) => {
        impl $owner {
            $(
                #[doc = concat!("The same, with another `", stringify!($field), "`.")]
                #[must_use]
                pub fn $method(mut self, $field: $ty) -> Self {
                    self.$field = $field;
                    self
                }
            )*
        }
    };
}
