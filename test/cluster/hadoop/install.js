// Fetches Hadoop's jars with Maven, once, into a cache that every checkout shares.

import { execFile } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'

export const HADOOP_VERSION = '3.4.2'
export const STREAMING_JAR = `hadoop-streaming-${HADOOP_VERSION}.jar`
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'riffle')

const run = promisify(execFile)
const source = (name) => join(import.meta.dirname, name)

/** Installs what is missing, and says where everything is. */
export async function install() {
  const { stderr } = await tool('java', ['-XshowSettings:properties', '-version'])
  const property = (name) => stderr.match(new RegExp(`${name} = (.*)`))[1]
  const recipe = createHash('sha256').update(readFileSync(source('pom.xml')))
  recipe.update(readFileSync(source('loopback.c')))
  const folder = join(CACHE, `hadoop-${HADOOP_VERSION}-${recipe.digest('hex').slice(0, 8)}`)
  if (!existsSync(folder)) await build(folder)
  return {
    javaHome: property('java.home'),
    jars: join(folder, 'lib'),
    // A single jar that names all the others: the JVM shares class data only for a fixed class path.
    classPath: join(folder, 'hadoop.jar'),
    streamingJar: join(folder, STREAMING_JAR),
    loopback: join(folder, 'loopback.so'),
    classData: join(folder, `classes-${property('java.runtime.version')}.jsa`),
  }
}

async function build(folder) {
  console.error(`Fetching Hadoop ${HADOOP_VERSION} into ${folder}`)
  await mkdir(CACHE, { recursive: true })
  const staging = await mkdtemp(`${folder}.partial-`)
  const lib = join(staging, 'lib')
  try {
    await tool('cc', ['-shared', '-fPIC', '-o', join(staging, 'loopback.so'), source('loopback.c'), '-ldl'])
    await tool('mvn', [
      ...['--batch-mode', '--quiet', '--file', source('pom.xml'), 'dependency:copy-dependencies'],
      `-Dhadoop.version=${HADOOP_VERSION}`,
      `-DoutputDirectory=${lib}`,
    ])
    await rename(join(lib, STREAMING_JAR), join(staging, STREAMING_JAR))
    // The test jars carry settings that would hide ours, but only there are HDFS's web pages published.
    await tool(
      'jar',
      ['--extract', '--file', `lib/hadoop-hdfs-${HADOOP_VERSION}-tests.jar`, 'webapps'],
      staging,
    )
    await tool('jar', ['--create', '--file', 'lib/hdfs-webapps.jar', 'webapps'], staging)
    for (const name of await readdir(lib)) if (name.endsWith('-tests.jar')) await rm(join(lib, name))
    const jars = await readdir(lib)
    const manifest = join(staging, 'manifest.txt')
    await writeFile(manifest, `Class-Path: ${jars.map((name) => `lib/${name}`).join('\n  ')}\n`)
    await tool('jar', ['--create', '--file', join(staging, 'hadoop.jar'), '--manifest', manifest])
    await rename(staging, folder).catch((error) => {
      if (!existsSync(folder)) throw error // Otherwise another process finished first.
    })
  } finally {
    await rm(staging, { recursive: true, force: true })
  }
}

/** Archives the classes named in a folder of `-XX:DumpLoadedClassList` files, so that JVMs start sooner. */
export async function archiveClasses(hadoop, listsFolder) {
  const lines = (await readdir(listsFolder))
    .flatMap((name) => readFileSync(join(listsFolder, name), 'utf8').split('\n').slice(0, -1))
    .filter((line) => !line.includes(' source: '))
    .map((line) => line.replace(/ id: \d+$/, '')) // Each JVM numbers its classes differently.
  const list = join(listsFolder, 'all')
  await writeFile(list, `${[...new Set(lines)].join('\n')}\n`)
  const partial = `${hadoop.classData}.partial-${process.pid}`
  await tool(join(hadoop.javaHome, 'bin/java'), [
    ...['-Xshare:dump', '-Xlog:disable', '-cp', hadoop.classPath],
    `-XX:SharedClassListFile=${list}`,
    `-XX:SharedArchiveFile=${partial}`,
  ])
  await rename(partial, hadoop.classData)
}

async function tool(command, args, cwd) {
  try {
    return await run(command, args, { cwd, maxBuffer: 64 << 20 })
  } catch (cause) {
    const reason =
      cause.code === 'ENOENT'
        ? 'is not on PATH. The test cluster needs Linux, JDK 17, Maven and a C compiler.'
        : `failed:\n${cause.stdout}${cause.stderr}`
    throw new Error(`${command} ${reason}`, { cause })
  }
}
