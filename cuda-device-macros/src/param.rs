//! `#[derive(Param)]`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Data, DeriveInput, Error, Fields, Ident, Result, Type, Variant, parse_quote};

use crate::library::Library;
use crate::syntax::{Fragments, is_named};

pub(crate) fn expand(library: &Library, mut item: DeriveInput) -> Result<TokenStream> {
    Fragments.visit_derive_input_mut(&mut item);
    let (private, permit) = (library.private(), library.permit);
    let core = quote!(#private::core);
    let (fingerprint, arms) = match &item.data {
        Data::Struct(data) => {
            let offsets = data.fields.members();
            let offsets = offsets.map(|member| quote!(#core::mem::offset_of!(Self, #member) as _));
            let parts = fields(library, &data.fields);
            let arm = arm(library, quote!(Self), &data.fields);
            (node(library, "of_fields", "struct", offsets, parts), arm)
        }
        Data::Enum(data) => {
            let repr = repr(&item.attrs);
            let is_plain = (data.variants.iter()).all(|it| matches!(it.fields, Fields::Unit));
            let parts = (data.variants.iter()).map(|it| variant(library, it, &repr, is_plain));
            let arms = data.variants.iter().map(|variant| {
                let name = &variant.ident;
                arm(library, quote!(Self::#name), &variant.fields)
            });
            // The offsets of an enum's fields cannot be asked for. They follow from its `repr`.
            let word = format!("enum {}", repr.join(" "));
            (node(library, "new", &word, [], parts), arms.collect())
        }
        Data::Union(data) => {
            let message = "`Param` cannot be derived for a union; use a struct or an enum";
            return Err(Error::new(data.union_token.span, message));
        }
    };
    for parameter in item.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#library::Param));
    }
    let name = &item.ident;
    let (generics, arguments, bounds) = item.generics.split_for_impl();
    // SAFETY: to name a field's fingerprint demands that its type is `Param` or `Pod`. The `match`
    // demands that the type has just these fields, in case a later attribute has changed it.
    Ok(quote! {
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        #permit impl #generics #library::Param for #name #arguments #bounds {
            const FINGERPRINT: #private::Fingerprint = {
                let _ = |__value: Self| match __value { #arms };
                #fingerprint
            };
        }
    })
}

fn node(
    library: &Library,
    constructor: &str,
    word: &str,
    numbers: impl IntoIterator<Item = TokenStream>,
    parts: impl IntoIterator<Item = TokenStream>,
) -> TokenStream {
    let (numbers, parts) = (numbers.into_iter(), parts.into_iter());
    let constructor = Ident::new(constructor, Span::call_site());
    quote!(#library::__private::Fingerprint::#constructor(#word, &[#(#numbers),*], const { &[#(#parts),*] }))
}

/// A `cfg` can make two fields of one type change places, so the names count.
fn fields(library: &Library, fields: &Fields) -> impl Iterator<Item = TokenStream> {
    fields.iter().map(|field| {
        let name = field.ident.as_ref().map(|name| name.unraw().to_string());
        if matches!(field.ty, Type::Reference(_)) {
            let message = "a parameter holds no reference; upload the data to a `Buffer` and take it as `&[T]`";
            let error = Error::new_spanned(&field.ty, message).into_compile_error();
            return quote!({ #error });
        }
        let route = library.route(&field.ty);
        let part = quote_spanned!(field.ty.span()=> (#route).field());
        node(library, "of_fields", &name.unwrap_or_default(), [quote!(0)], [part])
    })
}

fn variant(library: &Library, variant: &Variant, repr: &[String], is_plain: bool) -> TokenStream {
    let (name, core) = (&variant.ident, quote!(#library::__private::core));
    let integer = repr.iter().find(|word| word.starts_with(['i', 'u']));
    let integer = Ident::new(integer.map_or("isize", |it| it), Span::call_site());
    let number = match &variant.discriminant {
        _ if is_plain => Some(quote!(Self::#name)),
        Some((_, value)) => {
            Some(quote!(#core::convert::identity::<#core::primitive::#integer>(#value)))
        }
        None => None,
    };
    let halves = number.iter().flat_map(|number| {
        [0, 64].map(|shift| quote!(((#number as #core::primitive::u128) >> #shift) as _))
    });
    let parts = fields(library, &variant.fields);
    node(library, "new", &name.unraw().to_string(), halves, parts)
}

/// An arm that compiles only if `path` has these fields, of these very types.
fn arm(library: &Library, path: TokenStream, fields: &Fields) -> TokenStream {
    let private = library.private();
    let (members, types) = (fields.members(), fields.iter().map(|field| &field.ty));
    let names: Vec<_> = (0..fields.len())
        .map(|at| format_ident!("__field_{at}"))
        .collect();
    quote! {
        #path { #(#members: #names),* } => {
            #(let _: #private::core::marker::PhantomData<#types> = #private::route::type_of(&raw const #names);)*
        }
    }
}

/// The words of an enum's `repr` attributes.
fn repr(attrs: &[Attribute]) -> Vec<String> {
    let reprs = attrs.iter().filter(|attr| is_named(attr, "repr"));
    let lists = reprs.filter_map(|attr| attr.meta.require_list().ok());
    let words = lists.flat_map(|list| list.tokens.clone());
    let word = |token: proc_macro2::TokenTree| syn::parse2::<Ident>(token.into_token_stream()).ok();
    let words = words.filter_map(word);
    words.map(|word| word.unraw().to_string()).collect()
}
