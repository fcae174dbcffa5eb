// Starts and stops a one-node Apache Hadoop cluster. A cluster is a folder, its HADOOP_HOME, which
// holds its launchers, configuration, data and logs.

import { execFile, spawn } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { mkdir, open, readdir, rm, writeFile } from 'node:fs/promises'
import { createServer } from 'node:net'
import { delimiter, dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { environmentOf, javaOptions, writeHome } from './home.js'
import { archiveClasses, install } from './install.js'
import { clusterSettings, localSettings, PORT_COUNT } from './settings.js'

/** Set to the cluster's folder in its daemons and containers, and in nothing else. */
const MEMBER = 'RIFFLE_CLUSTER_MEMBER'
/** The file that marks a folder as ours to remove. */
const MARK = '.riffle-hadoop'
const START_TIMEOUT_MS = 300_000

/**
 * Starts a cluster in an empty or missing folder, and returns the environment that uses it.
 * It runs until `stopCluster`, or until the process `ownerPid` ends.
 */
export async function startCluster(home, ownerPid) {
  const hadoop = await install()
  await claim(home)
  try {
    const containerEnv = {
      [MEMBER]: home,
      JAVA_HOME: hadoop.javaHome,
      HADOOP_HOME: home,
      HADOOP_CONF_DIR: join(home, 'etc/hadoop'),
      LANG: 'C.UTF-8',
      LD_PRELOAD: hadoop.loopback,
      PATH: dirname(process.execPath) + delimiter + process.env.PATH,
    }
    const sites = clusterSettings({
      home,
      ports: await freePorts(PORT_COUNT),
      classPath: hadoop.classPath,
      javaOptions: javaOptions(hadoop, home),
      containerEnv,
    })
    const env = await writeHome(hadoop, home, sites)
    await startDaemons(home, containerEnv, ownerPid)
    if (!existsSync(hadoop.classData)) await archiveClasses(hadoop, await listClassesOfAJob(home, env))
    return env
  } catch (error) {
    await stopCluster(home)
    throw error
  }
}

/** The environment of the cluster that runs in `home`. */
export function runningCluster(home) {
  if (members(home).length === 0) throw new Error(`No cluster runs in ${home}. Start one: npm run cluster`)
  return environmentOf(home)
}

/** Ends a cluster's daemons and containers, and removes its folder. */
export async function stopCluster(home) {
  if (!existsSync(join(home, MARK))) throw new Error(`${home} is not a cluster's folder.`)
  // The data goes too, so there is nothing for the daemons to save first.
  for (let pids = members(home); pids.length > 0; pids = members(home)) {
    for (const pid of pids) kill(pid)
    await sleep(100)
  }
  await rm(home, { recursive: true, force: true })
}

/** Makes a HADOOP_HOME that needs no daemons: jobs run in the client's JVM, on local files. */
export async function localHadoop(home) {
  const hadoop = await install()
  await claim(home)
  return writeHome(hadoop, home, localSettings(home))
}

async function claim(home) {
  await mkdir(home, { recursive: true, mode: 0o700 })
  if ((await readdir(home)).length > 0) {
    throw new Error(`${home} is not empty. If it holds a cluster: npm run cluster stop ${home}`)
  }
  await writeFile(join(home, MARK), '')
}

async function startDaemons(home, env, ownerPid) {
  await mkdir(join(home, 'logs'))
  const logPath = join(home, 'logs/daemons.log')
  const ready = join(home, 'logs/ready')
  const log = await open(logPath, 'a')
  const args = [join(import.meta.dirname, 'Daemons.java'), ready, ...(ownerPid ? [String(ownerPid)] : [])]
  const daemons = spawn(join(home, 'bin/hadoop'), args, {
    cwd: home,
    env: { ...env, HADOOP_OPTS: `-Xmx512m -Dhadoop.log.dir=${join(home, 'logs')}` },
    stdio: ['ignore', log.fd, log.fd],
    detached: true,
  })
  daemons.unref()
  await log.close()
  const deadline = Date.now() + START_TIMEOUT_MS
  while (!existsSync(ready)) {
    if ((daemons.exitCode ?? daemons.signalCode) !== null || Date.now() > deadline) {
      throw new Error(`Hadoop did not start. Its log ends:\n${readFileSync(logPath, 'utf8').slice(-6000)}`)
    }
    await sleep(100)
  }
}

/** Runs a small job in which each JVM lists the classes it loads, and returns the lists' folder. */
async function listClassesOfAJob(home, env) {
  console.error('Running a first job, to learn which classes to preload')
  const lists = join(home, 'data/class-lists')
  await mkdir(lists)
  const listAs = (name) => `-XX:DumpLoadedClassList=${join(lists, name)}`
  const args = [
    ...['streaming', '-D', 'mapreduce.job.maps=1'],
    ...['-D', `yarn.app.mapreduce.am.command-opts=${listAs('master')}`],
    ...['-D', `mapreduce.map.java.opts=${listAs('map')}`],
    ...['-D', `mapreduce.reduce.java.opts=${listAs('reduce')}`],
    ...[
      '-input',
      `file://${home}/etc/hosts`,
      '-output',
      '/tmp/first-job',
      '-mapper',
      'cat',
      '-reducer',
      'cat',
    ],
  ]
  await promisify(execFile)('mapred', args, { env: { ...env, HADOOP_CLIENT_OPTS: listAs('client') } })
  return lists
}

/** Ports below the range from which Linux picks, so that none is taken before a daemon binds it. */
async function freePorts(count) {
  const ports = new Set()
  while (ports.size < count) {
    const port = randomInt(10_000, 32_768)
    const server = createServer()
    const free = await new Promise((resolve) => {
      server.once('error', () => resolve(false))
      server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)))
    })
    if (free) ports.add(port)
  }
  return [...ports]
}

/** The ids of a cluster's processes. */
export function members(home) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(`${MEMBER}=${home}`)
      } catch {
        return false // It has ended, or is another user's.
      }
    })
    .map(Number)
}

function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL')
  } catch (error) {
    if (error.code !== 'ESRCH') throw error
  }
}
