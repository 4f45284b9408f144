import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["check.js", "launch.js"], languageOptions: { globals: globals.node } },
  { files: ["use.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["in-page.js", "report.js"], languageOptions: { globals: globals.browser } },
];
