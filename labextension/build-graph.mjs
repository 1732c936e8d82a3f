// The graph libraries, for a widget outside JupyterLab. See src/widget/graphLoader.ts.
import { build } from 'esbuild';

await build({
  entryPoints: ['src/widget/graphLibrary.ts'],
  outfile: '../timon_lab/static/graph.js',
  bundle: true,
  minify: true,
  format: 'cjs',
  target: 'es2022',
  external: ['react', 'react-dom'],
  banner: { js: 'export default require => { const module = {};' },
  footer: { js: 'return module.exports; };' },
  logLevel: 'warning'
});
