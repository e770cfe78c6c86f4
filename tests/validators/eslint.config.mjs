// For the web page. scripts/lint runs it from the top of the checkout.
import js from "@eslint/js";
import globals from "globals";

const asText = "Build nodes with el(), so that markup in a name stays text.";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: asText })),
      ],
    },
  },
];
