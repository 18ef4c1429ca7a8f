//! Which `cfg` predicates hold.
//!
//! An attribute macro is not told, but a derive macro's input has lost whatever is switched off.
//! So a block that holds predicates is sent round once more, on an enum with a variant for each.

use std::collections::BTreeMap;

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::{Data, DeriveInput};

use crate::syntax::split_commas;

/// Each predicate by its text, and whether it holds.
#[derive(Default)]
pub struct Cfgs(BTreeMap<String, (TokenStream, bool)>);

impl Cfgs {
    /// Notes the predicate of each `cfg(..)` and `cfg_attr(..)` in `tokens`, at any depth.
    pub fn gather(&mut self, tokens: TokenStream) {
        let mut follows_cfg = false;
        for token in tokens {
            if let TokenTree::Group(group) = &token {
                if follows_cfg && let Some(first) = split_commas(group.stream()).into_iter().next()
                {
                    self.0.entry(first.to_string()).or_insert((first, false));
                }
                self.gather(group.stream());
            }
            follows_cfg = matches!(&token, TokenTree::Ident(it) if it == "cfg" || it == "cfg_attr");
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the predicate that `arguments` starts with holds.
    pub fn holds(&self, arguments: &TokenStream) -> bool {
        let predicate = split_commas(arguments.clone()).into_iter().next().unwrap_or_default();
        self.0.get(&predicate.to_string()).is_some_and(|&(_, holds)| holds)
    }

    /// The enum whose remaining variants [`Self::learn`] reads.
    pub fn probe(&self) -> TokenStream {
        let variants = self.0.values().enumerate().map(|(place, (predicate, _))| {
            let variant = format_ident!("_{place}");
            quote!(#[cfg(#predicate)] #variant)
        });
        quote!(enum _Predicates { #(#variants),* })
    }

    pub fn learn(&mut self, probe: &DeriveInput) {
        let Data::Enum(probe) = &probe.data else { return };
        for (place, (_, holds)) in self.0.values_mut().enumerate() {
            let variant = format_ident!("_{place}");
            *holds = probe.variants.iter().any(|it| it.ident == variant);
        }
    }
}
