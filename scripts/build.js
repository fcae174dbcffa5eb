// `npm run build` builds the package in dist/. With the argument `bench`, it also compiles bench/ to dist-bench/.

import { spawnSync } from 'node:child_process'
import { cpSync } from 'node:fs'
import { CACHE, make } from './make.js'

/** The hidden lockfile has the versions of the compilers that are really installed. */
const TOOLS = ['scripts', 'package.json', 'package-lock.json', 'node_modules/.package-lock.json']
/** The slowest part to build and the least often changed, so it is kept when dist/ is rebuilt. */
const KERNEL = `${CACHE}/kernel.wasm`

function run(command) {
  const { status } = spawnSync(command, { shell: true, stdio: 'inherit' })
  if (status !== 0) process.exit(status ?? 1)
}

make(KERNEL, [...TOOLS, 'kernel', 'lib/kernel/constants.ts'], () =>
  run(`node scripts/build-kernel.js ${KERNEL}`),
)

make('dist', [...TOOLS, 'tsconfig.json', 'lib', 'codecs', KERNEL], () => {
  cpSync(KERNEL, 'dist/lib/kernel/kernel.wasm')
  run('tsc && node scripts/bundle-aws-sdk.js && node scripts/one-module.js && node scripts/link.js')
})

if (process.argv[2] === 'bench') {
  make('dist-bench', [...TOOLS, 'tsconfig.json', 'bench', 'dist'], () => run('tsc -p bench'))
}
