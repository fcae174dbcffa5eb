// Installs the peers in the benchmark's cache folder, through Maven and npm as the user has set them up.
// usage: node bench/setup.js [hadoop] [spark] [duckdb]
import { execFileSync } from 'node:child_process'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { cachePath } from './cache.js'

const DUCKDB_PACKAGE = '@duckdb/node-api@2.0.0-r.1'

const source = (path) => fileURLToPath(new URL(`peers/${path}`, import.meta.url))
const run = (command, ...args) => execFileSync(command, args, { stdio: 'inherit' })

function installJavaPeer(name, mainClass, home) {
  const jars = join(home, 'jars')
  const pom = source(`${name}/pom.xml`)
  run('mvn', '-B', '-q', '-f', pom, 'dependency:copy-dependencies', `-DoutputDirectory=${jars}`)
  const program = source(`${name}/${mainClass}.java`)
  run('javac', '-nowarn', '-proc:none', '-cp', join(jars, '*'), '-d', join(home, 'classes'), program)
}

function installDuckdb(home) {
  writeFileSync(join(home, 'package.json'), '{ "private": true }\n')
  run('npm', 'install', '--prefix', home, '--no-audit', '--no-fund', '--loglevel=error', DUCKDB_PACKAGE)
}

const NEEDS_JAVA = 'Maven and a JDK of version 17 or later'
const installers = {
  duckdb: { needs: 'npm', install: installDuckdb },
  hadoop: { needs: NEEDS_JAVA, install: (home) => installJavaPeer('hadoop', 'HadoopPeer', home) },
  spark: { needs: NEEDS_JAVA, install: (home) => installJavaPeer('spark', 'SparkPeer', home) },
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(installers)
if (!names.every((name) => Object.hasOwn(installers, name))) {
  console.error(`Name any of ${Object.keys(installers).join(', ')}, or none to install them all.`)
  process.exit(2)
}

for (const name of names) {
  const home = cachePath('peers', name)
  console.log(`Installing ${name} in ${home}`)
  rmSync(home, { recursive: true, force: true })
  mkdirSync(home, { recursive: true })
  try {
    installers[name].install(home)
  } catch (error) {
    rmSync(home, { recursive: true, force: true })
    console.error(`Could not install ${name}, which needs ${installers[name].needs}. ${error.message}`)
    process.exitCode = 1
  }
}
