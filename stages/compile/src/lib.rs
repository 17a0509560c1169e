//! The compile stage: a source becomes an ELF object, by way of a stock gcc or clang.
//!
//! Internal to segue: nothing here is a stable API.

pub mod children;
mod compiler;
pub mod cxx;
mod evc;
mod flags;
pub mod gc;
pub mod index;
mod inputs;
mod launcher;
mod mac68k;
mod messages;
mod old_mac;
mod os2;
mod palm;
pub mod plugin;
mod pragmas;
mod run;
mod spellings;
pub mod standby;
mod translate;
mod wince;

use std::process::Output;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use segue_model::source_form::SourceForm;
use segue_model::{Diagnostic, Outcome};

pub use compiler::{Compiler, Family, Unusable, locate};
pub use flags::{Language, Settings, flags};
pub use launcher::Launcher;
pub use spellings::with_slashes;
pub use translate::rewrite;

use crate::run::Run;
use crate::spellings::Spellings;
use crate::translate::{Clues, ibm};

/// One run of a compiler. Relative paths start from `folder`.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    pub compiler: &'a Compiler,
    pub launcher: Option<&'a Launcher>,
    pub plugin: Option<&'a Utf8Path>,
    pub folder: &'a Utf8Path,
    pub source: &'a Utf8Path,
    pub language: Language,
    pub form: SourceForm,
    /// Headers that C and C++ read first: paths, or names to search for.
    pub prefixes: &'a [Utf8PathBuf],
    pub flags: &'a [String],
    pub includes: &'a [Utf8PathBuf],
    pub system_includes: &'a [Utf8PathBuf],
    /// Absolute folders, and the names that stand for them in the object and in messages.
    pub aliases: &'a [(Utf8PathBuf, String)],
    /// An empty folder for the compiler's outputs.
    pub scratch: &'a Utf8Path,
}

#[derive(Debug)]
pub struct Compiled {
    pub object: Vec<u8>,
    /// The files that the compiler read, the source first.
    pub read: Vec<Utf8PathBuf>,
    /// Other places where the coming or going of a file could change the object.
    pub probed: Vec<Utf8PathBuf>,
    /// What the launcher said, such as that no other machine answered. It is true of this run only.
    pub launcher_warning: Option<Diagnostic>,
}

pub fn compile(job: &Job) -> Outcome<Compiled> {
    let mut spellings = Spellings::new(job);
    let compiled = (|| {
        if job.language == Language::CPlusPlus {
            cxx::check_flags(job.flags, &job.source_name())?;
        }
        ibm::check_compiler(job)?;
        let first = if translate::is_certain(job) { translate::compile } else { run::as_it_is };
        let mut run = spellings.guide(first)?;
        while !run.succeeded && spellings.learn_from(&run.diagnostics) {
            run = spellings.guide(first)?;
        }
        conclude(job, &spellings, run)
    })();
    compiled.unwrap_or_else(|error| Err(error).into())
}

/// Translates the source if the first run shows a need, and gathers what the last run made.
fn conclude(
    job: &Job,
    spellings: &Spellings,
    mut run: Run,
) -> Result<Outcome<Compiled>, Diagnostic> {
    let source = job.source_name();
    let reads_pragmas = pragmas::apply_to(job);
    let (mut clues, mut has_pragmas) = (Clues::of_flags(job), false);
    let mut ignored = Vec::new();
    let mut discover = |clues: &mut Clues| {
        let rule = match job.language.is_preprocessed() {
            true => fs::read(job.depfile()).ok()?,
            false => Vec::new(),
        };
        Some(inputs::discover(job, &String::from_utf8_lossy(&rule), |path, bytes, text| {
            has_pragmas = has_pragmas || (reads_pragmas && pragmas::are_mentioned(text));
            ignored.extend(old_mac::ignored_alignment(job, path, text));
            clues.look_at(job, || job.with_aliases(path.as_str()), bytes, bytes == text.as_bytes());
        }))
    };
    let mut inputs = None;
    match run.succeeded {
        true => inputs = discover(&mut clues),
        false => clues.look_at_failure(job, &run.diagnostics),
    }
    if clues.call_for_translation() && !translate::is_certain(job) {
        run = spellings.guide(translate::compile)?;
        if inputs.is_none() && run.succeeded {
            inputs = discover(&mut clues);
        } else if !run.succeeded {
            clues.look_at_failure(job, &run.diagnostics);
        }
    }
    let Run { succeeded, mut diagnostics, launcher_warning } = run;
    diagnostics.append(&mut ignored);
    clues.explain(job, &mut diagnostics);
    palm::explain(job, &source, &mut diagnostics);
    has_pragmas |= reads_pragmas && pragmas::take_warnings(&mut diagnostics);
    evc::explain(job, &mut diagnostics);
    if !succeeded {
        cxx::explain(&mut diagnostics);
        gc::explain(&mut diagnostics);
        old_mac::explain(&mut diagnostics, job);
        ibm::explain(job, &mut diagnostics);
        return Ok(Outcome::new(None, diagnostics));
    }

    let object = fs::read(job.object()).ok().filter(|bytes| !bytes.is_empty());
    let (Some(object), Some((read, mut probed))) = (object, inputs) else {
        let compiler = job.launcher.map_or(&job.compiler.path, |it| &it.path);
        diagnostics.push(
            Diagnostic::error(format!("{compiler} succeeded but wrote no object or no depfile"))
                .in_file(source)
                .help("check the unit's `flags`, and that `compiler` names gcc or clang"),
        );
        return Ok(Outcome::new(None, diagnostics));
    };
    probed.extend(spellings.probed.iter().filter(|it| !read.contains(it)).cloned());
    let object = match has_pragmas {
        true => spellings.guide(|job| pragmas::add_to(object, job, &mut diagnostics)),
        false => Ok(object),
    };
    let object = object.map_err(|error| diagnostics.push(error.in_file(source))).ok();
    let compiled = object.map(|object| Compiled { object, read, probed, launcher_warning });
    Ok(Outcome::new(compiled, diagnostics))
}

/// The places where a change could cure a compile that has just failed.
pub fn inputs_of_failure(job: &Job) -> Vec<Utf8PathBuf> {
    // A missing header leaves no depfile. With -MG, the preprocessor lists it and goes on.
    let preprocess = |_| job.preprocess(&["-M", "-MG", "-MT", "object"]).map(|it| it.stdout);
    let rule = match job.language.is_preprocessed() {
        true => fs::read(job.depfile()).or_else(preprocess).unwrap_or_default(),
        false => Vec::new(),
    };
    let (read, probed) = inputs::discover(job, &String::from_utf8_lossy(&rule), |_, _, _| {});
    read.into_iter().chain(probed).chain(Spellings::new(job).reachable()).collect()
}

impl Job<'_> {
    /// The command for an editor, without what only a build needs: launcher, plugin, aliases,
    /// depfile, and those of segue's flags that clangd would call unknown.
    pub fn command_line(&self, object: &Utf8Path) -> Vec<String> {
        let mut words = vec![self.compiler.path.to_string()];
        let flags = self.flags.iter().filter(|it| !flags::UNKNOWN_TO_CLANG.contains(&it.as_str()));
        words.extend(self.search_path().chain(flags.cloned()));
        if ibm::applies(self.form, self.language) {
            words.extend(ibm::flags_for_editors());
        }
        words.extend(["-c".into(), "-o".into(), operand(object)]);
        words.extend(self.input());
        words
    }

    /// Runs the preprocessor alone, with no launcher or plugin, for what it prints.
    fn preprocess(&self, options: &[&str]) -> io::Result<Output> {
        let mut command = compiler::command(&self.compiler.path);
        command.current_dir(self.folder).args(self.search_path()).args(self.flags);
        children::output(command.args(options).args(self.input()))
    }

    /// The arguments that name the source, its language and its prefix headers.
    fn input(&self) -> Vec<String> {
        let prefixes = self.prefixes.iter().filter(|_| self.language.is_c_or_cxx());
        let prefixes = prefixes.flat_map(|it| ["-include".to_owned(), operand(it)]);
        let language = self.language.to_force(self.source).map(|it| ["-x".into(), it.into()]);
        prefixes.chain(language.into_iter().flatten()).chain([operand(self.source)]).collect()
    }

    fn search_path(&self) -> impl Iterator<Item = String> {
        let kinds = [("-I", self.includes), ("-isystem", self.system_includes)];
        kinds.into_iter().flat_map(|(option, folders)| {
            folders.iter().flat_map(move |folder| [option.to_owned(), operand(folder)])
        })
    }

    fn object(&self) -> Utf8PathBuf {
        self.scratch.join("object.o")
    }

    fn depfile(&self) -> Utf8PathBuf {
        self.scratch.join("object.d")
    }

    fn depfile_flags(&self) -> [String; 5] {
        ["-MD", "-MT", "object", "-MF", self.depfile().as_str()].map(str::to_owned)
    }

    fn source_name(&self) -> String {
        self.with_aliases(self.source.as_str())
    }

    /// The reverse of [`Self::with_aliases`], for a file that a message names.
    fn path_named(&self, name: &str) -> Utf8PathBuf {
        let mut aliases = self.aliases.iter().filter(|it| !it.1.is_empty());
        let aliased = aliases.find_map(|(from, to)| Some(from.join(name.strip_prefix(to)?)));
        aliased.unwrap_or_else(|| name.into())
    }

    /// Nothing, unless it is a plain file: `#line` can name anything.
    fn read_named(&self, name: &str) -> Vec<u8> {
        let path = self.folder.join(self.path_named(name));
        path.is_file().then(|| fs::read(path).ok()).flatten().unwrap_or_default()
    }

    fn with_aliases(&self, text: &str) -> String {
        let aliases = self.aliases.iter().rev();
        aliases.fold(text.to_owned(), |text, (from, to)| text.replace(from.as_str(), to))
    }
}

/// A path that no compiler takes for an option, a response file or a path in its sysroot.
pub fn operand(path: &Utf8Path) -> String {
    match path.as_str() {
        "" => ".".to_owned(),
        path if path.starts_with(['-', '@', '=', '$']) => format!("./{path}"),
        path => path.to_owned(),
    }
}
