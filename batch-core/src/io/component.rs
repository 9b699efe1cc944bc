//! Declares a public component: its properties, and a way to build it outside `job!`.

/// A struct with required properties, optional ones that each have a setter, and a state.
macro_rules! component {
    (
        $(#[$doc:meta])*
        pub struct $name:ident $(<$item:ident $(= $default:ty)?>)? (
            $($(#[$needed_doc:meta])* $needed:ident: $needed_type:ty),* $(,)?
        ) $(-> $state:ty)? {
            $($(#[$property_doc:meta])* $property:ident: $type:ty,)*
        }
    ) => {
        $(#[$doc])*
        #[derive($crate::Artifact)]
        pub struct $name $(<$item $(= $default)?>)? {
            $(
                $(#[$needed_doc])*
                #[property]
                $needed: $needed_type,
            )*
            $(
                $(#[$property_doc])*
                #[property]
                $property: Option<$type>,
            )*
            $(state: $state,)?
        }

        impl $(<$item>)? $name $(<$item>)? {
            /// One with the default of every optional property, for use outside `job!`.
            pub fn new($($needed: impl Into<$needed_type>),*) -> Self {
                Self {
                    $($needed: $needed.into(),)*
                    $($property: None,)*
                    $(state: <$state>::default(),)?
                }
            }

            $(
                $(#[$property_doc])*
                #[must_use]
                pub fn $property(mut self, $property: impl $crate::definition::IntoProperty<$type>) -> Self {
                    self.$property = $property.into_property();
                    self
                }
            )*
        }
    };
}
pub(super) use component;
