// Builds the package when npm installs it from source. For a global install from git, npm leaves out the
// development dependencies, so the compiler may have to be fetched first.

import { execSync } from 'node:child_process'
import { existsSync } from 'node:fs'

const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] })

if (!existsSync('node_modules/typescript')) run('npm ci --global=false --ignore-scripts --include=dev')
run('npm run --silent --global=false build')
