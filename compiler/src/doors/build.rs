//! Compiles model files from a build script.

use super::file::compile_leniently;
use super::overrides::Overrides;
use super::text::read;
use crate::diagnostics::Error;
use crate::formats::Format;
use crate::limits::Budget;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// What built code calls the `kronmark` crate. `include_model!` imports it under this name.
pub(super) const FACADE: &str = "__kronmark";

const OUTPUT_FOLDER: &str = "kronmark";

/// Where the Rust for the file with this stem goes.
pub(super) fn output_path(out_dir: &Path, stem: &str) -> PathBuf {
    out_dir.join(OUTPUT_FOLDER).join(format!("{stem}.rs"))
}

/// Compiles model files in a build script, for `kronmark::include_model!`.
///
/// ```no_run
/// // build.rs
/// fn main() -> Result<(), kronmark_compiler::Error> {
///     kronmark_compiler::Build::new().file("models/board.km").set("SIDE", 8).compile()
/// }
/// ```
///
/// The crate then says `kronmark::include_model!("board");`. Editing a model runs the script again.
#[derive(Clone, Debug, Default)]
pub struct Build {
    files: Vec<PathBuf>,
    directories: Vec<PathBuf>,
    overrides: Overrides,
    budget: Option<u64>,
}

impl Build {
    /// A build with no files.
    pub fn new() -> Build {
        Build::default()
    }

    /// Adds a model file. A relative path starts at the crate's manifest.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Build {
        self.files.push(path.as_ref().to_owned());
        self
    }

    /// Adds every file that is directly in a directory, and has the extension of a [`Format`].
    pub fn directory(&mut self, path: impl AsRef<Path>) -> &mut Build {
        self.directories.push(path.as_ref().to_owned());
        self
    }

    /// Gives a const, or a param's default, a new value in every file that has it. See [`Overrides::set`].
    pub fn set(&mut self, name: impl Into<String>, value: impl Display) -> &mut Build {
        self.overrides.set(name, value);
        self
    }

    /// Sets the operations that a network's checks, and the solving of each `assert`, may take.
    ///
    /// One is about a microsecond of unoptimized code. The default is 20 times what a macro has.
    pub fn budget(&mut self, operations: u64) -> &mut Build {
        self.budget = Some(operations);
        self
    }

    /// Checks each model, writes its Rust under `OUT_DIR`, and passes its warnings to Cargo.
    ///
    /// # Errors
    ///
    /// With the errors of all the files, or if two files have one stem or no file has a const that was set.
    pub fn compile(&self) -> Result<(), Error> {
        let out_dir = env::var_os("OUT_DIR").ok_or_else(|| Error::plain("`Build` works only in a build script"))?;
        for path in self.files.iter().chain(&self.directories) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        // What an earlier run wrote for a file that has since gone must not be included.
        let folder = Path::new(&out_dir).join(OUTPUT_FOLDER);
        let emptied = fs::create_dir_all(&folder).and_then(|()| fs::remove_dir_all(&folder));
        emptied.and_then(|()| fs::create_dir(&folder)).map_err(cannot("write", &folder))?;

        let (mut consts, mut errors) = (Vec::new(), Vec::new());
        for (stem, path) in self.by_stem()? {
            match self.compile_file(&path, &output_path(Path::new(&out_dir), &stem)) {
                Ok(names) => consts.extend(names),
                Err(error) => errors.push(error.0),
            }
        }
        if errors.is_empty() { self.overrides.check_names(&consts) } else { Err(Error(errors.join("\n\n"))) }
    }

    fn by_stem(&self) -> Result<BTreeMap<String, PathBuf>, Error> {
        let mut paths = self.files.clone();
        for directory in &self.directories {
            for entry in fs::read_dir(directory).map_err(cannot("read", directory))? {
                let entry = entry.map_err(cannot("read", directory))?;
                // Editors and archivers leave hidden files beside the real ones.
                let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
                if !is_hidden && Format::of(entry.path()).is_some() {
                    paths.push(entry.path());
                }
            }
        }
        let mut by_stem = BTreeMap::new();
        for path in paths {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().trim_end_matches(".hmmlearn").to_owned();
            if let Some(twin) = by_stem.insert(stem, path.clone()).filter(|twin| *twin != path) {
                let (twin, path) = (twin.display(), path.display());
                return Err(Error::plain(format!("{twin} and {path} have one stem, by which models are included")));
            }
        }
        Ok(by_stem)
    }

    /// Gives the names of the file's consts.
    fn compile_file(&self, path: &Path, output: &Path) -> Result<Vec<String>, Error> {
        let shown = path.display().to_string();
        let overrides = self.overrides.with_budget(Budget::for_build(self.budget.unwrap_or(Budget::RUN_TIME.checks)));
        let compiled = compile_leniently(&shown, &read(path, &shown).map_err(Error::plain)?, &overrides)?;
        for line in compiled.warnings.iter().flat_map(|warning| warning.trim_start_matches("warning: ").lines()) {
            println!("cargo::warning={line}");
        }
        let facade = quote::format_ident!("{FACADE}");
        fs::write(output, compiled.items(&quote::quote!(#facade))?.to_string()).map_err(cannot("write", output))?;
        Ok(compiled.consts)
    }
}

fn cannot(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::plain(format!("cannot {verb} {}: {error}", path.display()))
}
