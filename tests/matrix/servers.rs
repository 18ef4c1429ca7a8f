//! One server and one test for each combination.

/// A server whose handlers use every handle that they take. Combinations that no server can have,
/// such as an app without a resource, are left out.
macro_rules! server {
    ($tools:tt $tools_change:tt $prompts:tt $prompts_change:tt $resources:tt $resources_change:tt
     $subscribe:tt $logging:tt $completions:tt $experimental:tt $extension:tt $tasks:tt $ui:tt) => {
        #[cfg(all(
            any($tools, $prompts, $resources, $experimental, $extension),
            any(not($completions), $prompts, $resources),
            any(not($tasks), $tools),
            any(not($ui), all($tools, $resources)),
        ))]
        #[test]
        fn is_honest() {
            use mcp_caps::prelude::*;

            struct Generated;

            #[server]
            impl Generated {
                /// A tool.
                #[cfg($tools)]
                #[tool]
                fn tool(#[cfg($tools_change)] list: ToolList, #[cfg($logging)] log: Log) {
                    #[cfg($tools_change)]
                    list.hide("tool").and(list.show("tool")).unwrap();
                    #[cfg($logging)]
                    log.error("tool");
                }

                /// A prompt.
                #[cfg($prompts)]
                #[prompt]
                fn prompt(
                    #[cfg($completions)]
                    #[complete(["word"])]
                    _word: Option<String>,
                    #[cfg($prompts_change)] list: PromptList,
                    #[cfg($logging)] log: Log,
                ) -> &'static str {
                    #[cfg($prompts_change)]
                    list.hide("prompt").and(list.show("prompt")).unwrap();
                    #[cfg($logging)]
                    log.error("prompt");
                    "prompt"
                }

                #[cfg($resources)]
                #[resource("x://resource")]
                fn resource(
                    #[cfg($resources_change)] list: ResourceList,
                    #[cfg($subscribe)] updates: ResourceUpdates,
                    #[cfg($logging)] log: Log,
                ) -> &'static str {
                    #[cfg($resources_change)]
                    list.changed();
                    #[cfg($subscribe)]
                    updates.notify("x://resource");
                    #[cfg($logging)]
                    log.error("resource");
                    "resource"
                }

                #[cfg(all($completions, not($prompts)))]
                #[resource("x://template/{_word}")]
                fn template(#[complete(["word"])] _word: String) -> &'static str {
                    "template"
                }

                #[cfg($experimental)]
                #[method("acme/trial", experimental = "trial")]
                fn trial(#[cfg($logging)] log: Log) {
                    #[cfg($logging)]
                    log.error("trial");
                }

                #[cfg($extension)]
                #[method("acme/extra", extension = "com.acme/extra")]
                fn extra(#[cfg($logging)] log: Log) {
                    #[cfg($logging)]
                    log.error("extra");
                }

                /// A tool that runs as a task.
                #[cfg($tasks)]
                #[tool(task)]
                fn task() {}

                /// A tool with an app.
                #[cfg($ui)]
                #[tool(ui = app)]
                fn shown() {}

                #[cfg($ui)]
                #[resource("ui://app")]
                fn app() -> &'static str {
                    "<!doctype html>"
                }
            }

            let written = crate::Features {
                tools: $tools,
                tools_change: $tools_change,
                prompts: $prompts,
                prompts_change: $prompts_change,
                resources: $resources,
                resources_change: $resources_change,
                subscribe: $subscribe,
                logging: $logging,
                completions: $completions,
                experimental: $experimental,
                extension: $extension,
                tasks: $tasks,
                ui: $ui,
            };
            crate::check(mcp_caps::Builder::new(Generated), Generated::CAPABILITIES_JSON, written);
        }
    };
}

/// Nests a module for each choice on each axis, and gives `server!` the flags chosen on the way.
macro_rules! cross {
    ([$($chosen:tt)*]) => { server!($($chosen)*); };
    ($chosen:tt { $($axis:tt)* } $($later:tt)*) => { cross!(@axis $chosen [$($later)*] $($axis)*); };
    (@axis $chosen:tt $later:tt $($name:ident $flags:tt),* $(,)?) => {
        $(mod $name { cross!(@choose $chosen $flags $later); })*
    };
    (@choose [$($chosen:tt)*] [$($flag:tt)*] [$($later:tt)*]) => {
        cross!([$($chosen)* $($flag)*] $($later)*);
    };
}

mod standard {
    cross!([]
        { no_tools [false false], tools [true false], tools_changing [true true] }
        { no_prompts [false false], prompts [true false], prompts_changing [true true] }
        {
            no_resources [false false false],
            resources [true false false],
            resources_changing [true true false],
            subscribe [true false true],
            resources_changing_subscribe [true true true],
        }
        { no_logging [false], logging [true] }
        { no_completions [false false false false false], completions [true false false false false] }
    );
}

mod extended {
    cross!([]
        {
            alone [false false false false false false false false false],
            with_logging [false false false false false false false true false],
            with_tools [true false false false false false false false false],
            with_tools_and_resources [true false false false true false false false false],
            with_everything [true true true true true true true true true],
        }
        { no_experimental [false], experimental [true] }
        { no_extension [false], extension [true] }
        { no_tasks [false], tasks [true] }
        { no_ui [false], ui [true] }
    );
}
