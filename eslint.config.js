import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/"] },
  js.configs.recommended,
  { files: ["batch-core/**"], languageOptions: { globals: globals.browser, sourceType: "script" } },
];
