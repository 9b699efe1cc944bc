//! Makes a public reader or writer of a format: the properties that all have, and the trait.

/// A reader, whose method `format` gives its `InputFormat`.
macro_rules! file_reader {
    (
        $(#[$doc:meta])*
        pub struct $name:ident<T $(= $default:ty)?>($($needed:tt)*) where [$($bound:tt)*] { $($properties:tt)* }
    ) => {
        $crate::io::component::component! {
            $(#[$doc])*
            pub struct $name<T $(= $default)?>(
                /// The file. A name that ends in `.gz` means gzip.
                path: std::path::PathBuf,
                $($needed)*
            ) -> Option<$crate::io::file::FileReader<T>> {
                /// Whether `path` is a pattern, whose files are read in name order. Default: false.
                glob: bool,
                /// Whether to accept a glob that matches nothing, and a file that lacks the header
                /// or the records that it should have. Default: false.
                allow_empty: bool,
                /// The file's encoding, unless it has a byte order mark. Default: UTF-8.
                encoding: String,
                /// The length past which a record fails the step. Default: 16 MiB.
                max_record_bytes: usize,
                $($properties)*
            }
        }

        const _: () = {
            use $crate::artifact::{Block, BlockSize, ItemReader, Origin, Progress};
            use $crate::io::file::{FileReader, Input, InputCheckpoint};
            use $crate::{Context, Result, StepContext};

            impl<T: 'static> ItemReader for $name<T> where $($bound)* {
                type Item = T;
                type Checkpoint = InputCheckpoint;

                fn open(&mut self, from: Option<InputCheckpoint>, step: &StepContext) -> Result<()> {
                    let input = Input {
                        path: &self.path,
                        glob: self.glob.unwrap_or(false),
                        allow_empty: self.allow_empty.unwrap_or(false),
                        encoding: self.encoding.as_deref(),
                        max_record_bytes: self.max_record_bytes,
                    };
                    self.state = Some(FileReader::open(self.format()?, &input, from, step)?);
                    Ok(())
                }

                #[inline]
                fn read(&mut self, _: &StepContext) -> Result<Option<T>> {
                    self.state.as_mut().context("the reader is not open")?.read()
                }

                fn checkpoint(&mut self) -> Result<InputCheckpoint> {
                    Ok(self.state.as_ref().context("the reader is not open")?.checkpoint())
                }

                fn close(&mut self, _: &StepContext) -> Result<()> {
                    self.state = None;
                    Ok(())
                }

                fn repeats_failed_read(&self) -> bool {
                    false
                }

                fn origin(&self) -> Origin {
                    self.state.as_ref().map_or_default(FileReader::origin)
                }

                fn progress(&self) -> Progress {
                    self.state.as_ref().map_or_default(FileReader::progress)
                }

                fn block(&mut self, size: BlockSize) -> Option<Block<T, InputCheckpoint>> {
                    self.state.as_mut()?.block(size)
                }
            }
        };
    };
}

/// A writer, whose method `format` gives its `OutputFormat` for an encoding.
macro_rules! file_writer {
    (
        $(#[$doc:meta])*
        pub struct $name:ident<T $(= $default:ty)?>($($needed:tt)*): $format:ty where [$($bound:tt)*] { $($properties:tt)* }
    ) => {
        $crate::io::component::component! {
            $(#[$doc])*
            pub struct $name<T $(= $default)?>(
                /// The file. A name that ends in `.gz` means gzip.
                path: std::path::PathBuf,
                $($needed)*
            ) -> Option<$crate::io::file::FileWriter<T, $format>> {
                /// The file's encoding. A character that it lacks is an error. Default: UTF-8.
                encoding: String,
                /// Starts a new file after this many records. `{n}` in the file's name stands for
                /// its number, from `00001`. The series replaces the whole of an earlier one, and
            /// fails rather than touch any other file that fits the name.
                records_per_file: u64,
                $($properties)*
            }
        }

        const _: () = {
            use $crate::artifact::{ItemWriter, RawWriter, Undo};
            use $crate::io::file::{FileWriter, OutputCheckpoint, OutputEncoding};
            use $crate::{Context, Result, StepContext};

            impl<T> $name<T> {
                fn file(&mut self) -> Result<&mut FileWriter<T, $format>> {
                    self.state.as_mut().context("the writer is not open")
                }
            }

            impl<T: 'static> ItemWriter for $name<T> where $($bound)* {
                type Item = T;
                type Checkpoint = OutputCheckpoint;

                fn open(&mut self, from: Option<OutputCheckpoint>, step: &StepContext) -> Result<()> {
                    self.state = None;
                    let output = OutputEncoding::new(self.encoding.as_deref())?;
                    let (format, per_file) = (self.format(output.encoding)?, self.records_per_file);
                    self.state = Some(FileWriter::open(format, &self.path, output, per_file, from, step)?);
                    Ok(())
                }

                fn write(&mut self, items: &[T], _: &StepContext) -> Result<()> {
                    self.file()?.write(items)
                }

                fn checkpoint(&mut self) -> Result<OutputCheckpoint> {
                    self.file()?.checkpoint()
                }

                fn finish(&mut self, _: &StepContext) -> Result<bool> {
                    self.file()?.finish().map(|()| true)
                }

                fn close(&mut self, _: &StepContext) -> Result<()> {
                    self.state = self.state.take().and_then(FileWriter::close);
                    Ok(())
                }

                fn publish(&mut self, finished: OutputCheckpoint, step: &StepContext) -> Result<()> {
                    let is_series = self.records_per_file.is_some();
                    FileWriter::publish(self.state.take(), &self.path, is_series, &finished, step)
                }

                fn undoes(&self) -> Undo {
                    Undo::Always
                }

                fn mark(&mut self) -> Result<()> {
                    self.file()?.mark()
                }

                fn undo(&mut self) -> Result<()> {
                    self.file()?.undo()
                }

                fn raw(&mut self) -> Option<&mut dyn RawWriter<T>> {
                    self.state.as_mut()?.raw()
                }
            }
        };
    };
}

pub(crate) use {file_reader, file_writer};
