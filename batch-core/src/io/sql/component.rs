//! Declares a public component: its properties, and a way to build it outside `job!`.

/// A struct with required properties of text, optional ones that each have a setter, and a state.
macro_rules! component {
    (
        $(#[$doc:meta])*
        pub struct $name:ident $(<$item:ident>)? ($($(#[$needed_doc:meta])* $needed:ident),* $(,)?)
            $(-> $state:ty)? {
            $($(#[$property_doc:meta])* $property:ident: $type:ty,)*
        }
    ) => {
        $(#[$doc])*
        #[derive($crate::Artifact)]
        pub struct $name $(<$item>)? {
            $(
                $(#[$needed_doc])*
                #[property]
                $needed: String,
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
            pub fn new($($needed: &str),*) -> Self {
                Self {
                    $($needed: $needed.to_owned(),)*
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
