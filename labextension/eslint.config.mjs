import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import tseslint from 'typescript-eslint';

export default tseslint.config(
  { ignores: ['lib/'] },
  js.configs.recommended,
  {
    // In the Python package, which .ci/lint checks from the repository's root.
    files: ['**/notebook/loader.js', '**/plugin_templates/*/browser.js'],
    languageOptions: { globals: { document: 'readonly', location: 'readonly', URL: 'readonly' } }
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked, reactHooks.configs['recommended-latest']],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }]
    }
  },
  {
    files: ['src/{api,views,widget}/**'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: '^@(jupyterlab|lumino)/(?!.*\\.svg$)|/lab/',
              message: 'This code also runs where JupyterLab is absent. Ask the Host instead.'
            }
          ]
        }
      ]
    }
  }
);
