import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["build*/", "**/dist/", "examples/arena/game.d.ts", "tests/web/typed_use.ts"] },
  js.configs.recommended,
  { files: ["tests/**", "protocol/**"], languageOptions: { globals: globals.node } },
  { files: ["**/public/**", "tests/web/**"], languageOptions: { globals: globals.browser } },
  ...typescript.configs.strictTypeChecked.map((config) => ({ ...config, files: ["**/*.ts"] })),
  {
    files: ["**/*.ts"],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
];
