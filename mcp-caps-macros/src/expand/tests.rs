use std::{env, fs, path::Path};

use quote::ToTokens;
use syn::Item;

use crate::model::BlockKind;

/// The committed expansion lets a reviewer see what a change generates. `EXPANSION=overwrite`
/// rewrites it.
#[test]
fn the_notes_server_expands_as_committed() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/macros");
    let source = syn::parse_file(&fs::read_to_string(folder.join("notes.rs")).unwrap()).unwrap();
    let Some(Item::Impl(mut block)) =
        source.items.into_iter().find(|it| matches!(it, Item::Impl(_)))
    else {
        panic!("notes.rs has no impl block");
    };
    block.attrs.retain(|attribute| !attribute.path().is_ident("server"));
    let expanded = super::block(BlockKind::Server, Default::default(), block.into_token_stream());
    let expanded = prettyplease::unparse(&syn::parse2(expanded).unwrap());

    let committed = folder.join("notes.expanded.rs");
    if env::var("EXPANSION").is_ok_and(|it| it == "overwrite") {
        fs::write(&committed, &expanded).unwrap();
    }
    let committed = fs::read_to_string(committed).unwrap().replace("\r\n", "\n");
    assert!(committed == expanded, "the expansion has changed:\n{expanded}");
}
