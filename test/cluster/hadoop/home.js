// Lays out a folder as a Hadoop distribution does: bin/, etc/hadoop/ and share/hadoop/.

import { randomUUID } from 'node:crypto'
import { copyFile, mkdir, symlink, writeFile } from 'node:fs/promises'
import { hostname } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { STREAMING_JAR } from './install.js'

const RUN_JAR = 'org.apache.hadoop.util.RunJar'
const VERSION = 'org.apache.hadoop.util.VersionInfo'
const FS_SHELL = 'org.apache.hadoop.fs.FsShell'

/** Each launcher's subcommands, and the classes that they run. */
const LAUNCHERS = {
  hadoop: { fs: FS_SHELL, jar: RUN_JAR, version: VERSION },
  hdfs: { dfs: FS_SHELL, getconf: 'org.apache.hadoop.hdfs.tools.GetConf', version: VERSION },
  mapred: {
    job: 'org.apache.hadoop.mapred.JobClient',
    queue: 'org.apache.hadoop.mapred.JobQueueClient',
    streaming: `${RUN_JAR} "$home/share/hadoop/tools/lib/${STREAMING_JAR}"`,
    version: VERSION,
  },
  yarn: {
    'application|app': 'org.apache.hadoop.yarn.client.cli.ApplicationCLI application',
    applicationattempt: 'org.apache.hadoop.yarn.client.cli.ApplicationCLI applicationattempt',
    container: 'org.apache.hadoop.yarn.client.cli.ApplicationCLI container',
    jar: RUN_JAR,
    logs: 'org.apache.hadoop.yarn.client.cli.LogsCLI',
    node: 'org.apache.hadoop.yarn.client.cli.NodeCLI',
    queue: 'org.apache.hadoop.yarn.client.cli.QueueCLI',
    version: VERSION,
  },
}

// The layout of Hadoop's own console log, which clients parse.
const LOG4J = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
log4j.logger.org.apache.hadoop.util.NativeCodeLoader=ERROR
`

/** Options for every JVM. They favour a quick start over peak speed. */
export function javaOptions(hadoop, home) {
  return [
    ...['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-XX:-UsePerfData', '-Xms64m', '-Xlog:disable'],
    `-XX:SharedArchiveFile=${hadoop.classData}`,
    '--add-opens=java.base/java.lang=ALL-UNNAMED',
    '-Djava.net.preferIPv4Stack=true',
    `-Djdk.net.hosts.file=${join(home, 'etc/hosts')}`,
  ].join(' ')
}

/** Writes a HADOOP_HOME with these *-site.xml files, and returns the environment that uses it. */
export async function writeHome(hadoop, home, sites) {
  if (!/^[\w./@+-]+$/.test(home + hadoop.classData)) {
    throw new Error(`Hadoop hands paths to a shell unquoted, so ${home} and ${hadoop.jars} must be plain.`)
  }
  const place = async (path) => {
    await mkdir(dirname(join(home, path)), { recursive: true })
    return join(home, path)
  }
  for (const [name, settings] of Object.entries(sites)) {
    await writeFile(await place(`etc/hadoop/${name}.xml`), siteXml(settings))
  }
  await writeFile(await place('etc/hadoop/log4j.properties'), LOG4J)
  await writeFile(await place('etc/hadoop/http-secret'), randomUUID())
  await writeFile(await place('etc/hosts'), `127.0.0.1 localhost ${hostname()}\n`)
  for (const [name, commands] of Object.entries(LAUNCHERS)) {
    await writeFile(await place(`bin/${name}`), launcher(hadoop, home, commands), { mode: 0o755 })
  }
  await symlink(hadoop.jars, await place('share/hadoop/common/lib'))
  await copyFile(hadoop.streamingJar, await place(`share/hadoop/tools/lib/${STREAMING_JAR}`))
  return environmentOf(home)
}

/** The variables that point a shell, or a test, at a HADOOP_HOME. */
export function environmentOf(home) {
  return {
    HADOOP_HOME: home,
    HADOOP_CONF_DIR: join(home, 'etc/hadoop'),
    HADOOP_STREAMING_JAR: join(home, 'share/hadoop/tools/lib', STREAMING_JAR),
    PATH: join(home, 'bin') + delimiter + process.env.PATH,
  }
}

/** The text of a *-site.xml file. */
export function siteXml(settings) {
  const text = (value) => String(value).replaceAll('&', '&amp;').replaceAll('<', '&lt;')
  const properties = Object.entries(settings).map(
    ([name, value]) => `  <property><name>${text(name)}</name><value>${text(value)}</value></property>\n`,
  )
  return `<?xml version="1.0"?>\n<configuration>\n${properties.join('')}</configuration>\n`
}

function launcher(hadoop, home, commands) {
  const cases = Object.entries(commands).map(([name, main]) => `  ${name}) set -- ${main} "$@" ;;`)
  return `#!/bin/sh
home=${home}
conf=\${HADOOP_CONF_DIR:-$home/etc/hadoop}
if [ "$1" = --config ]; then conf=$2; shift 2; fi
classpath=${hadoop.classPath}:$conf\${HADOOP_CLASSPATH:+:$HADOOP_CLASSPATH}
command=$1
[ $# -gt 0 ] && shift
case $command in
${cases.join('\n')}
  classpath) echo "$conf:$home/share/hadoop/common/lib/*"; exit ;;
  *.*) set -- "$command" "$@" ;;
  *) echo "Usage: $0 [--config DIR] ${Object.keys(commands).join('|')}|classpath|CLASSNAME" >&2; exit 1 ;;
esac
exec ${hadoop.javaHome}/bin/java ${javaOptions(hadoop, home)} \\
  -Dhadoop.home.dir="$home" $HADOOP_OPTS $HADOOP_CLIENT_OPTS -cp "$classpath" "$@"
`
}
