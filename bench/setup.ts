// Installs the peers in the benchmark's cache folder, through Maven and npm as the user has set them up.
import { execFileSync } from 'node:child_process'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { npmScript, someOf } from './arguments.js'
import { cachePath, projectFile } from './paths.js'

const DUCKDB_PACKAGE = '@duckdb/node-api@2.0.0-r.1'

interface Installer {
  needs: string
  install(home: string): void
}

const run = (command: string, ...args: string[]) => execFileSync(command, args, { stdio: 'inherit' })

function javaInstaller(name: string, mainClass: string): Installer {
  const [pom, program] = ['pom.xml', `${mainClass}.java`].map((file) =>
    projectFile(`bench/peers/${name}/${file}`),
  )
  function install(home: string) {
    const jars = join(home, 'jars')
    run('mvn', '-B', '-q', '-f', pom, 'dependency:copy-dependencies', `-DoutputDirectory=${jars}`)
    run('javac', '-nowarn', '-proc:none', '-cp', join(jars, '*'), '-d', join(home, 'classes'), program)
  }
  return { needs: 'Maven and a JDK of version 17 or later', install }
}

function installDuckdb(home: string): void {
  writeFileSync(join(home, 'package.json'), '{ "private": true }\n')
  run('npm', 'install', '--prefix', home, '--no-audit', '--no-fund', '--loglevel=error', DUCKDB_PACKAGE)
}

const INSTALLERS: Record<string, Installer> = {
  duckdb: { needs: 'npm', install: installDuckdb },
  hadoop: javaInstaller('hadoop', 'HadoopPeer'),
  spark: javaInstaller('spark', 'SparkPeer'),
}

const { args } = npmScript('bench:setup', 'Installs the named peers, or all of them.')
  .addArgument(someOf('peers', Object.keys(INSTALLERS)))
  .parse()

for (const name of args.length > 0 ? args : Object.keys(INSTALLERS)) {
  const { needs, install } = INSTALLERS[name]
  const home = cachePath('peers', name)
  console.log(`Installing ${name} in ${home}`)
  rmSync(home, { recursive: true, force: true })
  mkdirSync(home, { recursive: true })
  try {
    install(home)
  } catch (error) {
    rmSync(home, { recursive: true, force: true })
    console.error(
      `Could not install ${name}, which needs ${needs}. ${error instanceof Error ? error.message : error}`,
    )
    process.exitCode = 1
  }
}
