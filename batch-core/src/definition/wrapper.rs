//! Artifacts that are made of another.

/// Makes an artifact of a type whose `new` takes one. It has that one's properties and resources.
///
/// A trait with a blanket `impl` would spoil the error for a type that lacks its derive.
macro_rules! wrapper_artifact {
    ($name:ident<$inner:ident: $role:path>) => {
        const _: () = {
            use $crate::Result;
            use $crate::artifact::Resources;
            use $crate::definition::Artifact;
            use $crate::definition::private::Declared;

            impl<$inner: $role + Artifact> Artifact for $name<$inner> {
                type Properties = $inner::Properties;
                const PROPERTIES: &'static [Declared] = $inner::PROPERTIES;

                fn check(properties: &Self::Properties, resources: &Resources) -> Result<()> {
                    $inner::check(properties, resources)
                }

                fn build(properties: &Self::Properties, resources: &Resources) -> Result<Self> {
                    $inner::build(properties, resources).map(Self::new)
                }
            }
        };
    };
}
pub(crate) use wrapper_artifact;
