//! Includes the jobs that a build script imported.

/// Declares the jobs that `batch-xml-codegen` imported in the build script, one type a file,
/// and the function `imported_jobs`, which lists them.
///
/// The artifacts' types must be in scope. The argument is the name given to `Config::name`, if any.
#[macro_export]
macro_rules! include_jobs {
    () => {
        $crate::include_jobs!("jobs");
    };
    ($name:literal) => {
        ::core::include!(::core::concat!(::core::env!("OUT_DIR"), "/", $name, ".rs"));
    };
}
