// Makes the library as one module, which package.json offers to bundlers. They cannot follow the linked scripts, and
// would leave behind every file that is read at run time. So this has the WebAssembly inside it, and every package
// that is only JavaScript. It imports nothing but Node's own modules, and works when turned into CommonJS.

import { readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { build } from 'rolldown'
import { ONE_MODULE } from '../dist/lib/base/engine-files.js'
import { licencesOf } from './licences.js'

/** esbuild runs a program of its own. Add-ons are loaded by a computed name, so they stay outside too. */
const LAZY_REQUIRE = /createRequire\(import\.meta\.url\)\((?!'esbuild')('[^']+')\)/g
/** Programs often have a banner that imports this name, and esbuild would let a second import clash with it. */
const CREATE_REQUIRE = /(?<![.\w])createRequire(?=\()/g
const NODE_CREATE_REQUIRE = "process.getBuiltinModule('node:module').createRequire"

// Within `try`, esbuild does not warn that CommonJS has no `import.meta`.
const INTRO = `const $url = (() => {
  try { if (import.meta.url) return import.meta.url } catch {}
  return process.getBuiltinModule('node:url').pathToFileURL(typeof __filename === 'string' ? __filename : process.execPath).href
})();
const require = ${NODE_CREATE_REQUIRE}($url);`

/** Each module that reads WebAssembly: the call that does it, and the file, as seen from the module. */
const READS = {
  'dist/lib/kernel/instance.js': ["readFileSync(engineFile('lib/kernel/kernel.wasm'))", 'kernel.wasm'],
  'node_modules/@bokuweb/zstd-wasm/dist/common/index.node.js': [
    "readFile(resolve(__dirname, './zstd.wasm'))",
    'zstd.wasm',
  ],
}

function withWebAssembly(code, path) {
  const [, [call, file] = []] = Object.entries(READS).find(([module]) => resolve(module) === path) ?? []
  if (!call) return code
  if (!code.includes(call)) throw new Error(`${path} no longer has ${call}.`)
  return code.replace(call, `Buffer.from('${readFileSync(join(dirname(path), file), 'base64')}', 'base64')`)
}

/** Node warns of `new Buffer(size)` once the code is outside node_modules. */
function withoutWarnings(code, path) {
  return path.includes('seek-bzip') ? code.replaceAll('new Buffer(', 'Buffer.alloc(') : code
}

await build({
  input: 'dist/lib/index.js',
  platform: 'node',
  external: ['msgpackr-extract'], // an add-on, which msgpackr does without
  transform: { define: { 'import.meta.url': '$url', __filename: 'require("node:url").fileURLToPath($url)' } },
  plugins: [
    {
      name: 'self-contained',
      transform: (code, path) =>
        withWebAssembly(withoutWarnings(code, path), path)
          .replace(LAZY_REQUIRE, 'require($1)')
          .replace(CREATE_REQUIRE, NODE_CREATE_REQUIRE),
      renderChunk: (code, { moduleIds }) => [INTRO, code, ...licencesOf(moduleIds)].join('\n'),
    },
  ],
  output: { file: join('dist', ONE_MODULE), codeSplitting: false, polyfillRequire: false },
})
