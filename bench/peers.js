// The tools that Riffle is measured against, as entrants (see entrants.js). Their programs are in peers/.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { totalmem } from 'node:os'
import { delimiter, join } from 'node:path'
import { cachePath } from './cache.js'
import { benchFile } from './entrants.js'

const MIB = 1024 * 1024
const RUN_SETUP = 'run `npm run bench:setup`'
const REFERENCE_PROGRAMS = ['wordcount', 'logs', 'sessions', 'sort']
const ALL_PROGRAMS = [...REFERENCE_PROGRAMS, 'activity']

/** The packages that Spark's own launcher opens to it. */
const SPARK_OPENS = ['lang', 'lang.invoke', 'io', 'net', 'nio', 'util', 'util.concurrent']
  .map((name) => `java.${name}`)
  .concat('sun.nio.ch', 'sun.security.action')
  .map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`)

const peerArgs = ({ program, input, output, scratch, workers, memoryBytes }) => [
  program,
  input,
  output,
  scratch,
  workers,
  memoryBytes,
]

/** What `pattern` captures in a command's description of itself, or undefined if there is no such command. */
function versionOf([command, ...args], pattern) {
  const { stdout, stderr } = spawnSync(command, args, { encoding: 'utf8' })
  return `${stdout}${stderr}`.match(pattern)?.[1]
}

function javaPeer(name, mainClass, jarPattern, jvmOptions = []) {
  const home = cachePath('peers', name)
  const classPath = [join(home, 'jars', '*'), join(home, 'classes')].join(delimiter)
  return {
    programs: REFERENCE_PROGRAMS,
    isSlow: true,
    // Each reducer has its own share of the keys, and only a sort needs those shares to be ranges.
    sorts: (program) => program === 'sort',
    remedy: RUN_SETUP,
    findVersion() {
      const java = versionOf(['java', '-version'], /version "(.+?)"/)
      if (!java || !existsSync(join(home, 'classes', `${mainClass}.class`))) return undefined
      return `${readdirSync(join(home, 'jars')).join().match(jarPattern)[1]} on Java ${java}`
    },
    command(trial) {
      const heap = `-Xmx${Math.ceil((2 * trial.memoryBytes) / MIB)}m`
      return ['java', heap, ...jvmOptions, '-cp', classPath, mainClass, ...peerArgs(trial)]
    },
  }
}

const definitions = {
  duckdb: {
    label: 'DuckDB',
    programs: ALL_PROGRAMS,
    remedy: RUN_SETUP,
    findVersion() {
      const manifest = cachePath('peers', 'duckdb', 'node_modules', '@duckdb', 'node-api', 'package.json')
      return existsSync(manifest) ? JSON.parse(readFileSync(manifest, 'utf8')).version : undefined
    },
    command: (trial) => [process.execPath, benchFile('peers/duckdb.js'), ...peerArgs(trial)],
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
    command: (trial) => ['bash', benchFile('peers/shell.sh'), ...peerArgs(trial)],
  },
  hadoop: { label: 'Hadoop', ...javaPeer('hadoop', 'HadoopPeer', /hadoop-client-api-([\d.]+)\.jar/) },
  spark: {
    label: 'Spark',
    ...javaPeer('spark', 'SparkPeer', /spark-core_[\d.]+-([\d.]+)\.jar/, SPARK_OPENS),
  },
  node: {
    label: 'Plain Node',
    programs: ALL_PROGRAMS,
    isSlow: true,
    findVersion: () => process.versions.node,
    command(trial) {
      const heap = `--max-old-space-size=${Math.floor(totalmem() / 2 / MIB)}`
      return [process.execPath, heap, benchFile('peers/node.js'), ...peerArgs(trial)]
    },
  },
  miller: {
    label: 'Miller',
    programs: ['logs'],
    isSlow: true,
    remedy: 'install Miller 6',
    findVersion: () => versionOf(['mlr', '--version'], /mlr (\d\S+)/),
    command: (trial) => [
      'bash',
      benchFile('peers/shell.sh'),
      ...peerArgs({ ...trial, program: 'miller_logs' }),
    ],
  },
}

/** The names that --peers takes. */
export const peerIds = Object.keys(definitions)

/** Every peer by id, with its `version` if it is installed and `missing` if it is not. */
export function findPeers() {
  const peers = Object.entries(definitions).map(([id, { findVersion, remedy, ...peer }]) => {
    const version = findVersion()
    return [id, { id, ...peer, isPeer: true, version, missing: version ? undefined : remedy }]
  })
  return Object.fromEntries(peers)
}
