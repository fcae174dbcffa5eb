// The tools that Riffle is measured against, as entrants. Their programs are in peers/.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { totalmem } from 'node:os'
import { delimiter, join } from 'node:path'
import type { Entrant, RunSetup } from './entrants.js'
import type { Argv } from './measure.js'
import { cachePath, compiledFile, projectFile } from './paths.js'
import type { ProgramName } from './workloads.js'

export interface Peer extends Entrant {
  /** Those that it has a version of. */
  programs: ProgramName[]
  /** Absent if it is not installed. */
  version?: string
}

interface PeerDefinition extends Omit<Peer, 'id' | 'version'> {
  /** What to do to install it. */
  remedy?: string
  findVersion(): string | undefined
}

const MIB = 1024 * 1024
const SHELL_PEER = ['bash', projectFile('bench/peers/shell.sh')]
const RUN_SETUP = 'run `npm run bench:setup`'
const REFERENCE_PROGRAMS: ProgramName[] = ['wordcount', 'logs', 'sessions', 'sort']
const ALL_PROGRAMS: ProgramName[] = [...REFERENCE_PROGRAMS, 'activity']

/** The packages that Spark's own launcher opens to it. */
const SPARK_OPENS = ['lang', 'lang.invoke', 'io', 'net', 'nio', 'util', 'util.concurrent']
  .map((name) => `java.${name}`)
  .concat('sun.nio.ch', 'sun.security.action')
  .map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`)

/** The arguments that every program in peers/ takes. */
function peerArgs(run: RunSetup, program: string = run.program ?? ''): Argv {
  return [program, run.input, run.output, run.scratch, run.workers, run.memoryBytes]
}

/** DuckDB's command for the run's program, or else for some SQL. */
export function duckdbCommand(run: RunSetup, sql?: string): Argv {
  return [process.execPath, compiledFile('peers/duckdb.js'), ...peerArgs(run, sql)]
}

/** What `pattern` captures in a command's description of itself, or undefined if there is no such command. */
function versionOf([command, ...args]: string[], pattern: RegExp): string | undefined {
  const { stdout, stderr } = spawnSync(command, args, { encoding: 'utf8' })
  return `${stdout}${stderr}`.match(pattern)?.[1]
}

function javaPeer(label: string, jarPattern: RegExp, jvmOptions: string[] = []): PeerDefinition {
  const home = cachePath('peers', label.toLowerCase())
  const mainClass = `${label}Peer`
  const classPath = [join(home, 'jars', '*'), join(home, 'classes')].join(delimiter)
  return {
    label,
    programs: REFERENCE_PROGRAMS,
    isSlow: true,
    // Each reducer has its own share of the keys, and only a sort needs those shares to be ranges.
    sorts: (program) => program === 'sort',
    remedy: RUN_SETUP,
    findVersion() {
      const java = versionOf(['java', '-version'], /version "(.+?)"/)
      if (!java || !existsSync(join(home, 'classes', `${mainClass}.class`))) return undefined
      return `${readdirSync(join(home, 'jars')).join().match(jarPattern)?.[1]} on Java ${java}`
    },
    command(run) {
      const heap = `-Xmx${Math.ceil((2 * run.memoryBytes) / MIB)}m`
      return ['java', heap, ...jvmOptions, '-cp', classPath, mainClass, ...peerArgs(run)]
    },
  }
}

const DEFINITIONS = {
  duckdb: {
    label: 'DuckDB',
    programs: ALL_PROGRAMS,
    remedy: RUN_SETUP,
    findVersion() {
      const manifest = cachePath('peers', 'duckdb', 'node_modules', '@duckdb', 'node-api', 'package.json')
      return existsSync(manifest) ? JSON.parse(readFileSync(manifest, 'utf8')).version : undefined
    },
    command: duckdbCommand,
  },
  gnu: {
    label: 'GNU tools',
    programs: REFERENCE_PROGRAMS,
    isSlow: true,
    remedy: 'install GNU sort, mawk and pigz',
    findVersion() {
      const sort = versionOf(['sort', '--version'], /GNU coreutils\) (\S+)/)
      const mawk = versionOf(['mawk', '-W', 'version'], /mawk (\d\S+)/)
      const pigz = versionOf(['pigz', '--version'], /pigz (\d\S+)/)
      return sort && mawk && pigz && `sort ${sort}, mawk ${mawk}, pigz ${pigz}`
    },
    command: (run) => [...SHELL_PEER, ...peerArgs(run)],
  },
  hadoop: javaPeer('Hadoop', /hadoop-client-api-([\d.]+)\.jar/),
  spark: javaPeer('Spark', /spark-core_[\d.]+-([\d.]+)\.jar/, SPARK_OPENS),
  node: {
    label: 'Plain Node',
    programs: ALL_PROGRAMS,
    isSlow: true,
    findVersion: () => process.versions.node,
    command(run) {
      const heap = `--max-old-space-size=${Math.floor(totalmem() / 2 / MIB)}`
      return [process.execPath, heap, compiledFile('peers/node.js'), ...peerArgs(run)]
    },
  },
  miller: {
    label: 'Miller',
    programs: ['logs'],
    isSlow: true,
    remedy: 'install Miller 6',
    findVersion: () => versionOf(['mlr', '--version'], /mlr (\d\S+)/),
    command: (run) => [...SHELL_PEER, ...peerArgs(run, 'miller_logs')],
  },
} satisfies Record<string, PeerDefinition>

export type PeerId = keyof typeof DEFINITIONS
export type Peers = Record<PeerId, Peer>

/** The names that --peers takes. */
export const PEER_IDS = Object.keys(DEFINITIONS)

function findPeer(id: PeerId): Peer {
  const { findVersion, remedy, ...peer }: PeerDefinition = DEFINITIONS[id]
  const version = findVersion()
  return { ...peer, id, isPeer: true, version, missing: version ? undefined : remedy }
}

/** Every peer, with its `version` if it is installed and `missing` if it is not. */
export function findPeers(): Peers {
  return {
    duckdb: findPeer('duckdb'),
    gnu: findPeer('gnu'),
    hadoop: findPeer('hadoop'),
    spark: findPeer('spark'),
    node: findPeer('node'),
    miller: findPeer('miller'),
  }
}
