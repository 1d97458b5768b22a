import js from "@eslint/js";

export default [js.configs.recommended, { languageOptions: { globals: { Buffer: false, console: false, process: false, TextDecoder: false, URL: false } } }];
