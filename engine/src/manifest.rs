//! `out/manifest.json`: what each target's outputs were made from. It is a public format.

use std::collections::BTreeMap;
use std::fs::{self, File};

use camino::Utf8Path;
use rustc_hash::{FxHashMap, FxHashSet};
use segue_model::Diagnostic;
use segue_schema::Recipe;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::action::{Account, Item};
use crate::files::digest_file;
use crate::session::OUTPUT_FOLDER;
use crate::snapshot::questions;
use crate::store::{Digest, write_output};

const FILE: &str = "manifest.json";

/// Changes when a field goes or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest<T> {
    version: u32,
    algorithm: String,
    targets: BTreeMap<String, T>,
}

/// An entry that is kept stays text, since to parse all its inputs would slow each build.
#[derive(Serialize)]
#[serde(untagged)]
enum Listing<'a> {
    New(Entry<'a>),
    Kept(Box<RawValue>),
}

/// The part of an [`Entry`] that is read back.
#[derive(Deserialize)]
struct Outputs {
    outputs: BTreeMap<String, String>,
}

#[derive(Serialize)]
struct Entry<'a> {
    platform: String,
    tools: Vec<Tool>,
    inputs: Files<'a>,
    outputs: Files<'a>,
}

/// A map from names to digests, in order of name.
struct Files<'a>(Vec<(&'a str, &'a Digest)>);

impl<'a> Files<'a> {
    fn among(items: impl Iterator<Item = &'a Item>) -> Self {
        let distinct: FxHashMap<_, _> =
            items.filter(|it| it.is_file).map(|it| (it.name.as_str(), &it.digest)).collect();
        let mut all = Vec::from_iter(distinct);
        all.sort_unstable_by_key(|it| it.0);
        Self(all)
    }
}

impl Serialize for Files<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|it| (it.0, String::from(it.1.to_hex().as_str()))))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Tool {
    name: String,
    version: Option<String>,
    digest: String,
}

/// Describes the targets that were delivered. Any other target of the recipe keeps its entry for
/// as long as its outputs are the ones described.
pub fn write(project: &Utf8Path, recipe: &Recipe, accounts: &[Account]) -> Result<(), Diagnostic> {
    let folder = project.join(OUTPUT_FOLDER);
    // With no such folder, nothing has been delivered.
    let Ok(lock) = File::open(&folder) else { return Ok(()) };
    // Builds of different targets must not lose each other's entries. Not every mount can lock.
    let _ = lock.lock();

    let path = folder.join(FILE);
    let mut earlier = None;
    let mut targets = BTreeMap::new();
    for target in &recipe.targets {
        let account = accounts.iter().find(|it| it.target == target.name);
        let entry = match account.filter(|it| !it.delivered.is_empty()) {
            Some(account) => Some(Listing::New(Entry::of(target.platform.name(), account))),
            None => {
                let earlier = earlier.get_or_insert_with(|| read(&path).unwrap_or_default());
                let is_true = |it: Outputs| it.are_in(project);
                let entry: Option<Box<RawValue>> = earlier.remove(&target.name);
                entry
                    .filter(|it| serde_json::from_str(it.get()).is_ok_and(is_true))
                    .map(Listing::Kept)
            }
        };
        targets.extend(entry.map(|it| (target.name.clone(), it)));
    }
    let manifest = Manifest { version: VERSION, algorithm: "blake3".to_owned(), targets };
    let text = serde_json::to_string_pretty(&manifest).expect("plain data can be serialized");
    write_output(project, &format!("{OUTPUT_FOLDER}/{FILE}"), (text + "\n").as_bytes())
}

/// Whether the file is as the target's last build left it.
pub fn has_output(project: &Utf8Path, target: &str, name: &str) -> bool {
    let targets = read::<Outputs>(&project.join(OUTPUT_FOLDER).join(FILE)).unwrap_or_default();
    let listed = targets.get(target).and_then(|it| it.outputs.get(name));
    listed.is_some_and(|it| {
        digest_file(&project.join(name)).is_some_and(|now| now.to_string() == *it)
    })
}

fn read<T: DeserializeOwned>(path: &Utf8Path) -> Option<BTreeMap<String, T>> {
    let manifest: Manifest<T> = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    (manifest.version == VERSION).then_some(manifest.targets)
}

impl<'a> Entry<'a> {
    fn of(platform: &str, account: &'a Account) -> Self {
        let tools: FxHashSet<_> = account.actions.iter().map(|it| &it.method.tool).collect();
        let mut tools: Vec<_> = (tools.into_iter().cloned())
            .map(|it| Tool { name: it.name, version: it.version, digest: it.digest.to_string() })
            .collect();
        tools.sort();
        let inputs = account.actions.iter().flat_map(|it| &it.inputs).chain(&account.plans);
        let generated = account.actions.iter().flat_map(|it| &it.outputs);
        Self {
            platform: platform.to_owned(),
            tools,
            inputs: Files::among(inputs),
            outputs: Files::among(generated.chain(&account.delivered)),
        }
    }
}

impl Outputs {
    fn are_in(&self, project: &Utf8Path) -> bool {
        let mut outputs =
            self.outputs.iter().filter(|it| Utf8Path::new(it.0).starts_with(OUTPUT_FOLDER));
        outputs.all(|(name, digest)| {
            let path = project.join(name);
            let now = digest_file(&path);
            questions::output(&path, || now);
            now.is_some_and(|it| it.to_string() == *digest)
        })
    }
}
